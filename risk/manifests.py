"""An install is not of what the project declares if the same call changes the declaration."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from risk.enums import Purpose
from risk.programs.vocabulary import vocabulary
from risk.steps import Step

# What a wildcard, a variable or `find` supplies could be a manifest.
_VAGUE = re.compile(r"[*?\[$]|\{\}")


def doubt_installs(steps: Sequence[Step]) -> list[Step]:
    # All of a step's paths count, since `cp /tmp/package.json .` names the manifest only as its source.
    changed = {
        posixpath.basename(target)[-200:].lower()
        for step in steps
        if any(finding.code == "file-write" for finding in step.findings)
        for target in step.targets
    }
    changes_manifest = any(vocabulary().manifests.match(name) or _VAGUE.search(name) for name in changed)

    def doubt(step: Step) -> Step:
        findings = tuple(finding for finding in step.findings if finding.code != Purpose.INSTALL)
        if findings == step.findings:
            return step
        lists = re.findall(r" (?:-[rc] ?|--(?:requirement|constraint)[ =])'?([^\s']+)", step.command.lower())
        is_changed = changes_manifest or not changed.isdisjoint(map(posixpath.basename, lists))
        return replace(step, findings=findings) if is_changed else step

    return [doubt(step) for step in steps]
