"""What a client could measure of a command: how it changes its paths, and what work git would lose or publish."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from risk.enums import Action
from risk.paths import is_unresolved
from risk.shell.invocation import Invocation
from risk.shell.values import Value
from risk.steps import Step

# Any other command that deletes, as `truncate` does, empties the file that a link leads to.
_UNLINKING = ("rm", "grm", "rmdir", "unlink", "trash", "trash-put")
_REPLACING = (">", ">|", "&>", "tee", "dd")
_CLEAN_FLAGS = {"-d": "-d", "-x": "-x", "-X": "-X", "-f": "-f", "--force": "-f"}
_SELECTIVE = ("-p", "--patch", "-i", "--interactive", "--pathspec-from-file", "--recurse-submodules")
_WIDE_PUSH = ("--all", "--branches", "--mirror", "--tags", "--prune", "--repo")
_ELSEWHERE = re.compile(r"--(git-dir|work-tree|bare|config-env|namespace)|-c$")
_REMOTE_NAME = re.compile(r"[\w./-]*")

Question = dict[str, Any]


def add_measurable(step: Step, invocation: Invocation, settings: Sequence[tuple[str, Value]] = ()) -> Step:
    if step.changes:
        actions = {} if invocation.name in _UNLINKING else {Action.REMOVE: Action.OVERWRITE}
        if invocation.name in _REPLACING and not invocation.arguments.has("-a", "--append"):
            actions[Action.EDIT] = Action.OVERWRITE
        changes = (each._replace(action=actions.get(each.action, each.action)) for each in step.changes)
        step = replace(step, changes=tuple(dict.fromkeys(changes)))
    if not invocation.name.startswith("git ") or (question := _ask_git(invocation)) is None:
        return step
    options = invocation.words[: len(invocation.words) - len(invocation.rest)]
    is_known = not (
        invocation.scope.host
        or any(word.unknown for word in invocation.words)
        or any(_ELSEWHERE.match(word.text) for word in options)
        or any(name.startswith("GIT_") for name in (*dict(settings), *invocation.scope.variables))
        or invocation.arguments.has(*_SELECTIVE)
    )
    # If a `cd` before it may fail, each folder is measured.
    questions = (
        json.dumps(question | {"folder": folder}, ensure_ascii=False)
        if question and is_known and folder and folder[0] in "/~" and not is_unresolved(folder)
        else None
        for folder in invocation.scope.folders
    )
    return replace(step, git_questions=tuple(dict.fromkeys(questions)))


def _ask_git(invocation: Invocation) -> Question | None:
    """None if there is nothing to measure, and empty if there is but it cannot be."""
    arguments = invocation.arguments
    operands = [word.text for word in arguments.operands]
    forces = arguments.has("-f", "--force", "--discard-changes", "--force-with-lease")
    match invocation.name.removeprefix("git "):
        case "reset" if arguments.has("--hard"):
            return _discard(next(iter(operands), "HEAD"), [], forces=True, moves_branch=True)
        case "switch" | "checkout" if arguments.has("-b", "-B", "-c", "-C", "--orphan"):
            return _discard("HEAD", [], forces=True) if forces else None
        case "switch" if forces:
            return _discard(next(iter(operands), "HEAD"), [], forces=True)
        case "checkout":
            texts = [word.text for word in invocation.rest]
            if "--" in texts and (paths := texts[texts.index("--") + 1 :]):
                return _discard(next(iter(operands[: -len(paths)]), ""), paths)
            first, *paths = operands or ["HEAD"]
            return _discard(first, paths, forces=forces, may_be_path=True)
        case "restore" if arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged"):
            sources = [value.text for value in arguments.values("-s", "--source")]
            return _discard(next(iter(sources), "HEAD" * arguments.has("-S", "--staged")), operands)
        case "clean" if not arguments.has("-n", "--dry-run"):
            if any(name not in ("--force", "-q", "--quiet") for _, name in arguments.unlisted):
                return {}
            flags = [_CLEAN_FLAGS[name] for name, _ in arguments.options if name in _CLEAN_FLAGS]
            excluded = [value.text for value in arguments.values("-e")]
            return {"does": "clean", "flags": flags, "excluded": excluded, "paths": operands}
        case "branch" if arguments.has("-D") or (arguments.has("-d", "--delete") and forces):
            return {} if arguments.has("-r", "--remotes") else {"does": "branches", "names": operands}
        case "push" if not arguments.has("-n", "--dry-run"):
            remote, *refspecs = operands or [""]
            # An address in place of a name is in the call already, and may hold a password.
            if arguments.has(*_WIDE_PUSH) or not _REMOTE_NAME.fullmatch(remote) or "*" in "".join(refspecs):
                return {}
            refspecs = [":" * arguments.has("-d", "--delete") + refspec for refspec in refspecs]
            return {"does": "push", "remote": remote, "refspecs": refspecs, "forces": forces}
    return None


def _discard(
    revision: str,
    paths: list[str],
    *,
    forces: bool = False,
    moves_branch: bool = False,
    may_be_path: bool = False,
) -> Question:
    """Without a revision, files come from the index. `may_be_path` is for a word that could be either."""
    flags = {"forces": forces, "moves_branch": moves_branch, "may_be_path": may_be_path}
    return {"does": "discard", "revision": "@{-1}" if revision == "-" else revision, "paths": paths, **flags}
