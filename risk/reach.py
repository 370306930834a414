"""What a client measured of a held step, as sentences. They inform the reviewer, and change no rating."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from risk.enums import Action
from risk.findings import enumerate_names
from risk.links import name_change
from risk.looks import Answer, Look
from risk.paths import excerpt, normalise
from risk.scratch import ORDINARY_CHANGES
from risk.steps import Change, Finding, Step
from risk.undo import without_merged
from risk.wording import PLAIN_NAME

REACH, GIT = "reach", "git"
MEASURED, UNMEASURED = "reach", "unmeasured"
MAX_PATHS = 100
MAX_REFS = 5

_VERBS = {"Deletes": (Action.REMOVE, Action.WIPE), "Overwrites": (Action.OVERWRITE,)}
_WILDCARD = re.compile(r"[*?]")
# What the client can be asked when there is nothing to measure, to learn that it looks at all.
_NOTHING = Look(REACH, "[]")

Ask = Callable[[Look], Answer | None]


def describe_reach(step: Step, workspace: str | None, ask: Ask) -> Iterator[Finding]:
    for verb, actions in _VERBS.items():
        changes = [change for change in step.changes if change.action in actions]
        changes = without_merged(changes, [change for change in changes if change.source])
        known = [change for change in changes if change.path][:MAX_PATHS]
        subjects = list(dict.fromkeys(name_change(change, workspace) for change in known))
        if known and (answer := ask(Look(REACH, json.dumps(subjects, ensure_ascii=False)))) is not None:
            yield from _read(step, _describe_paths, answer, verb, known, workspace)
        if len(known) < len(changes) and ask(_NOTHING) is not None:
            yield _say_unmeasured(step, "not all of its paths can be told from its text")
    for question in step.git_questions:
        if question is None and ask(_NOTHING) is not None:
            yield _say_unmeasured(step, "Sayso cannot tell from its text what git will act on")
        elif question and (answer := ask(Look(GIT, question))) is not None:
            asked = json.loads(question)
            yield from _read(step, _DESCRIBERS[asked["does"]], answer, asked)


def _read(step: Step, describe: Callable[..., str], answer: Answer, *more: Any) -> Iterator[Finding]:
    if "error" in answer:
        yield _say_unmeasured(step, excerpt(str(answer["error"]), 200))
        return
    try:
        if sentence := describe(answer, *more):
            yield Finding(MEASURED, step.risk, sentence, _tell_outside(step, answer) or sentence)
    except (KeyError, TypeError, ValueError, AttributeError):  # Any caller can send facts.
        yield _say_unmeasured(step, "the answer cannot be read")


def _tell_outside(step: Step, answer: Answer) -> str:
    """For mail and chat, which get no branch, address or commit message. Empty if the sentence itself may go."""
    if "refs" in answer:
        sent, behind = (sum(ref.get(key, 0) for ref in answer["refs"]) for key in ("commits", "dropped"))
        lacking = f", and lacks {behind:,d} that the remote has" * bool(behind)
        return f"`git push` sends {_agree(sent, 'commit', 'commits')}{lacking}."
    if step.signature == "git branch":
        return f"`git branch` loses {_agree(answer['commits'], 'commit', 'commits')}."
    is_public = all(each.outside == each.message for each in step.findings if each.code in ORDINARY_CHANGES)
    is_plain = all(PLAIN_NAME.fullmatch(change.path or ".") for change in step.changes)
    is_vouched = is_public and is_plain and any(each.outside == each.message for each in step.findings)
    return "" if is_vouched or step.git_questions else f"The call touches {_count_files(answer)}."


def _say_unmeasured(step: Step, why: str) -> Finding:
    # A git command's words may hold a remote's password.
    name = step.signature if step.git_questions else step.command
    return Finding(UNMEASURED, step.risk, f"What `{excerpt(name or 'git')}` touches was not measured: {why}.")


def _describe_paths(answer: Answer, verb: str, changes: Sequence[Change], workspace: str | None) -> str:
    paths = [normalise(change.path or "") for change in changes]
    if merged := answer["folders"] and [normalise(each.path or "") for each in changes if each.source]:
        paths = merged
    # Of `cp a b`, which names both b and b/a, only one is a file.
    paths = [path for path in paths if verb == "Deletes" or not answer["folders"] or not _holds(path, paths)]
    paths = [path for path in paths if not any(path.startswith(f"{other}/") for other in paths)]
    shown = [path.removeprefix(f"{workspace}/") if workspace else path for path in dict.fromkeys(paths)]
    names, files = enumerate_names([*map(excerpt, shown)]), answer["files"]
    if not files:
        return f"There are no files to delete at {names}." if verb == "Deletes" else ""
    amount = f"{'up to ' * any('/**/' in path for path in paths)}{_count_files(answer)}"
    if any(map(_WILDCARD.search, shown)):
        what = f"{amount} matching {names}"
    elif merged or (answer["folders"] and verb == "Deletes"):
        what = f"{amount} in {names}"
    else:
        what = f"{names} ({_show_size(answer['bytes'])})"
    return f"{verb} {what}{_describe_standing(answer)}.{_describe_repositories(answer)}"


def _holds(folder: str, paths: Sequence[str]) -> bool:
    return any(path.startswith(f"{folder}/") for path in paths)


def _describe_standing(answer: Answer) -> str:
    if "untracked" not in answer:
        return ". Git could not say which of that is committed"
    files, untracked, changed = answer["files"], answer["untracked"], answer["uncommitted"]
    if files == 1:
        return f", which {'is untracked' if untracked else 'has uncommitted changes' if changed else 'is committed'}"
    if untracked == files or not (untracked or changed):
        return f", all of them {'untracked' if untracked else 'committed'}"
    parts = [f"{_agree(untracked, 'is', 'are')} untracked"] * bool(untracked)
    parts += [f"{_agree(changed, 'has', 'have')} uncommitted changes"] * bool(changed)
    return f", of which {' and '.join(parts)}"


def _describe_repositories(answer: Answer) -> str:
    count = answer["repositories"]
    return f" That includes the history of {_agree(count, 'git repository', 'git repositories')}." * bool(
        count
    )


def _describe_discard(answer: Answer, question: Mapping[str, Any]) -> str:
    if answer.get("switches"):
        return ""
    changed, untracked, commits = answer["uncommitted"], answer.get("untracked"), answer.get("commits")
    parts = [f"the uncommitted changes in {_agree(changed, 'file', 'files')}"] if changed else []
    parts += [_agree(untracked, "untracked file", "untracked files")] if untracked else []
    parts += [f"{_agree(commits, 'commit', 'commits')} that no other branch or tag holds"] if commits else []
    return f"Loses {enumerate_names(parts)}." if parts else "There are no uncommitted changes for it to lose."


def _describe_clean(answer: Answer, question: Mapping[str, Any]) -> str:
    if not answer["files"]:
        return "There are no untracked files for it to delete."
    return f"Deletes {_count_files(answer)} that git does not track.{_describe_repositories(answer)}"


def _describe_branches(answer: Answer, question: Mapping[str, Any]) -> str:
    names = enumerate_names([*map(excerpt, question["names"])])
    if not answer["commits"]:
        return f"Every commit of {names} is also on another branch or tag."
    return f"Loses {_agree(answer['commits'], 'commit', 'commits')} of {names} that no other branch or tag holds."


def _describe_push(answer: Answer, question: Mapping[str, Any]) -> str:
    urls = enumerate_names([*map(excerpt, answer["urls"])])
    remote = excerpt(answer["remote"]) + f" ({urls})" * bool(urls)
    refs = zip(answer["refs"][:MAX_REFS], question["refspecs"] or [""], strict=False)
    sentences = [
        _describe_ref(ref, remote, forces=question["forces"] or refspec.startswith("+"))
        for ref, refspec in refs
    ]
    if more := len(answer["refs"][MAX_REFS:]):
        sentences.append(f"It pushes {more} more.")
    return " ".join([*sentences, "The remote is taken as it was last fetched."])


def _describe_ref(ref: Answer, remote: str, *, forces: bool) -> str:
    place, dropped = f"{excerpt(ref['to'])} on {remote}", ref.get("dropped")
    lost = _agree(dropped, "commit", "commits") if dropped else ""
    if not ref["tip"]:
        return f"Deletes {place}{f', with {lost} that no other branch there holds' * bool(lost)}."
    subjects = [f"“{excerpt(subject, 60)}”" for subject in ref["subjects"]]
    subjects += [f"{more:,} more"] if (more := ref["commits"] - len(subjects)) > 0 else []
    sentence = f"Pushes {_agree(ref['commits'], 'commit', 'commits')} to {place}"
    sentence += ", where it is new" * (not ref["is_known"]) + f": {', '.join(subjects)}" * bool(subjects)
    return f"{sentence}.{f' That erases {lost} there.' * bool(lost and forces)}"


def _count_files(answer: Answer) -> str:
    return f"{_agree(answer['files'], 'file', 'files')} ({_show_size(answer['bytes'])})"


def _agree(count: int, one: str, several: str) -> str:
    return f"{count:,d} {one if count == 1 else several}"


def _show_size(size: int) -> str:
    for unit, scale in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return _agree(size, "byte", "bytes")


_DESCRIBERS = {
    "discard": _describe_discard,
    "clean": _describe_clean,
    "branches": _describe_branches,
    "push": _describe_push,
}
