"""A call in the policy's own words: its title, and the arguments that may leave Sayso."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from core import jsontext
from core.visible_text import one_line

MAX_TITLE_LENGTH = 200
MAX_TITLE_VALUES = 8
MAX_SHOWN = 20
TITLE_VALUE_LENGTH = 60
SHOWN_VALUE_LENGTH = 288
# A list or an object that is longer than this as JSON is only counted.
MAX_WRITTEN_OUT = 2000

Mask = Callable[[str], str]

_PATH = re.compile(r"[\w$@-]{1,100}(?:\.[\w$@-]{1,100}){0,9}")
_TOKEN = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+")
_QUOTES = re.compile(
    '["\u02ba\u02dd\u02ee\u05f4\u201c-\u201f\u2033\u2036\u275d\u275e\u2e42\u3003\u301d-\u301f\uff02]'
)
_MISSING = object()


class Kind(StrEnum):
    WORDS = "words"
    """The policy's."""
    TEXT = "text"
    DATA = "data"
    """A number, true, false or null, or a list or an object written out."""
    ABSENT = "absent"
    """Sayso's note in place of a value that was not sent, or may not be shown."""


class Part(NamedTuple):
    kind: Kind
    text: str
    """One line, with nothing invisible in it."""
    path: str = ""
    """The argument that it stands for."""

    @property
    def is_value(self) -> bool:
        """Whether the agent wrote it."""
        return self.kind in (Kind.TEXT, Kind.DATA)

    def __str__(self) -> str:
        return _quote(self.text) if self.kind is Kind.TEXT else self.text


@dataclass(frozen=True, slots=True)
class SharedCard:
    """What may be said of a call outside Sayso."""

    title: tuple[Part, ...] = ()
    arguments: tuple[tuple[str, Part], ...] = ()
    is_complete: bool = False
    """Every argument of the call is among them, neither cut nor masked."""


@dataclass(frozen=True, slots=True)
class Card:
    """In a policy, the title's values are absent. `fill` makes the card of one call."""

    title: tuple[Part, ...] = ()
    show: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return join_parts(self.title)

    def fill(self, arguments: Mapping[str, Any], mask: Mask = str) -> "Card":
        title = (
            _describe(arguments, part.path, TITLE_VALUE_LENGTH, mask)[0] if part.path else part
            for part in self.title
        )
        return Card(tuple(title), self.show)

    def share(self, arguments: Mapping[str, Any], mask: Mask) -> SharedCard:
        """Values are read again, since a secret has to be masked before it is cut."""
        title = tuple(
            Part(Kind.ABSENT, f"({part.path} not shown)", part.path)
            if part.path and not self._shows(part.path)
            else part
            for part in self.fill(arguments, mask).title
        )
        if not self.show and any(part.path for part in title):
            title = ()
        sent = [path for path in self.show if _find(arguments, path) is not _MISSING]
        described = [_describe(arguments, path, SHOWN_VALUE_LENGTH, mask) for path in sent]
        is_complete = all(is_whole for _, is_whole in described) and self._shows_all(arguments)
        return SharedCard(title, tuple((part.path, part) for part, _ in described), is_complete)

    def holds_back(self, arguments: Mapping[str, Any]) -> bool:
        """Whether `show` has chosen what may leave, and left some of these out."""
        return bool(self.show) and not self._shows_all(arguments)

    def _shows(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{shown}.") for shown in self.show)

    def _shows_all(self, values: Mapping[str, Any], prefix: str = "") -> bool:
        def is_shown(path: str, value: Any) -> bool:
            is_opened = isinstance(value, dict) and value and any(s.startswith(f"{path}.") for s in self.show)
            return path in self.show or (bool(is_opened) and self._shows_all(value, f"{path}."))

        # A name with a dot in it only looks like a path.
        return all("." not in name and is_shown(prefix + name, value) for name, value in values.items())

    def to_json(self) -> dict[str, Any]:
        written = {"title": [[kind.value, *rest] for kind, *rest in self.title], "show": list(self.show)}
        return {name: value for name, value in written.items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        title = tuple(Part(Kind(kind), *rest) for kind, *rest in data.get("title", ()))
        return cls(title, tuple(data.get("show", ())))


def join_parts(parts: Iterable[Part]) -> str:
    return "".join(map(str, parts))


def parse_title(template: str) -> tuple[Part, ...]:
    """Raises ValueError, with a message that follows the key's name."""
    template = " ".join(template.split())
    if len(template) > MAX_TITLE_LENGTH:
        raise ValueError(f"has {len(template)} characters, and the most is {MAX_TITLE_LENGTH}.")
    if one_line(template, MAX_TITLE_LENGTH) != template:
        raise ValueError("has an invisible character in it. Type it again.")
    parts = tuple(_read_parts(template))
    if sum(bool(part.path) for part in parts) > MAX_TITLE_VALUES:
        raise ValueError(f"has more than {MAX_TITLE_VALUES} values.")
    if not any(part.text.strip() for part in parts if part.kind is Kind.WORDS):
        raise ValueError("has no words of its own. Say what the call does, as in `Refund {amount}`.")
    return parts


def check_path(path: str) -> str:
    if not _PATH.fullmatch(path):
        raise ValueError(
            f"has {path!r}, which does not name an argument. Write a name such as amount, or a path such as "
            "customer.name. Formats, indexes and wildcards are not supported."
        )
    return path


def _read_parts(template: str) -> Iterator[Part]:
    for token in _TOKEN.findall(template):
        if token in ("{", "}"):
            raise ValueError(f"has a {token} with no partner. For the character itself, write {token * 2}.")
        if token in ("{{", "}}"):
            yield Part(Kind.WORDS, token[0])
        elif token.startswith("{"):
            yield Part(Kind.ABSENT, token, check_path(token[1:-1].strip()))
        else:
            yield Part(Kind.WORDS, token)


def _find(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name, _MISSING) if isinstance(value, Mapping) else _MISSING
    return value


def _describe(arguments: Mapping[str, Any], path: str, limit: int, mask: Mask) -> tuple[Part, bool]:
    """The value at this path, and whether that is all of it."""
    value = _find(arguments, path)
    if value is _MISSING:
        return Part(Kind.ABSENT, f"(no {path})", path), True
    if isinstance(value, dict | list) and len(jsontext.dumps(value)) > MAX_WRITTEN_OUT:
        return Part(Kind.ABSENT, f"({len(value):,} in {path}, too long to show)", path), False
    kind = Kind.TEXT if isinstance(value, str) else Kind.DATA
    plain, text = (each(value) if kind is Kind.TEXT else _write_out(value, each) for each in (str, mask))
    # The bars keep a space at either end, which one_line would drop.
    line, longer = (one_line(f"|{text}|", length + 2)[1:-1] for length in (limit, limit + 1))
    part = Part(kind, line, path)
    return part, text == plain and line == longer and len(str(part)) <= limit + 2


def _write_out(value: Any, mask: Mask) -> str:
    if isinstance(value, str):
        return _quote(mask(value))
    if isinstance(value, list):
        return f"[{', '.join(_write_out(each, mask) for each in value)}]"
    if isinstance(value, dict):
        names = (mask(name) if _PATH.fullmatch(name) else _quote(mask(name)) for name in value)
        members = (
            f"{name}: {_write_out(each, mask)}" for name, each in zip(names, value.values(), strict=True)
        )
        return f"({', '.join(members)})"
    return mask(jsontext.dumps(value))


def _quote(text: str) -> str:
    """Whatever looks like a double quotation mark is escaped, so that the text cannot close its own."""
    return "“" + _QUOTES.sub(r'\\"', text) + "”"
