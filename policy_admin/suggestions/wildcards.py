"""The few places where a drafted rule may have a wildcard. Everywhere else it lists what people approved."""

import re
from collections.abc import Sequence
from itertools import takewhile
from posixpath import splitext

from policy_admin.suggestions.cases import Case
from risk.workspace import find_workspace

# A checking task, and then files for it to check.
CHECK_OF_FILES = re.compile(
    r"(?P<stem>[\w./-]+(?: [\w:-]+)*? (?:test|check|lint|format|fmt)(?: --?[\w-]*)*) [\w@-]*[./][\w./@:-]+(?: |$)"
)
PLAIN_WORD = re.compile(r"[\w./:=@-]+")


def escape(text: str) -> str:
    """A glob that matches only this text. A brace would start a placeholder."""
    return re.sub(r"[*?\[{]", r"[\g<0>]", text)


def find_family(case: Case) -> tuple[str, ...] | None:
    """What the calls that one wildcard may cover share: how each step starts, or else a folder and an extension."""
    return _find_folder(case) or _find_stems(case)


def widen_command(commands: Sequence[str]) -> list[str]:
    """Globs for the words that these all start with, and anything after."""
    columns = zip(*(command.split(" ") for command in commands), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1 and PLAIN_WORD.fullmatch(words[0]), columns)
    stem = " ".join(words[0] for words in shared)
    return [*([stem] if stem in commands else []), f"{stem} *"]


def _find_stems(case: Case) -> tuple[str, ...] | None:
    inner = case.steps[-1]
    is_local = any(place.use == "project" for place in inner.places)
    if is_local and (case.codes == {"runs-code"} or inner.signature == "git commit"):
        stem = inner.signature or ""
    elif case.codes == {"runs-code"} and (check := CHECK_OF_FILES.match(inner.command)):
        stem = check["stem"]
    else:
        return None
    if not f"{inner.command} ".startswith(f"{stem} "):
        return None
    rest = inner.command.removeprefix(stem)
    stems = tuple(step.command.removesuffix(rest) for step in case.steps)
    is_plain = all(PLAIN_WORD.fullmatch(word) for each in stems for word in each.split(" "))
    return stems if is_plain and all(step.command.endswith(inner.command) for step in case.steps) else None


def _find_folder(case: Case) -> tuple[str, ...] | None:
    """`*` reaches into subfolders, so only well inside the workspace, away from its settings and CI files."""
    step, workspace = case.steps[0], find_workspace(case.revision.approval.facts)
    if step.signature != "write" or case.codes != {"file-write"} or len(step.targets) != 1 or not workspace:
        return None
    folder, extension = step.places[0].name, splitext(step.targets[0])[1]
    inside = folder.removeprefix(workspace)
    is_ordinary = folder.startswith(f"{workspace}/") and inside != "/" and "/." not in inside
    # A standing approval gives a hidden file or a database a place of its own, which is no folder.
    return (folder, extension) if is_ordinary and folder.endswith("/") and extension else None
