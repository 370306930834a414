"""Swaps values for their placeholders, and back."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import re2

from core import jsontext, keys
from core.errors import Refusal
from core.placeholders import DOUBTFUL, OPENING, PLACEHOLDER, Hidden, unescape
from core.secret_shapes import find_secrets, without_surrogates

MAX_VALUES = 10_000
MIN_RECURRING = 3
MIN_INSIDE_A_WORD = 8
MAX_INDEXED = 300
"""Longer values are looked for one by one, and only the first `MAX_LONG` of them."""
MAX_LONG = 20
FRAGMENT = 4
MAX_CUTS = 20
MAX_WORDS = 100

_LABEL = re.compile(r"⟦(?:typed:)*secret\??:")
_QUOTED_QUOTE = """'"'"'"""
_QUOTING = re.compile(r"""'\\{1,2}(')'|'"(')"'|\\(.)""")
# A word that can be neither a name nor code.
_ONLY_A_PASSWORD = re.compile(r"(?=.*[!#^])(?:[\w.+/=~%@!#^*?:-]|\$[$%^+=.~:])+")
_SPACING = re.compile(r"[ \u00a0\u202f-]")
_NUMBER = re.compile(r"(?=(?:\D*\d){6})\+?[^\W_]{8,40}")
_CUT = re.compile(r" ?… ?")
_WORDS = (re.compile(r"""[^\s'"`]+"""), re.compile(r"""[^\s'"`=:@/,;&()<>]+"""))


class TooManyHidden(Refusal):
    code = "too_many_hidden_values"


class Swap(NamedTuple):
    start: int
    end: int
    text: str


class Concealer:
    """The hidden values of one request, by placeholder.

    A placeholder is a keyed digest of its value and its agent. So equal calls are stored alike and can be compared,
    while nobody without the key can test a guess, and no agent can test one at another's. A secret's key is salted.
    """

    def __init__(self, agent_id: int, values: Mapping[str, Any] | None = None) -> None:
        self.agent_id = agent_id
        self.values: dict[str, Any] = dict(values or {})
        self.readable: Collection[str] = ()
        """Words that the call acts on, which no label can hide."""
        self.left_readable: Collection[str] = ()
        """The placeholders of values that the call also holds in the clear, and that may be quoted."""
        self._in_call = False
        self._command: str | None = None
        self._tokens: set[str] = set()
        self._indexes: dict[object, _Index] = {}

    def of_kind(self, kind: Hidden) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name.startswith(OPENING + kind)}

    def name(self, kind: Hidden, value: Any) -> str:
        purpose = self._salted if kind is Hidden.SECRET else "placeholder"
        stem = keys.digest(purpose, jsontext.dumps([self.agent_id, kind, value]))[:10]
        return f"⟦{kind}:{stem}{self._check(stem)}⟧"

    @cached_property
    def _salted(self) -> str:
        return keys.salt("placeholder")

    def find_issued(self, text: str) -> str | None:
        """A placeholder in this text that Sayso gave this agent, as opposed to a look-alike."""
        issued = (
            each for each in PLACEHOLDER.finditer(text) if each["id"][10:] == self._check(each["id"][:10])
        )
        return next((each[0] for each in issued), None)

    def _check(self, stem: str) -> str:
        return keys.digest("placeholder check", f"{self.agent_id} {stem}")[:4]

    def add(self, kind: Hidden, value: Any, *, is_doubtful: bool = False) -> str:
        placeholder = _doubt(self.name(kind, value)) if is_doubtful else self.name(kind, value)
        self.values[placeholder] = value
        if len(self.values) > MAX_VALUES:
            raise TooManyHidden(
                f"This call holds over {MAX_VALUES:,} secrets and sensitive values. Split it into smaller calls."
            )
        return placeholder

    def hide_secrets_in_call(self, value: Any, command: str | None) -> Any:
        """Any text in it may run, and only `command` is known to be read by a shell."""
        with self._reading_call(command):
            return self.hide_secrets_in(value)

    @contextmanager
    def _reading_call(self, command: str | None) -> Iterator[None]:
        self._in_call, self._command = True, command
        try:
            yield
        finally:
            self._in_call = False

    def hide_secrets(self, text: str, name: str = "") -> str:
        return apply_swaps(text, self._find_secrets(text, name))

    def hide_secrets_in(self, value: Any, name: str = "") -> Any:
        """In every string and key of a JSON value."""
        if isinstance(value, str):
            return self.hide_secrets(value, name)
        if isinstance(value, Mapping):
            # Headers and variables are often written as {"name": …, "value": …}.
            label = value.get("name", value.get("key"))
            labels = {"value": label} if isinstance(label, str) else {}
            return {
                self.hide_secrets(key): self.hide_secrets_in(each, labels.get(key) or key)
                for key, each in value.items()
            }
        if not isinstance(value, list):
            return value
        members = [self.hide_secrets_in(each, name) for each in value]
        is_vector = 1 < len(members) <= MAX_WORDS and all(isinstance(each, str) for each in members)
        return self._hide_across(members) if is_vector else members

    def _hide_across(self, words: list[str]) -> list[str]:
        """In an argument vector, an option and its value are separate words."""
        swaps, hidden, start = list(self._find_secrets(" ".join(words), "")), [], 0
        for word in words:
            inside = (each for each in swaps if start <= each.start and each.end <= start + len(word))
            hidden.append(apply_swaps(word, (Swap(a - start, b - start, text) for a, b, text in inside)))
            start += len(word) + 1
        return hidden

    def _find_secrets(self, text: str, name: str) -> Iterator[Swap]:
        # To the shapes, the inside of a placeholder or of its look-alike is a labelled value.
        placeholders = {each.end() for each in _LABEL.finditer(text)} if OPENING in text else ()
        may_be_code = self._in_call and text != self._command
        found = find_secrets(text, name, may_be_code=may_be_code, acted_on=self.readable)
        for start, end, is_token, is_doubtful in found:
            if start not in placeholders and (is_token or text[start:end] not in self.readable):
                placeholder = self.add(
                    Hidden.SECRET, text[start:end], is_doubtful=is_doubtful and self._in_call
                )
                if is_token or (not is_doubtful and _ONLY_A_PASSWORD.fullmatch(text, start, end)):
                    self._tokens.add(placeholder)
                yield Swap(start, end, placeholder)

    def hide_at(self, value: Any, path: Sequence[str]) -> Any:
        """Every leaf at or under this path is sensitive. A list on the way stands for each of its members."""
        if isinstance(value, list):
            return [self.hide_at(each, path) for each in value]
        if isinstance(value, dict):
            return {
                name: self.hide_at(each, path[1:]) if not path or name == path[0] else each
                for name, each in value.items()
            }
        if path or value in (None, "") or (isinstance(value, str) and PLACEHOLDER.fullmatch(value)):
            return value
        return self.add(Hidden.SENSITIVE, value)

    def hide_recurring(self, text: str, *, in_call: bool = False) -> str:
        """Reversibly. In the call itself, what could be a name does not recur: `password=prod` must not hide `prod`."""
        for kind in Hidden:
            found = self._index(kind, tokens_only=in_call and kind is Hidden.SECRET).find(text)
            text = apply_swaps(
                text, (Swap(start, end, self.add(kind, text[start:end])) for start, end, _ in found)
            )
        return text

    def hide_quoted(self, text: str, kinds: Iterable[Hidden] = Hidden) -> str:
        """For text that Sayso made from the call, which may have cut a value or changed its case."""
        for kind in kinds:
            index = self._index(kind)
            text = apply_swaps(text, index.find(text))
            text = apply_swaps(text, index.find_fragments(text))
            if kind is Hidden.SECRET:
                with self._reading_call(None):
                    text = self.hide_secrets(text)
        return text

    def hide_forgotten(self, text: str, placeholders: Collection[str]) -> str:
        """Words whose placeholders are among these, so that a secret is known even after it was deleted."""
        for pattern in _WORDS if placeholders else ():
            words = (
                (each.start(), word)
                for each in pattern.finditer(text)
                for word in {each[0], each[0].rstrip(".")}
            )
            swaps = [Swap(at, at + len(word), self.name(Hidden.SECRET, word)) for at, word in words]
            known = (each for each in swaps if each.text in placeholders or _doubt(each.text) in placeholders)
            text = apply_swaps(text, known)
        return text

    def restore(self, value: Any) -> Any:
        """The exact value. A placeholder that is not known here stays."""
        return map_strings(value, lambda text: self._restore_text(text, exact=True))

    def fill_in(self, value: Any) -> Any:
        """As `restore`, but look-alikes stay marked, for a reader who will still see real placeholders."""
        return map_strings(value, lambda text: self._restore_text(text, exact=False))

    def _restore_text(self, text: str, *, exact: bool) -> Any:
        if OPENING not in text:
            return text
        if not isinstance(whole := self.values.get(text, ""), str):
            return whole
        return unescape(self.fill_text(text)) if exact else self.fill_text(text)

    def fill_text(self, text: str) -> str:
        return apply_swaps(text, self.list_fillings(text))

    def list_fillings(self, text: str) -> Iterator[Swap]:
        for each in PLACEHOLDER.finditer(text):
            if each[0] in self.values:
                value = _as_text(self.values[each[0]])
                # A sensitive value may have a secret in it.
                is_outer = each["kind"] == Hidden.SENSITIVE
                yield Swap(*each.span(), apply_swaps(value, self.list_fillings(value)) if is_outer else value)

    def _index(self, kind: Hidden, *, tokens_only: bool = False) -> "_Index":
        key = (kind, tokens_only)
        if key not in self._indexes:
            values = self.of_kind(kind)
            names = (self._tokens if tokens_only else values.keys() - self.left_readable) & values.keys()
            chosen = {name: _as_text(values[name]) for name in sorted(names)}
            self._indexes[key] = (_SpacedIndex if kind is Hidden.SENSITIVE else _Index)(chosen)
        return self._indexes[key]

    def find_recurring(self, text: str) -> set[str]:
        return {each.text for each in self._index(Hidden.SECRET).find(text)}

    def holds_sensitive(self, text: str) -> bool:
        return any(self._index(Hidden.SENSITIVE).find(text))

    def reindex(self) -> None:
        """Look for the values added so far from now on. It takes time in proportion to them all."""
        self._indexes.clear()


class _Index:
    """Finds many values in one pass, whatever their case."""

    def __init__(self, values: Mapping[str, str]) -> None:
        # If one value has two placeholders, that which a reviewer sees through stands for it.
        values = dict(sorted(values.items(), key=lambda each: not each[0].startswith(DOUBTFUL)))
        self._exact = {value: name for name, value in reversed(values.items())}
        self._names: dict[str, str] = {}
        for name, value in values.items():
            parts = _list_spellings(value) if name.startswith(OPENING + Hidden.SECRET) else []
            for each in (value, *parts):
                if len(each) >= MIN_RECURRING:
                    self._names.setdefault(_fold(each), name)
        self._long = [each for each in self._names if len(each) > MAX_INDEXED][:MAX_LONG]
        self._pattern = None
        if short := [each for each in self._names if len(each) <= MAX_INDEXED]:
            options = re2.Options()
            options.longest_match, options.max_mem, options.log_errors = True, 256 << 20, False
            literals = "|".join(map(re2.escape, sorted(short)))
            self._pattern = re2.compile(f"⟦[a-z?:]+[0-9a-f]{{14}}⟧|{literals}", options)
            re2.purge()  # Its cache would keep the values in memory.
        self._by_head: dict[str, list[str]] = defaultdict(list)
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        for each in self._names:
            self._by_head[each[:FRAGMENT]].append(each)
            self._by_tail[each[-FRAGMENT:]].append(each)

    def find(self, text: str) -> Iterator[Swap]:
        if not self._names:
            return
        folded = _fold(text)
        spans = [each.span() for each in self._pattern.finditer(folded)] if self._pattern else []
        for value in self._long:
            start = folded.find(value)
            while start >= 0:
                spans.append((start, start + len(value)))
                start = folded.find(value, start + len(value))
        for start, end in spans:
            in_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
            if (name := self._names.get(folded[start:end])) and (
                end - start >= MIN_INSIDE_A_WORD or not in_word
            ):
                yield Swap(start, end, self._exact.get(text[start:end], name))

    def find_fragments(self, text: str) -> Iterator[Swap]:
        if not self._names or "…" not in text:
            return
        folded = _fold(text)
        for cut, _ in zip(_CUT.finditer(text), range(MAX_CUTS), strict=False):
            left, right = cut.span()
            for start in range(max(0, left - MAX_INDEXED), left - FRAGMENT + 1):
                for value in self._by_head.get(folded[start : start + FRAGMENT], ()):
                    if value.startswith(folded[start:left]):
                        yield Swap(start, left, self._names[value])
                        break
            for end in range(right + FRAGMENT, min(len(text), right + MAX_INDEXED) + 1):
                for value in self._by_tail.get(folded[end - FRAGMENT : end], ()):
                    if value.endswith(folded[right:end]):
                        yield Swap(right, end, self._names[value])
                        break


class _SpacedIndex(_Index):
    """Also finds a long number, such as an account's or a telephone's, however its digits are grouped."""

    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__(values)
        joined = {name: _SPACING.sub("", value) for name, value in values.items()}
        self._numbers = _Index(
            {name: each.lstrip("+") for name, each in joined.items() if _NUMBER.fullmatch(each)}
        )

    def find(self, text: str) -> Iterator[Swap]:
        yield from super().find(text)
        if found := list(self._numbers.find(_SPACING.sub("", text))):
            places = [place for place, each in enumerate(text) if not _SPACING.match(each)]
            yield from (Swap(places[start], places[end - 1] + 1, name) for start, end, name in found)


def apply_swaps(text: str, swaps: Iterable[Swap]) -> str:
    """Of two that overlap, the earlier and then the longer wins."""
    pieces, position = [], 0
    for start, end, replacement in sorted(swaps, key=lambda each: (each.start, -each.end)):
        if start >= position:
            pieces += [text[position:start], replacement]
            position = end
    return "".join([*pieces, text[position:]])


def shift(offset: int, swaps: Iterable[Swap]) -> int:
    """Where this place in a text is once the swaps are made."""
    return offset + sum(len(text) - (end - start) for start, end, text in swaps if end <= offset)


def invert(original: str, swaps: Iterable[Swap]) -> list[Swap]:
    """The swaps that lead back to `original`."""
    inverted, growth = [], 0
    for start, end, text in sorted(swaps):
        inverted.append(Swap(start + growth, start + growth + len(text), original[start:end]))
        growth += len(text) - (end - start)
    return inverted


def map_strings(value: Any, change: Callable[[str], Any], *, shortest_key: int = 0) -> Any:
    """A JSON value with each string and key changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {
            _as_text(change(key)) if len(key) >= shortest_key else key: map_strings(
                each, change, shortest_key=shortest_key
            )
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [map_strings(each, change, shortest_key=shortest_key) for each in value]
    return value


def list_placeholders(*values: Any) -> set[str]:
    return {each[0] for each in PLACEHOLDER.finditer(jsontext.dumps(values))}


def _list_spellings(secret: str) -> list[str]:
    """Rating may unquote it and quote it again, or quote one part of a key that it takes for a path."""
    literal = _QUOTING.sub(r"\1\2\3", secret)
    inner = [literal, *(literal.replace("'", quote) for quote in (r"'\''", _QUOTED_QUOTE))]
    requoted = (each.replace("'", _QUOTED_QUOTE) for each in inner)
    return [*inner, *requoted, *re.findall(r"[A-Za-z0-9+]{12,}", secret)]


def _doubt(placeholder: str) -> str:
    return DOUBTFUL + placeholder.partition(":")[2]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)


def _fold(text: str) -> str:
    """Of the same length, so that offsets hold."""
    text = without_surrogates(text)
    return folded if len(folded := text.lower()) == len(text) else "".join(each.lower()[0] for each in text)
