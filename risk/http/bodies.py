"""What a request carries, as named fields."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl

Fields = tuple[tuple[str, object], ...]

GRAPHQL_START = re.compile(
    r"(?>(?:[\s,\ufeff]|#[^\n\r]*+)*)(?:(?:query|mutation|subscription|fragment)\b|\{)"
)
FORM_START = re.compile(r"[\w.%\[\]-]+=")


@dataclass(frozen=True, slots=True)
class Body:
    parts: tuple[Fields, ...] = ()
    """One for each member of a batch. A key that is given twice is here twice."""
    opaque: bool = False
    """Some of it could not be read as fields."""


class _Pairs(list[tuple[str, object]]):
    """A JSON object with its duplicate keys kept, since servers differ in which one they take."""


def read_body(body: object) -> Body:
    if isinstance(body, str):
        return _read_text(body)
    if body is None:
        return Body()
    members = body if isinstance(body, list) and not isinstance(body, _Pairs) else [body]
    parts = [
        tuple(member.items() if isinstance(member, Mapping) else member)
        for member in members
        if isinstance(member, Mapping | _Pairs)
    ]
    return Body(tuple(parts), opaque=len(parts) < len(members))


def looks_like_graphql(text: str) -> bool:
    return bool(GRAPHQL_START.match(text)) and "{" in text


def _read_text(text: str) -> Body:
    if not text.strip():
        return Body()
    try:
        value = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_Pairs, parse_int=str, strict=False)
    except (ValueError, RecursionError):
        if FORM_START.match(text):
            return Body((tuple(parse_qsl(text, keep_blank_values=True)),))
        if looks_like_graphql(text) and not text.lstrip("{ \t\r\n").startswith(('"', "'")):
            return Body(((("query", text),),))
        return Body(opaque=True)
    return Body(opaque=True) if isinstance(value, str) else read_body(value)
