"""Where a step's paths really lead, once a client has followed the links in them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from risk import looks
from risk.enums import Action, Operation, Risk
from risk.findings import worst
from risk.paths import assess_path, excerpt, normalise
from risk.steps import Change, Finding, Step
from risk.workspace import is_inside

LINK = "link"
# A call must not get past the look by using up the client's time.
_RAN_OUT = re.compile(r"too (long|much)")


def name_subject(change: Change, workspace: str | None) -> str | None:
    """The path as a client is asked about it, with `/./` after the workspace. None if it cannot be measured."""
    if change.path is None:
        return None
    does = ",".join([change.action, *change.endings])
    if workspace and f"{change.path}/".startswith(f"{workspace}/"):
        return f"{does} {workspace}/./{change.path[len(workspace) + 1 :]}"
    top, _, rest = change.path.partition("/")
    return f"{does} {top}/./{rest}"


def name_change(change: Change, workspace: str | None) -> str | tuple[str | None, str | None] | None:
    """As a client is asked about it. A merge is a pair: its source and its folder."""
    subject = name_subject(change, workspace)
    return (
        (name_subject(Change(Action.REMOVE, change.source), workspace), subject) if change.source else subject
    )


def follow_links(step: Step, workspace: str | None) -> Step:
    """The step also gets the findings and targets of each path that it reaches through a link."""
    findings, targets = list(step.findings), list(step.targets)
    for change in step.changes:
        named = name_change(change, workspace)
        subject = named if isinstance(named, str) else json.dumps(named, ensure_ascii=False)
        if not (change.path and (answer := looks.ask(LINK, subject))):
            continue
        operation = Operation.DELETE if step.operation is Operation.DELETE else Operation.WRITE
        reached = [path for path in _read_paths(answer.get("reaches")) if path not in step.targets]
        for path in reached:
            real = assess_path(operation, path, recursive=change.action is Action.WIPE)
            findings += real.findings
            targets += real.targets
        is_own = is_inside(normalise(change.path or ""), workspace)
        findings[:0] = _find_escapes(answer, reached, workspace if is_own else None)
        for path in _read_paths(answer.get("hard_links"))[:1]:
            message = f"{excerpt(path)} is a hard link, so the file may also change under another name."
            findings.insert(0, Finding("hard-link", Risk.MEDIUM, message))
            # Nothing says where that name is, so no rule that allows by `target` may cover the step.
            targets.append(f"unresolved://another name of {path}")
    if len(findings) == len(step.findings):
        return step
    risk = worst([step.risk, *(finding.risk for finding in findings)])
    return replace(
        step, risk=risk, findings=tuple(dict.fromkeys(findings)), targets=tuple(dict.fromkeys(targets))
    )


def _find_escapes(answer: looks.Answer, reached: list[str], workspace: str | None) -> Iterator[Finding]:
    outside = [path for path in reached if workspace and not is_inside(path, workspace)]
    if workspace and len(ends := _read_paths(answer.get("leaves"))) == 2:
        message = f"{excerpt(ends[0])} is a link to {excerpt(ends[1])}, outside the workspace."
        yield Finding("outside-workspace", Risk.MEDIUM, message)
    elif outside:
        message = f"Reaches {excerpt(outside[0])} through a link, outside the workspace."
        yield Finding("outside-workspace", Risk.MEDIUM, message)
    if answer.get("reaches_more") or _RAN_OUT.search(str(answer.get("error"))):
        yield Finding("dynamic-argument", Risk.MEDIUM, "Not all of its paths were checked for links.")


def _read_paths(paths: object) -> list[str]:
    return [normalise(path) for path in paths if isinstance(path, str)] if isinstance(paths, list) else []
