"""What is known of a word, a stream or the shell's state, without running anything."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from risk.paths import normalise, places

SUBSTITUTED = "$(…)"
FOUND = "{}"
MOST_UNKNOWNS = 50
MOST_FOLDERS = 4
LONGEST_FOLDER = 250
UNKNOWN_FOLDER = "$PWD"

_SECRET_NAME = re.compile(
    r"SECRET|PASSW|CREDENTIAL|APIKEY|(^|_)(TOKEN|KEY|PASS|PAT|DSN)$|_PWD$|(DATABASE|DB|REDIS|MONGO(DB)?)_UR[LI]$"
)
_ARGUMENTS = frozenset("123456789@*")
_NEEDS_QUOTES = re.compile(r"[\s'\";&|<>]|^$")
_OPTION = re.compile(r"(^|\s)-($|[-A-Za-z])")


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    """With whatever is not known left as it was written."""
    unknown: tuple[str, ...] = ()
    """The variables and substitutions in it whose values are not known."""
    opaque: bool = False
    """It could be anything, an option included: the script itself works it out."""
    splits: bool = False
    downloaded: bool = False

    def with_text(self, text: str) -> "Value":
        return Value(text, self.unknown, self.opaque, self.splits, self.downloaded)

    @property
    def secrets(self) -> list[str]:
        return [name for name in self.unknown if _SECRET_NAME.search(name[1:])]

    @property
    def is_loaded(self) -> bool:
        """Whether it would change a later command's meaning if it arrived there unseen."""
        return (
            self.opaque
            or bool(_OPTION.search(self.text))
            or places.holds_credentials(self.text[:400].lower())
        )


ANYTHING = Value(SUBSTITUTED, (SUBSTITUTED,), opaque=True)
A_NAME = Value(FOUND, (FOUND,))


def join(values: Iterable[Value], separator: str = " ") -> Value:
    values = list(values)
    if len(values) == 1:
        return values[0]
    unknown = tuple(dict.fromkeys(name for value in values for name in value.unknown))
    return Value(
        separator.join(value.text for value in values),
        unknown[:MOST_UNKNOWNS],
        len(unknown) > MOST_UNKNOWNS or any(value.opaque for value in values),
        any(value.splits for value in values),
        any(value.downloaded for value in values),
    )


def inside(folder: Value) -> Value:
    """Something that is found in a folder."""
    return join([folder.with_text(folder.text.rstrip("/")), A_NAME], "/")


def as_command(words: Iterable[Value]) -> str:
    return " ".join(shlex.quote(w.text) if _NEEDS_QUOTES.search(w.text) else w.text for w in words)


@dataclass(frozen=True, slots=True)
class Stream:
    """What a command prints. With neither `text` nor `names`, it could be anything."""

    text: Value | None = None
    names: tuple[Value, ...] = ()
    """Each line is the name of something that exists, such as a file, a branch or a process."""
    downloaded: bool = False
    typed: bool = False
    """It passes on what is typed at the terminal, as a bare `cat` does."""

    @property
    def is_empty(self) -> bool:
        return self.text is not None and not self.text.text.strip()

    def after_reading(self) -> "Stream":
        """What is left once another command may have read some of it."""
        return self if self.text is None or self.is_empty else replace(self, text=None)

    def lines(self) -> list[Value]:
        if self.text is not None:
            return [self.text.with_text(line) for line in self.text.text.splitlines() if line]
        return list(self.names) or [replace(ANYTHING, downloaded=self.downloaded)]


@dataclass(frozen=True, slots=True)
class Scope:
    folders: tuple[str | None, ...] = (None,)
    """Every folder that the shell may be in, since a `cd` can fail or be skipped."""
    variables: Mapping[str, Value] = field(default_factory=dict)
    host: str | None = None

    def entering(self, folder: Value) -> "Scope":
        paths = (normalise(folder.text, cwd) for cwd in self.folders)
        folders = (path if len(path) <= LONGEST_FOLDER else UNKNOWN_FOLDER for path in paths)
        return replace(self, folders=tuple(dict.fromkeys(folders)))

    def setting(self, name: str, value: Value) -> "Scope":
        return replace(self, variables={**self.variables, name: value})

    def passing(self, arguments: Sequence[Value]) -> "Scope":
        """With these as `$1` and so on."""
        given = {str(number): value for number, value in enumerate(arguments[:9], 1)}
        if arguments:
            given["@"] = given["*"] = arguments[0] if len(arguments) == 1 else stand_in("@", arguments)
        kept = {name: value for name, value in self.variables.items() if name not in _ARGUMENTS}
        return replace(self, variables=kept | given)

    def shuffling(self, arguments: Sequence[Value]) -> "Scope":
        """After `shift`, each of `$1` and so on may be any of them."""
        return replace(self, variables={**self.variables, **{n: stand_in(n, arguments) for n in _ARGUMENTS}})

    def returning_to(self, caller: "Scope") -> "Scope":
        """With the caller's own arguments again."""
        theirs = {name: value for name, value in caller.variables.items() if name in _ARGUMENTS}
        return replace(self, variables={**self.passing(()).variables, **theirs})

    def or_else(self, other: "Scope") -> "Scope":
        """What holds whichever of two ways the script went."""
        if other is self:
            return self
        folders = tuple(dict.fromkeys(self.folders + other.folders))
        if len(folders) > MOST_FOLDERS:
            folders = (
                *[folder for folder in folders if folder != UNKNOWN_FOLDER][:MOST_FOLDERS],
                UNKNOWN_FOLDER,
            )
        variables = self.variables
        if variables is not other.variables:
            ours, theirs = variables, other.variables
            variables = {name: _either(name, ours.get(name), theirs.get(name)) for name in {*ours, *theirs}}
        return Scope(folders, variables, self.host)


def stand_in(name: str, possible: Iterable[Value]) -> Value:
    """A variable that holds one of these values."""
    possible = list(possible)
    secrets = (secret for value in possible for secret in value.secrets)
    unknown = tuple(dict.fromkeys((f"${name}", *secrets)))
    return Value(f"${name}", unknown, opaque=any(value.is_loaded for value in possible))


def _either(name: str, one: Value | None, other: Value | None) -> Value:
    return one if one is not None and one == other else stand_in(name, filter(None, (one, other)))
