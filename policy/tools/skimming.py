"""Cutting a call that is too large to follow down to the pieces that could be forbidden."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from policy.calls import Call
from policy.names import split_words, words_for
from policy.programs import programs

SHORT_TEXT = 1000
LONGEST_PIECE = 24
"""In words. Of a longer piece, only the first few and the telltale ones are kept."""
FIRST_WORDS = 8

_LITERAL = r"(?:'[^'\n$`]*'|[-\d.]++|null|true|false)"
_ROW_OF_DATA = re.compile(rf"\({_LITERAL}(?>(?:, ?{_LITERAL})+)\)", re.IGNORECASE)
_QUOTING = re.compile(r"\\\n|['\"\\]")
_PIECE = re.compile(r"[^;&|()`\n]+")
_CAN_FORBID = re.compile(r"'(permit|delete_backups|self)\b")


def skim(call: Call) -> Call:
    own_folders = {word for path in call.protected_paths for word in split_words(path)[-1:]}
    return replace(call, arguments=_skim(call.arguments, _load_telltales() | own_folders))


def _skim(value: Any, telltales: frozenset[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _skim(each, telltales) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_skim(each, telltales) for each in _thin_out(list(value), telltales)]
    if isinstance(value, str) and len(value) > SHORT_TEXT:
        return ";\n".join(dict.fromkeys(_find_pieces(value, telltales)))
    return value


def _find_pieces(text: str, telltales: frozenset[str]) -> Iterator[str]:
    for piece in dict.fromkeys(_PIECE.findall(_QUOTING.sub("", _ROW_OF_DATA.sub("", text)))):
        if _tells(piece, telltales):
            yield " ".join(_thin_out(piece.split(), telltales))


def _thin_out(items: list[Any], telltales: frozenset[str]) -> list[Any]:
    if len(items) <= LONGEST_PIECE:
        return items
    return [*items[:FIRST_WORDS], *(item for item in items[FIRST_WORDS:] if _tells(str(item), telltales))]


def _tells(text: str, telltales: frozenset[str]) -> bool:
    return not telltales.isdisjoint(split_words(text))


@cache
def _load_telltales() -> frozenset[str]:
    nouns = words_for("backups") | words_for("permissions") | words_for("grants") | words_for("telltales")
    names = [name for name, entry in programs().items() if _CAN_FORBID.search(str(entry))]
    return nouns.union([f"{noun}s" for noun in nouns], [max(split_words(name), key=len) for name in names])
