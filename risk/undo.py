"""Which steps a copy of their paths can undo, and what came of asking a client for that copy."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from risk import looks
from risk.enums import Action, Operation, Risk
from risk.findings import enumerate_names, shorten
from risk.links import LINK, name_change, name_subject
from risk.paths import excerpt, normalise, places
from risk.paths.changes import has_wildcard
from risk.scratch import ORDINARY_CHANGES
from risk.steps import Change, Finding, Step
from risk.wording import public_finding
from risk.workspace import is_inside

COPY = "copy"
UNDOABLE, SAVED, NOT_SAVED = "undoable", "saved-copy", "not-saved"
MAX_PATHS = 100

# These change the paths that they name and no others, and put no link or existing file anywhere.
_PLAIN = {"rm", "grm", "rmdir", "unlink", "rimraf", "find", "truncate", "tee", "sed", "touch", "mkdir"}
_PLAIN |= {">", ">|", ">>", "&>", "&>>", Operation.WRITE, Operation.DELETE}
# These take away the file that they read.
_MOVING = {"mv", "gzip", "gunzip", "pigz", "bzip2", "bunzip2", "xz", "unxz"}
_SHELLS = ("sh", "bash", "dash", "zsh")
# Other runners, and these with options, may run several commands at once.
_RUNS_IN_ORDER = re.compile(r"(p?npm|yarn|bun)( \w[\w:.-]*)+")
# After these, the shell takes `..` or a wildcard to mean something else.
_RESPELLS = re.compile(r"(cd|pushd) -\w|env .*(-\w*C|--ch)|set .*(-\w*P|physical)|(shopt|(un)?setopt)\b")


def is_predictable(steps: Sequence[Step], index: int) -> bool:
    """Whether the step will find the files as they were before the call, but for deletions and new contents."""
    step = steps[index]
    is_in_order = not step.overlaps and all(wrapper.name in _SHELLS for wrapper in step.wrappers)
    runners = {each.command for each in step.origin.runners} if step.origin else set()
    tasks = [each for each in steps[:index] if each.command in runners and each.is_read_task]
    is_in_order &= all(_RUNS_IN_ORDER.fullmatch(each.command) for each in tasks)
    before = steps[:index] if is_in_order else (*steps[:index], *steps[index + 1 :])
    return all(_is_plain_change(each) or _is_plain_read(each) or each in tasks for each in before)


def can_be_saved(step: Step, workspace: str) -> bool:
    codes = {finding.code for finding in step.findings}
    # `xargs` splits a name at its spaces.
    if not _is_plain_change(step) or codes - {"production"} - ORDINARY_CHANGES or not step.changes:
        return False
    return all(wrapper.name != "xargs" for wrapper in step.wrappers) and all(
        _is_own(change, workspace) for change in step.changes
    )


def _is_plain_change(step: Step) -> bool:
    return step.signature in _PLAIN and step.operation in (Operation.WRITE, Operation.DELETE)


def _is_plain_read(step: Step) -> bool:
    return step.risk is Risk.LOW and step.operation is Operation.READ and not _RESPELLS.match(step.command)


def _is_own(change: Change, workspace: str) -> bool:
    path = normalise(change.path or "")
    is_named_so = change.path is not None and change.path.startswith(f"{workspace}/")
    return is_named_so and is_inside(path, workspace) and not places.DATABASE.search(path)


def list_replaced(steps: Sequence[Step], workspace: str, facts: Mapping[str, Any]) -> list[Change]:
    """The overwrites of files in the workspace that are known to hold something."""
    answers = looks.list_answers(facts, LINK)
    return [
        change
        for step in steps
        for change in list_own(step, workspace, Action.OVERWRITE)
        if isinstance(answer := answers.get(name_subject(change, workspace) or ""), Mapping)
        and answer.get("replaces")
    ]


def list_own(step: Step, workspace: str, *actions: Action) -> list[Change]:
    return [change for change in step.changes if change.action in actions and _is_own(change, workspace)]


def list_merges(steps: Sequence[Step], workspace: str) -> list[Change]:
    return [
        change for step in steps for change in step.changes if change.source and _is_own(change, workspace)
    ]


def without_merged(changes: Sequence[Change], merges: Sequence[Change]) -> list[Change]:
    """`cp new/* site` is rated as writing `site/*`, but replaces only the names that are in both."""
    folders = {normalise(merge.path or "") for merge in merges}
    return [
        change
        for change in changes
        if not (has_wildcard(path := change.path or "") and normalise(path).rpartition("/")[0] in folders)
    ]


def list_moved(steps: Sequence[Step], workspace: str, replaced: Sequence[Change]) -> list[Change]:
    """What `mv` or `gzip` puts where an undo, or a later step, will put something else or delete it."""
    moved: list[Change] = []
    at_stake = {normalise(change.path or "") for change in replaced}
    for step in reversed(steps):
        written = {change.path or "" for change in list_own(step, workspace, Action.OVERWRITE)}
        if step.signature in _MOVING and not at_stake.isdisjoint(map(normalise, written)):
            sources = (each for each in list_own(step, workspace, Action.EDIT) if each.path not in written)
            moved += [Change(Action.WIPE, source.path) for source in sources]
        at_stake |= {normalise(path) for path in written if not path.endswith("/")}
        at_stake |= {
            normalise(each.path or "") for each in list_own(step, workspace, Action.WIPE, Action.REMOVE)
        }
    return moved


def ask_for_copy(
    needed: Sequence[Change], further: Sequence[Change], workspace: str, call: str
) -> looks.Look | None:
    """The further paths are saved as far as they can be. `call` names the copy in `sayso-client undo --list`."""
    paths = list(dict.fromkeys(name_subject(change, workspace) for change in needed))
    further = list(dict.fromkeys(further))
    if len(paths) > MAX_PATHS or (paths and len(further) > MAX_PATHS):
        return None
    also = [name_subject(change, workspace) for change in further[:MAX_PATHS] if not change.source]
    merges = [name_change(change, workspace) for change in further[:MAX_PATHS] if change.source]
    question = {"call": shorten(call, 200), "paths": paths, "also": also, "merges": merges}
    return looks.Look(COPY, json.dumps(question, ensure_ascii=False))


def read_copy(answer: looks.Answer) -> tuple[Finding | None, list[Finding]]:
    """The finding for the steps that can now be undone, if they can, and what else there is to tell."""
    copy, built = answer.get("id"), answer.get("build_output")
    is_id = isinstance(copy, str) and re.fullmatch(r"[0-9a-f]{8}", copy)
    if "error" in answer or not isinstance(built, list) or not (is_id or copy is None):
        why = excerpt(str(answer.get("error", "the answer cannot be read")), 200)
        return None, [Finding(NOT_SAVED, Risk.MEDIUM, f"No copy was saved to undo this: {why}.")]
    grounds = ["a copy was saved first"] if copy else []
    if built:
        names = enumerate_names([excerpt(str(name)) for name in built])
        grounds.append(f"{names} {'is' if len(built) == 1 else 'are'} build output that git ignores")
    message = f"Nothing is lost for good: {', and '.join(grounds) or 'there is nothing there to delete'}."
    how = f"The call can be undone: `sayso-client undo {copy}` puts back what it deletes or overwrites."
    notes = []
    if left_out := answer.get("left_out"):
        how = f"`sayso-client undo {copy}` puts back part of what the call deletes or overwrites."
        notes.append(
            Finding(NOT_SAVED, Risk.LOW, f"Not everything was saved: {excerpt(str(left_out), 200)}.")
        )
    return Finding(UNDOABLE, Risk.LOW, message), [public_finding(SAVED, Risk.LOW, how)] * bool(copy) + notes
