"""What a task would run, as far as its files tell."""

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from risk.paths import normalise

MOST_FOLDERS_UP = 6


class Command(NamedTuple):
    text: str
    """For a shell, unless it starts with `#!`. What could not be worked out stands as a shell variable."""
    path: str
    line: int
    folder: str
    """Where it runs."""
    arguments: tuple[str, ...] = ()
    """Words from the call that are put after it."""
    is_lasting: bool = False
    """The variables that it sets hold for the commands after it."""


class Plan(ABC):
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.gaps: dict[str, None] = {}
        """What could not be read or worked out, in sentences for the reviewer."""
        self.misses: dict[str, None] = {}
        self.is_whole = True
        """Whether the commands are all that the task runs."""

    @abstractmethod
    def read(self, path: str) -> str | None:
        """None if there is no such file. One that is there and cannot be read is empty, and leaves a gap."""

    @abstractmethod
    def glob(self, pattern: str) -> list[str]:
        """The files that match."""

    @property
    @abstractmethod
    def is_blind(self) -> bool:
        """Whether a file could not be read, so that it means nothing if a task is not found."""

    def note_gap(self, sentence: str) -> None:
        self.gaps[sentence] = None
        self.is_whole = False

    def note_missing(self, what: str) -> None:
        self.is_whole = False
        if not self.is_blind:
            self.misses[f"Sayso found no {what}."] = None

    def export(self, name: str, value: str, path: str, line: int, folder: str) -> None:
        if name.isidentifier():
            self.commands.append(
                Command(f"export {name}={quote(value)}", path, line, folder, is_lasting=True)
            )

    def read_all(self, paths: Iterable[str]) -> dict[str, str]:
        """Those that are there. All are asked for in one round."""
        return {path: text for path in paths if (text := self.read(path)) is not None}

    def read_nearest(self, folder: str, names: Sequence[str]) -> dict[str, str]:
        """The files of these names in the folder, or else in the nearest one above it that has any."""
        if found := self.read_all(normalise(name, folder) for name in names):
            return found
        above = [self.read_all(normalise(name, each) for name in names) for each in list_above(folder)]
        return next(filter(None, above), {})


def list_above(folder: str) -> Iterator[str]:
    for _ in range(MOST_FOLDERS_UP):
        if (parent := posixpath.dirname(folder)) in (folder, "", "/"):
            return
        yield (folder := parent)


def unknown(name: str) -> str:
    """A shell variable that stands for what could not be worked out."""
    name = re.sub(r"^(?=\d|$)|\W", "_", name[:40], flags=re.ASCII)
    return f"${{{name}}}"


def quote(word: str) -> str:
    """For a shell, but with what is unknown in it left as a variable."""
    return shlex.quote(word) if "${" not in word else '"' + re.sub(r'["`\\]|\$(?!\{)', r"\\\g<0>", word) + '"'


def split_options(
    words: Sequence[str], taking: Iterable[str], *, most_operands: int | None = None
) -> tuple[list[tuple[str, str]], list[str]]:
    """Options with their values, and operands. After `--` or `most_operands`, every word is an operand."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest, taking = iter(words), set(taking)
    for word in rest:
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if not word.startswith("-"):
            operands.append(word)
            if len(operands) == most_operands:
                break
        elif not word.startswith("--") and word[:2] in taking and len(word) > 2 and word != "-ws":
            options.append((word[:2], word[2:].removeprefix("=")))
        else:
            options.append((name, next(rest, "") if name in taking and not equals else value))
    return options, [*operands, *rest]


def find_line(text: str, part: str, start: int = 0) -> int:
    """The number of the line where `part` is, or 0."""
    return text.count("\n", 0, at) + 1 if (at := text.find(part, start)) >= 0 else 0
