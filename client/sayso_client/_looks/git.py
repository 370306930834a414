"""The work that a git command would lose, and what a push would publish.

A subject is a JSON object: `does` names one of `_MEASURES`, `folder` is where git runs, and the rest is its own.
"""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from . import Answer
from .paths import as_text, fixed
from .reach import count_files, list_files
from .repository import Repository

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH111, PTH118

MAX_SUBJECTS = 3
_CLEAN_FLAGS = {"-d", "-x", "-X", "-f"}
_HEADS = "refs/heads/"

Question = dict[str, Any]


def measure(subject: str, deadline: float) -> Answer:
    question = json.loads(subject)
    if question["does"] not in _MEASURES:
        raise ValueError("this client is too old to measure it")
    question["folder"] = os.path.realpath(os.path.expanduser(question["folder"]))
    return _MEASURES[question["does"]](Repository(question["folder"], deadline), question, deadline)


def _measure_discard(repository: Repository, question: Question, deadline: float) -> Answer:
    """`reset --hard`, `checkout` and `restore`."""
    paths, revision = question["paths"], question["revision"]
    commit = repository.find_commit(revision) if revision else None
    if revision and not commit:
        if not question["may_be_path"]:
            raise ValueError("git does not know that revision")
        paths = [revision, *paths]
    if commit and not paths and not question["forces"]:
        return {"switches": True}
    lost = repository.list_uncommitted(paths, staged=bool(commit))
    answer = {"uncommitted": fixed(sum(map(os.path.lexists, lost)))}
    if commit:
        # What that commit has and the index lacks is written over whatever is there.
        options = ["--cached", "-z", "--name-only", "--diff-filter=D", "--ignore-submodules=all"]
        added = repository.run("diff-index", *options, commit, "--", *paths).split("\0")[:-1]
        answer["untracked"] = fixed(sum(os.path.lexists(f"{repository.top}/{name}") for name in added))
    if commit and question["moves_branch"]:
        answer["commits"] = _count_unshared(repository, ["HEAD"], [_find_branch(repository)], commit)
    return dict(answer)


def _measure_clean(repository: Repository, question: Question, deadline: float) -> Answer:
    options = [flag for flag in question["flags"] if flag in _CLEAN_FLAGS]
    options += [f"--exclude={pattern}" for pattern in question["excluded"]]
    lines = repository.run("clean", "--dry-run", *options, "--", *question["paths"]).splitlines()
    names = [
        _unquote(line.removeprefix("Would remove ")) for line in lines if line.startswith("Would remove ")
    ]
    roots = [os.path.normpath(os.path.join(question["folder"], name)) for name in names]
    sizes, repositories = list_files(roots, deadline, deep=True)
    return count_files(sizes) | {"repositories": fixed(repositories)}


def _unquote(name: str) -> str:
    if not name.startswith('"'):
        return name
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


def _measure_branches(repository: Repository, question: Question, deadline: float) -> Answer:
    tips = [repository.find_commit(_HEADS + name) for name in question["names"]]
    if None in tips:
        raise ValueError("there is no such branch")
    return {"commits": _count_unshared(repository, list(filter(None, tips)), question["names"])}


def _count_unshared(repository: Repository, tips: list[str], branches: list[str], *kept: str) -> Any:
    """The commits that no branch but these, no remote's branch and no tag would still hold."""
    others = [*(f"--exclude={name}" for name in branches), "--branches", "--remotes", "--tags"]
    return _count(repository, *tips, "--not", *kept, *others)


def _count(repository: Repository, *revisions: str) -> Any:
    return fixed(int(repository.run("rev-list", "--count", *revisions, "--")))


def _find_branch(repository: Repository) -> str:
    return repository.run("symbolic-ref", "--quiet", "HEAD", may_fail=True).strip().removeprefix(_HEADS)


def _measure_push(repository: Repository, question: Question, deadline: float) -> Answer:
    """Against what was last fetched, since a look uses no network."""
    branch = _find_branch(repository)
    keys = [f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"]
    remote = question["remote"] or next(filter(None, map(repository.read_setting, keys)), "origin")
    urls = repository.run("remote", "get-url", "--push", "--all", "--", remote, may_fail=True).splitlines()
    if repository.read_setting(f"remote.{remote}.push") or repository.read_setting(f"remote.{remote}.mirror"):
        raise ValueError("the remote's settings choose what is pushed")
    style = repository.read_setting("push.default")
    if not question["refspecs"] and (style == "matching" or not branch):
        raise ValueError("it names no branch")
    refs = []
    for refspec in question["refspecs"] or [branch]:
        source, colon, destination = refspec.removeprefix("+").partition(":")
        if not colon:
            destination = source = branch if source in ("HEAD", "@") else source
            if style in ("upstream", "tracking") and remote == repository.read_setting(
                f"branch.{source}.remote"
            ):
                destination = repository.read_setting(f"branch.{source}.merge") or source
        refs.append(_measure_ref(repository, remote, source, destination.removeprefix(_HEADS)))
    return {
        "remote": _hide_credentials(remote),
        "urls": [_hide_credentials(url) for url in urls],
        "refs": refs,
    }


def _measure_ref(repository: Repository, remote: str, source: str, destination: str) -> Answer:
    ours = repository.find_commit(source) if source else None
    if source and not ours:
        raise ValueError("what it pushes does not exist yet")
    theirs = repository.find_commit(f"refs/remotes/{remote}/{destination}")
    answer: Answer = {"to": as_text(destination), "tip": ours, "is_known": bool(theirs)}
    if ours:
        new = [ours, "--not", theirs or f"--remotes={remote}"]
        lines = repository.run("rev-list", f"--max-count={MAX_SUBJECTS}", "--format=>%s", *new, "--")
        subjects = [as_text(line[1:101]) for line in lines.split("\n") if line.startswith(">")]
        answer |= {"commits": _count(repository, *new), "subjects": subjects}
    if theirs:
        others = [ours] if ours else [f"--exclude={remote}/{destination}", f"--remotes={remote}"]
        answer["dropped"] = _count(repository, theirs, "--not", *others)
    return answer


def _hide_credentials(url: str) -> str:
    """A token can stand for the user as well as for the password. A helper's address may be any command."""
    if helper := re.match(r"[\w+.-]+::", url):
        return f"{helper[0]}…"
    return as_text(re.sub(r"[?#].*", "", re.sub(r"^([\w+.-]+://)?.*@", r"\1", url)))


_MEASURES: dict[str, Callable[[Repository, Question, float], Answer]] = {
    "discard": _measure_discard,
    "clean": _measure_clean,
    "branches": _measure_branches,
    "push": _measure_push,
}
