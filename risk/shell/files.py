"""What a file holds when a command comes to run it: what the client read, or what the call itself wrote there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from risk import effort, looks
from risk.enums import Operation, Purpose, Risk
from risk.paths import excerpt, is_unresolved, normalise, places
from risk.scratch import find_changed
from risk.shell.values import Scope, Value
from risk.steps import Step

MAX_EFFORT = 400_000
MOST_VERSIONS = 4

_ON_THE_MACHINE = re.compile(r"/|~|[A-Za-z]:")
# Writing one of these waits, in any folder. So what it holds was a person's choice.
_SETTINGS = re.compile(r"\.env(\..+)?")
_KEEPS_CONTENTS = ("chmod", "mkdir", "touch", "git add", "git commit")
_OWN_CODE = (Purpose.CHECKS, Purpose.BUILD, Purpose.ENVIRONMENT, Purpose.INSTALL)


class Write(NamedTuple):
    text: Value
    appends: bool
    mark: str
    """A variable that is set for as long as this write has surely happened."""


class Contents(NamedTuple):
    versions: tuple[str, ...] = ()
    """Each text that the file may hold by then."""
    is_sure: bool = False
    """It holds nothing else."""
    is_missing: bool = False
    is_changed: bool = False
    """The call changes it first, and does not show how."""
    problem: str = ""
    """Why it was not read. Empty if nobody has looked."""
    is_refused: bool = False
    """It is known which file it is, and that its text cannot be had."""
    is_compiled: bool = False
    shebang: str = ""
    """The first line of a file that was refused, if that names its interpreter."""


@dataclass(slots=True)
class Files:
    """Shared by a call and all the scripts that it runs."""

    source: str
    """The call's own text."""
    writes: dict[str, list[Write]] = field(default_factory=lambda: defaultdict(list))
    running: list[object] = field(default_factory=list)
    """The scripts and tasks that are being followed, outermost first."""
    texts: list[str] = field(default_factory=list)
    """All that has been followed."""
    effort_left: int = MAX_EFFORT
    """Apart from the call's own, since a long script must not make a short call too large."""

    def note_write(self, scope: Scope, file: Value, text: Value, *, appends: bool) -> Scope:
        if scope.host is not None or file.unknown:
            return scope
        for path in {normalise(file.text, folder) for folder in scope.folders}:
            self.writes[path].append(Write(text, appends, f"write {len(self.writes[path])} of {path}"))
            if len(scope.folders) == 1:
                scope = scope.setting(self.writes[path][-1].mark, Value("done"))
        return scope

    def read(self, path: str, scope: Scope, earlier: Sequence[Step]) -> Contents:
        """`path` may hold `..`, which only the client can resolve, since it may follow a link."""
        plain = normalise(path)
        writes = self.writes.get(plain, [])
        done = [scope.variables.get(write.mark) == Value("done") for write in writes]
        start = max((i for i, write in enumerate(writes) if done[i] and not write.appends), default=None)
        found = _ask(path) if start is None else Contents(is_sure=True)
        if found == Contents() and not writes:
            return found
        effort.spend(effort.WORD * len(earlier))
        # Where case is ignored, `makefile` is there if `Makefile` is.
        changing = [step for step in earlier if _changes(step, plain, in_any_case=not found.is_missing)]
        if len(changing) > len(writes) or len(writes[start:]) > MOST_VERSIONS:
            # What the call shows of it can still raise the rating. What is on the disk says nothing.
            return Contents(tuple(write.text.text for write in writes[-MOST_VERSIONS:]), is_changed=True)
        versions = list(found.versions)
        for write, is_done in zip(writes[start:], done[start:], strict=True):
            before = (versions or [""]) if write.appends else [""]
            versions = [*([] if is_done else versions), *(text + write.text.text for text in before)]
        is_shown = not any(write.appends or write.text.unknown for write in writes[start:])
        is_left = all(step in changing or _leaves_alone(step) for step in earlier)
        return found._replace(
            versions=tuple(dict.fromkeys(versions)),
            is_sure=found.is_sure and is_shown and is_left,
            is_missing=found.is_missing and not writes,
        )


def is_changed_by(steps: Sequence[Step], path: str) -> bool:
    return any(_changes(step, normalise(path), in_any_case=True) for step in steps)


def _ask(path: str) -> Contents:
    lower = normalise(path).lower()
    if is_unresolved(path) or not _ON_THE_MACHINE.match(path):
        return Contents(problem="where it is cannot be told from the text" if looks.has_answers() else "")
    if places.holds_credentials(lower) or places.holds_sayso_data(lower):
        if not looks.has_answers():
            return Contents()
        name = posixpath.basename(lower)
        is_settings = _SETTINGS.fullmatch(name) and places.holds_credentials(f"/{name}")
        return Contents(problem="it may hold credentials", is_refused=not is_settings)
    if (answer := looks.ask(looks.FILE, path)) is None:
        return Contents(problem="nobody has looked at it yet" if looks.has_answers() else "")
    if isinstance(text := answer.get("text"), str):
        return Contents((text,), is_sure=True)
    if answer.get("missing") is True:
        return Contents(is_sure=True, is_missing=True)
    return Contents(
        problem=excerpt(str(answer.get("error") or "the client gave no text")),
        is_refused=True,
        is_compiled=answer.get("is_compiled") is True,
        shebang=str(answer.get("shebang", ""))[:100],
    )


def _changes(step: Step, path: str, *, in_any_case: bool) -> bool:
    if step.risk is Risk.LOW or step.signature in _KEEPS_CONTENTS or step.operation is Operation.DELETE:
        return False
    fold = str.lower if in_any_case else str
    return any(fnmatchcase(fold(path), fold(each)) for each in _list_written(step, path))


def _list_written(step: Step, path: str) -> Iterator[str]:
    if not any(place.use == Operation.WRITE for place in step.places):
        return
    changed = list(find_changed(step))
    for target in changed:
        yield target.replace("{}", "*").replace("[", "[[]")
    # As in `cp /tmp/Makefile .`, where neither path is the file's own.
    if step.signature in ("cp", "mv", "ln", "install", "rsync"):
        names = {target.rpartition("/")[2] for target in step.targets if target != path}
        effort.spend(len(names) * len(changed))
        yield from (f"{folder}/{name}".replace("[", "[[]") for folder in changed for name in names)


def _leaves_alone(step: Step) -> bool:
    """A write to another name may reach the file through a link. What a build writes is the project's own."""
    is_own_code = any(finding.code in _OWN_CODE for finding in step.findings)
    only_deletes = step.signature in ("rm", "rmdir")
    return step.risk is Risk.LOW or is_own_code or only_deletes or step.signature in _KEEPS_CONTENTS
