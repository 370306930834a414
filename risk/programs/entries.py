"""What is known about one program or subcommand. docs/risk.md explains each key."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from fnmatch import translate
from functools import cached_property
from typing import Any

from risk.programs.effects import Effect, read_effect


class Role(StrEnum):
    """What an operand, or an option's value, is."""

    TEXT = auto()
    AUTH = auto()
    LIST = auto()
    READ = auto()
    WRITE = auto()
    INTO = auto()
    MOVE = auto()
    DELETE = auto()
    WIPE = auto()
    OUTPUT = auto()
    CWD = auto()
    HOST = auto()
    COMMAND = auto()
    SHELL = auto()
    LINE = auto()
    SQL = auto()
    SED = auto()
    AWK = auto()
    MONGO = auto()
    CODE = auto()
    SCRIPT = auto()
    VARIABLE = auto()
    GIT_SETTING = auto()
    SUBCOMMAND = auto()
    ADDRESS = auto()
    KUBECONFIG = auto()
    PROMPT = auto()
    TASK = auto()
    PACKAGE = auto()


class Trait(StrEnum):
    LIVE = auto()
    """Acts on servers or databases, so that a name such as `prod` matters."""
    WARY = auto()
    """Any of its words may name production or a credential. A policy's own programs have it."""
    LOCAL = auto()
    """Works only on the project, whatever its arguments, so a standing approval covers others."""
    GUESS = auto()
    """Runs tasks whose names hint at what they do."""
    NAMED_TASK = auto()
    """The last word of the subcommand is a task, as in `npm run lint`."""
    VERBS = auto()
    """Its subcommands follow the verbs in words.yaml, so `list` and `describe` are harmless."""
    GROUPS = auto()
    """Like `verbs`, but the first word names a service even if it looks like a verb."""
    REMOTE_PATHS = auto()
    """Takes `host:path`."""
    SINGLE_DASH = auto()
    """`-name` is one option, not four."""
    BUNDLED = auto()
    """Its first word may be options without a dash, as with tar."""
    OPTIONS_FIRST = auto()
    """Its own options mean nothing after the subcommand."""
    IGNORE_CASE = auto()
    PROJECT_SCRIPT = auto()
    """Is usually run from a file in the project."""
    PYTHON_MODULE = auto()
    """Is the same program after `python -m`."""
    HELPFUL = auto()
    """Each subcommand answers `--help` and does nothing else."""
    PRIVILEGED = auto()
    """Runs its command as another user."""
    PRINTS_NAMES = auto()
    """Prints names of things that exist, never text of the agent's choosing."""
    FILTER = auto()
    """Prints some of what it reads."""


@dataclass(frozen=True)
class Condition:
    """Alternatives: an option, an option with a glob for its value, or a glob for any operand."""

    options: frozenset[str]
    values: tuple[tuple[str, str], ...]
    operands: tuple[str, ...]

    @classmethod
    def read(cls, text: str) -> "Condition":
        words = text.split()
        options = [word.partition("=") for word in words if word.startswith("-")]
        return cls(
            frozenset(name for name, equals, _ in options if not equals),
            tuple((name, glob) for name, equals, glob in options if equals),
            tuple(word for word in words if not word.startswith("-")),
        )

    @property
    def names(self) -> frozenset[str]:
        return self.options | {name for name, _ in self.values}


@dataclass(frozen=True)
class Entry:
    does: Effect | None = None
    flags: frozenset[str] = frozenset()
    any_flag: bool = False
    attached: frozenset[str] = frozenset()
    takes: Mapping[str, Role] = field(default_factory=dict)
    operands: tuple[Role, ...] = ()
    repeated: int = 0
    """Which of `operands` stands for any number of them."""
    pattern: frozenset[str] = frozenset()
    recursive: frozenset[str] = frozenset()
    in_place: frozenset[str] = frozenset()
    when: tuple[tuple[Condition, Effect], ...] = ()
    instead: tuple[tuple[Condition, "Entry"], ...] = ()
    commands: tuple[tuple[re.Pattern[str], Any], ...] = ()
    stdin: Role | None = None
    dialect: str | None = None
    reader: str | None = None
    traits: frozenset[Trait] = frozenset()
    _children: dict[int, "Entry"] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def follows_verbs(self) -> bool:
        return Trait.VERBS in self.traits or Trait.GROUPS in self.traits

    @property
    def has_subcommands(self) -> bool:
        return bool(self.commands) or self.follows_verbs

    @cached_property
    def acting_options(self) -> frozenset[str]:
        """The options that can make a command more than a read."""
        roles = (
            name
            for name, role in self.takes.items()
            if role not in (Role.TEXT, Role.AUTH, Role.LIST, Role.ADDRESS)
        )
        raising = (condition for condition, entry in self.instead if entry.does != read_effect("read"))
        conditions = [*raising, *(condition for condition, _ in self.when)]
        return self.in_place.union(roles, *(condition.names for condition in conditions))

    def subcommand(self, words: Sequence[str]) -> "tuple[Entry, int] | None":
        """The first subcommand that these words begin with, and how many of them it takes."""
        line = "".join(f"{word}\n" for word in words)
        for index, (pattern, data) in enumerate(self.commands):
            if found := pattern.match(line.lower() if Trait.IGNORE_CASE in self.traits else line):
                if index not in self._children:
                    self._children[index] = read_entry(data, self.inheritance)
                return self._children[index], found[0].count("\n")
        return None

    @cached_property
    def inheritance(self) -> "Entry":
        """What a subcommand starts from."""
        traits = self.traits - {Trait.VERBS, Trait.GROUPS, Trait.OPTIONS_FIRST}
        if Trait.OPTIONS_FIRST in self.traits:
            return Entry(any_flag=self.any_flag, traits=traits)
        return Entry(
            flags=self.flags, any_flag=self.any_flag, takes=self.takes, when=self.when, traits=traits
        )

    def roles(self, count: int, *, has_pattern: bool = False) -> list[Role]:
        """The role of each of so many operands."""
        roles, repeated = list(self.operands or [Role.TEXT]), self.repeated
        if has_pattern and repeated:
            roles, repeated = roles[1:], repeated - 1
        before, after = roles[:repeated], roles[repeated + 1 :]
        middle = [roles[repeated]] * max(count - len(before) - len(after), 0)
        return [*before, *middle, *after][:count]


_OPTION_SETS = ("attached", "pattern", "recursive", "in_place")
KEYS = {
    *("does", "flags", "values", "takes", "operands", "when", "instead", "commands"),
    *("stdin", "dialect", "reader", "traits", "examples", *_OPTION_SETS),
}


def read_entry(data: str | Mapping[str, Any], base: Entry | None = None) -> Entry:
    base = base or Entry()
    if isinstance(data, str):
        return replace(base, does=read_effect(data))
    if "like" in data:
        return read_entry(data["like"], base)
    if unknown := data.keys() - KEYS:
        raise ValueError(f"unknown keys: {sorted(unknown)}")
    entry = _with_options(data, base)
    if "operands" in data:
        names = data["operands"].split()
        repeated = next((i for i, name in enumerate(names) if name.endswith("...")), len(names) - 1)
        entry = replace(entry, operands=tuple(Role(name.rstrip(".")) for name in names), repeated=repeated)
    entry = replace(
        entry,
        does=read_effect(data["does"]) if "does" in data else base.does,
        stdin=Role(data["stdin"]) if "stdin" in data else base.stdin,
        dialect=data.get("dialect", base.dialect),
        reader=data.get("reader", base.reader),
        traits=base.traits | {Trait(name) for name in data.get("traits", "").split()},
        commands=tuple((_command_pattern(key), value) for key, value in data.get("commands", {}).items()),
    )
    variants = data.get("instead", {}).items()
    return replace(entry, instead=tuple((Condition.read(k), read_entry(v, entry)) for k, v in variants))


def _with_options(data: Mapping[str, Any], base: Entry) -> Entry:
    sets: dict[str, Any] = {key: getattr(base, key) | set(data.get(key, "").split()) for key in _OPTION_SETS}
    when = tuple((Condition.read(key), read_effect(value)) for key, value in data.get("when", {}).items())
    flags = set(data.get("flags", "").split())
    takes = {name: role for name, role in base.takes.items() if name not in flags}
    takes |= dict.fromkeys(data.get("values", "").split(), Role.TEXT)
    takes |= {name: Role(role) for names, role in data.get("takes", {}).items() for name in names.split()}
    named = [Condition.read(key).names for key in (*data.get("when", ()), *data.get("instead", ()))]
    return replace(
        base,
        flags=base.flags.union(flags, *sets.values(), *named) - {"any", "always"},
        any_flag="any" in flags if flags else base.any_flag,
        takes=takes,
        when=base.when + when,
        **sets,
    )


def _command_pattern(text: str) -> re.Pattern[str]:
    """`stash list|show`: a glob for each word, and `...` for any words. It matches one word to a line."""

    def word(alternatives: str) -> str:
        if alternatives == "...":
            return r"(?:.*\n)*?"
        globs = (translate(glob).removeprefix("(?s:")[: -len(r")\Z")] for glob in alternatives.split("|"))
        return rf"(?:{'|'.join(globs)})\n"

    return re.compile("".join(map(word, text.split())))
