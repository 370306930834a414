"""The agent's workspace, which `{workspace}` stands for in a rule, and the commands that leave it."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from risk import effort
from risk.enums import Purpose, Risk
from risk.findings import shorten
from risk.paths import is_unresolved, normalise
from risk.paths.scratch import is_scratch
from risk.scratch import NOTES, ORDINARY_CHANGES, SCRATCH
from risk.steps import Finding, Step

ABSOLUTE = re.compile(r"/|~|[A-Za-z]:")
# An agent that is started in, or moves to, a home folder or above it has no workspace.
TOO_WIDE = re.compile(r"~[^/]*|/root|/|([a-z]:)?(/(home|users)(/[^/]+)?)?", re.IGNORECASE)
OPTION = re.compile(r"^(?:[\w.-]+=|-[A-Za-z](?=[/~.$]))")
OUTPUT_FOLDER_OPTION = re.compile(
    r"--?(out(put)?[_-]?path|dest(ination)?"
    r"|(coverage\.)?(out(put)?|target|build|cache|dist|site|coverage|declaration|results?|reports?)[_-]?dir(ectory)?)"
    r"|(OUT(PUT)?|BUILD|DIST|DEST)_?DIR",
    re.IGNORECASE,
)
OUTPUT_OPTION = re.compile(
    rf"-o|--?(out(put)?([_-]?file)?|log-?file|junit-?xml|(cover|cpu|mem)profile)|{OUTPUT_FOLDER_OPTION.pattern}",
    re.IGNORECASE,
)
# As in `-run '^TestCart$'`, where it begins no variable.
PATTERN_END = re.compile(r"\$(?=[|)/]|$)")
WITH_MESSAGES = ("git commit", "git merge", "git tag", "git stash", "git stash push")
MAX_COMMAND_LENGTH = 20_000
MAX_FOLDERS = 8


def find_workspace(facts: Mapping[str, Any]) -> str | None:
    folder = facts.get("workspace", facts.get("cwd"))
    if not isinstance(folder, str):
        return None
    folder = normalise(folder)
    usable = ABSOLUTE.match(folder) and not TOO_WIDE.fullmatch(folder) and not is_unresolved(folder)
    return folder if usable else None


def mark_departures(steps: Sequence[Step], cwd: str | None, facts: Mapping[str, Any]) -> list[Step]:
    """Add a finding to each held step that may run outside the workspace, and each runner that names a path there.

    Without this, a rule that allows `make` would allow `cd /elsewhere && make`.
    Git may work in a scratch folder, and a runner may put its output there. Code that is run from there is outside.
    """
    workspace = find_workspace(facts)
    folders = _find_folders([step for step in steps if not step.origin])

    def find_outside(paths: Iterable[str], starts: Sequence[str | None], *, or_scratch: bool) -> str | None:
        places = (normalise(path, start) for path in paths for start in starts)
        outside = (place for place in places if not is_inside(place, workspace))
        return next((place for place in outside if not (or_scratch and is_scratch(place, workspace))), None)

    moved_to = {is_git: find_outside(folders, [cwd], or_scratch=is_git) for is_git in (False, True)}

    # An agent that has no workspace leaves none by staying where it is.
    has_left = workspace is not None or len(folders) > 1

    def find_departure(step: Step) -> str | None:
        starts = [name for use, name in step.places if use in ("folder", "project")][:MAX_FOLDERS]
        if not _works_in_folder(step) and step.origin:
            return find_outside(starts, [cwd], or_scratch=False)
        if not _works_in_folder(step):
            return moved_to[False] if has_left and not _stays_in_bounds(step, workspace) else None
        is_git = step.command.startswith("git ") and not any(
            each.code == "runs-code" for each in step.findings
        )
        named = (
            find_outside(
                [path],
                starts if starts and ".." in path.split("/") else [cwd],
                or_scratch=is_git or OUTPUT_OPTION.fullmatch(option) is not None,
            )
            for option, path in _find_paths(step)
        )
        # A script's moves end with it, and it need not start where the call did.
        moved = find_outside(starts, [cwd], or_scratch=is_git) if step.origin else moved_to[is_git]
        return moved or next(filter(None, named), None)

    marked = []
    for step in steps:
        if step.risk is not Risk.LOW and (place := find_departure(step)):
            finding = Finding(
                "outside-workspace", Risk.MEDIUM, f"Reaches {shorten(place)}, outside the workspace."
            )
            step = replace(step, findings=(*step.findings, finding))
        marked.append(step)
    return marked


def _find_folders(steps: Sequence[Step]) -> list[str]:
    """Each move counts for the whole call and from every earlier folder, whatever subshells make of it."""
    folders = {".": None}
    for move in (folder for step in steps for folder in _find_moves(step)):
        # Only a move upwards can leave the workspace from one folder inside it and not from another.
        starts = list(folders) if ".." in move else ["."]
        effort.spend(effort.WORD * len(starts))
        folders |= dict.fromkeys(normalise(move, start) for start in starts)
    return list(folders)


def _works_in_folder(step: Step) -> bool:
    return step.command.startswith("git ") or any(
        finding.code in ("runs-code", Purpose.INSTALL, Purpose.GIT) for finding in step.findings
    )


def _stays_in_bounds(step: Step, workspace: str | None) -> bool:
    """It only changes files that are the workspace's, scratch or notes, wherever the shell is."""
    codes = {finding.code for finding in step.findings}
    if SCRATCH.code in codes or NOTES.code in codes:
        return True
    is_ordinary = bool(step.targets) and codes <= ORDINARY_CHANGES
    return is_ordinary and all(is_inside(target, workspace) for target in step.targets)


def is_inside(path: str, workspace: str | None) -> bool:
    if is_unresolved(path):
        return False
    if ABSOLUTE.match(path):
        return path == "/dev/null" or (workspace is not None and f"{path}/".startswith(f"{workspace}/"))
    return path.split("/")[0] != ".."


def _split(step: Step) -> list[str]:
    """shlex is quadratic in the length of a word. What cannot be split could name any place."""
    try:
        return shlex.split(step.command)[1:] if len(step.command) <= MAX_COMMAND_LENGTH else ["$UNKNOWN"]
    except ValueError:
        return ["$UNKNOWN"]


def _find_moves(step: Step) -> Iterator[str]:
    if step.signature in ("cd", "pushd"):
        folders = [word for word in _split(step) if word == "-" or not word.startswith("-")] or ["~"]
        yield from ("$OLDPWD" if folder == "-" else folder for folder in folders)
    elif step.signature == "env" and re.search(r" (?:-[a-z]*C|--ch)", step.command):
        yield from (path for _, path in _find_paths(step))


def _find_paths(step: Step) -> Iterator[tuple[str, str]]:
    """Each word that may be a path, after the option that may take it."""
    words = _split(step)
    for before, word in zip(["", *words], words, strict=False):
        is_message = re.fullmatch(r"-[a-z]*m|--message", before) or word.startswith("--message=")
        if not (is_message and step.signature in WITH_MESSAGES):
            word = PATTERN_END.sub("", word)
            option = OPTION.match(word)
            yield (option[0].rstrip("="), word[option.end() :]) if option else (before, word)
