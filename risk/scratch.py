"""Marking the steps that change nothing but scratch files, or nothing but a coding agent's own notes."""

from collections.abc import Iterator
from dataclasses import replace

from risk.enums import Operation, Risk
from risk.paths import find_place
from risk.paths.scratch import is_host_note, is_scratch, is_temporary_folder
from risk.steps import Finding, Place, Step

ORDINARY_CHANGES = frozenset({"file-write", "file-delete", "recursive-delete"})
SCRATCH = Finding("scratch-file", Risk.MEDIUM, "It changes only scratch files in a temporary folder.")
NOTES = Finding("host-notes", Risk.MEDIUM, "It changes only the coding agent's own plans or notes.")


def mark_scratch(step: Step, workspace: str | None) -> Step:
    """A rule takes a step for any one of its findings, so these are given only if they are true of all of it."""
    codes = {finding.code for finding in step.findings}
    if not codes or not codes <= ORDINARY_CHANGES or not (paths := list(find_changed(step))):
        return step
    wipes = "recursive-delete" in codes
    copies_a_file = step.signature == "cp" and not any(
        Place(Operation.WRITE, p) in step.places for p in paths
    )
    if all(
        is_scratch(path, workspace, wipes=wipes)
        or (copies_a_file and is_temporary_folder(path) and is_scratch(f"{path}/copy", workspace))
        for path in paths
    ):
        return replace(step, findings=(*step.findings, SCRATCH))
    if not wipes and all(is_host_note(path, workspace) for path in paths):
        return replace(step, findings=(*step.findings, NOTES))
    return step


def find_changed(step: Step) -> Iterator[str]:
    """Every target but those that the step is known only to read."""
    places = set(step.places)
    for target in step.targets:
        path = target.removeprefix("unresolved://")
        uses = {use for use in Operation if Place(use, target) in places or find_place(use, path) in places}
        if uses != {Operation.READ}:
            yield path
