"""Masks secrets in text that leaves Sayso, or that nobody decides by. It errs the other way from `secret_shapes`.

A finding may quote a secret without the words that gave it away, or only its first half. So secrets are first
collected from the whole call, and then looked for in the text.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from core.placeholders import PLACEHOLDER
from core.secret_shapes import LABELS, find_secrets, list_labelled_shapes
from core.tokens import ISSUED_TOKEN, PLAIN_PART, find_base64, looks_random

MASK = "•••"
CUT = "…"
MIN_LENGTH = 4
MIN_FRAGMENT = 3
MAX_FRAGMENT = 200

_WORDS = rf"{LABELS}|(?<=[_?&/-])key"
_SECRET_NAME = re.compile(rf"(?:{_WORDS})s?(?:[_/-]?(?:value|id|hash))?$|^(?:pin|otp)$", re.IGNORECASE)
# A quoted value may have lost its closing quote to a cut.
_VALUE = r"""(?:'(?P<single>[^']+)|\\?"(?P<double>[^"]+)|(?P<bare>[^\s'"&;]+))"""
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        *list_labelled_shapes(_WORDS, rf"(?!(?<=\s)-){_VALUE}"),
        r"(?i)\b(?:password|secret|identified (?:with \w{1,40} )?by)\s{1,8}e?['\"](?P<value>[^'\"]+)",
        r"(?i)\b(?:pass(?:word|phrase|code)|secret|token|key) is ['\"`]?(?=\S{0,99}\d)(?P<value>[^\s'\"`]{4,})",
        r"(?i)\bbearer (?P<value>[\w.~+/=-]{8,})",
        # Digits and then a slash are a port and a path.
        r"://[^\s:/]{0,200}:(?!\d{1,5}/)(?P<value>[^\s@]{1,200}(?:@[^\s/@]{1,200}){0,5})@",
        r"://[^\s:/]{0,200}:(?!\d{1,5}/)(?P<value>[^\s@]{1,200})…",
        r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?P<value>.+?)(?:-----END|\Z)",
        ISSUED_TOKEN,
    )
]
_LONG_WORD = re.compile(r"[A-Za-z0-9+]{16,}")

Spans = list[tuple[int, int]]


class Masker:
    """Masks what looks like a secret, and whatever was one in the values that it was made with."""

    def __init__(self, *values: object) -> None:
        self._find_by_shape = cache(
            _find_by_shape
        )  # What is masked is often what secrets were collected from.
        found = set(_collect(values, self._find_by_shape))
        found |= {secret.rstrip(".,:!?)`") for secret in found}  # In a sentence, these may not be part of it.
        # A finding that takes a key for a path may quote one part of it.
        parts = {part for secret in found for part in secret.split("/") if not PLAIN_PART.fullmatch(part)}
        self._secrets = {secret.lower() for secret in found | parts if len(secret) >= MIN_LENGTH}

    @property
    def knows_secrets(self) -> bool:
        return bool(self._secrets)

    def __call__(self, text: str) -> str:
        spans = [*self._find_by_shape(text), *(self._find_known(text) if self._secrets else ())]
        if not spans:
            return text
        hidden = [False] * len(text)
        for start, end in spans:
            hidden[start:end] = [True] * (end - start)
        return "".join(
            character if not hidden[i] else "" if i and hidden[i - 1] else MASK
            for i, character in enumerate(text)
        )

    def _find_known(self, text: str) -> Iterator[tuple[int, int]]:
        # Findings change the case of hosts and SQL. Taking one character for each keeps the offsets.
        text = "".join(character.lower()[0] for character in text)
        cuts = [match.start() for match in re.finditer(CUT, text)]
        for secret in self._secrets:
            if secret in text:
                yield from (match.span() for match in re.finditer(re.escape(secret), text))
            if secret[:MIN_FRAGMENT] in text or secret[-MIN_FRAGMENT:] in text:
                for cut in cuts:
                    yield from _find_fragments(secret, text, cut)


def _find_fragments(secret: str, text: str, cut: int) -> Iterator[tuple[int, int]]:
    for length in range(MIN_FRAGMENT, min(len(secret), MAX_FRAGMENT)):
        if text.endswith(secret[:length], 0, cut):
            yield cut - length, cut
        if text.startswith(secret[-length:], cut + 1):
            yield cut + 1, cut + 1 + length


def _collect(values: object, find_by_shape: Callable[[str], Spans]) -> Iterator[str]:
    unread = [(values, False)]
    while unread:
        value, is_secret = unread.pop()
        if isinstance(value, Mapping):
            for name, inner in value.items():
                unread.append((inner, is_secret or bool(_SECRET_NAME.search(name[-60:]))))
        elif isinstance(value, list | tuple):
            unread.extend((inner, is_secret) for inner in value)
            # In an argument vector, an option and its value are separate words.
            unread.append((" ".join(word for word in value if isinstance(word, str)), False))
        elif value is not None and not isinstance(value, bool):
            text = str(value)
            yield from (text[start:end] for start, end in find_by_shape(text))
            if is_secret:
                yield text


def _find_by_shape(text: str) -> Spans:
    return [
        *(match.span() for match in PLACEHOLDER.finditer(text)),
        *((start, end) for start, end, *_ in find_secrets(text)),
        *(match.span(match.lastgroup or 0) for shape in _SHAPES for match in shape.finditer(text)),
        *(match.span() for match in _LONG_WORD.finditer(text) if looks_random(match[0])),
        *find_base64(text, fewest_parts=2),
    ]
