"""Turns arguments into form fields and back, on the server, so that what is not edited stays exactly as it was.

A browser rounds long numbers, rewrites line ends and drops NUL. So only plain text is edited as text, and
everything else as JSON in which every hidden character is an escape.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from approvals.views.values import choose_json_writer
from core import jsontext
from core.visible_text import split_hidden

MAX_FIELDS = 40


@dataclass(frozen=True)
class Field:
    id: str
    name: str | None
    """The argument that it edits, or None for all of them at once."""
    original: Any
    text: str
    error: str = ""

    @property
    def is_text(self) -> bool:
        return _is_plain(self.original)

    @property
    def kind(self) -> str:
        if isinstance(self.original, int | Decimal):
            return _type_of(self.original)
        return _("text") if self.is_text else _("%(type)s, as JSON") % {"type": _type_of(self.original)}

    @property
    def rows(self) -> int:
        return min(sum(len(line) // 80 + 1 for line in self.text.split("\n")), 20)

    def read(self) -> Any:
        if self.is_text:
            return self.text
        value = jsontext.parse(self.text, max_depth=settings.MAX_JSON_DEPTH - (1 if self.name is None else 2))
        if self.original is not None and _type_of(value) != _type_of(self.original):
            problem = _("This must stay %(type)s.") % {"type": _type_of(self.original)}
            hint = "" if self.name is None else _("To change its type, edit everything as JSON.")
            raise jsontext.InvalidJSON(f"{problem} {hint}")
        return value


def make_fields(arguments: Mapping[str, Any], *, whole: bool) -> list[Field]:
    write = choose_json_writer(arguments)
    if whole or not 0 < len(arguments) <= MAX_FIELDS:
        return [Field("arguments", None, arguments, _escape_hidden(write(arguments)))]
    return [
        Field(f"value-{index}", name, value, value if _is_plain(value) else _escape_hidden(write(value)))
        for index, (name, value) in enumerate(arguments.items())
    ]


def read_fields(fields: list[Field], posted: Mapping[str, Any]) -> tuple[list[Field], dict[str, Any] | None]:
    """The fields as they were filled in, and the arguments that they make if none has an error."""
    filled: list[Field] = []
    arguments: dict[str, Any] = {}
    for field in fields:
        field = replace(field, text=posted.get(field.id, field.text).replace("\r\n", "\n"))
        try:
            arguments |= field.read() if field.name is None else {field.name: field.read()}
        except jsontext.InvalidJSON as error:
            field = replace(field, error=str(error))
        filled.append(field)
    return filled, None if any(field.error for field in filled) else arguments


def _is_plain(value: object) -> bool:
    return isinstance(value, str) and not any(hidden for _piece, hidden in split_hidden(value))


def _escape_hidden(text: str) -> str:
    return "".join(_as_json_escape(piece) if hidden else piece for piece, hidden in split_hidden(text))


@lru_cache
def _as_json_escape(python_escape: str) -> str:
    character = python_escape.encode().decode("unicode_escape")
    return json.dumps(character)[1:-1]


def _type_of(value: object) -> str:
    match value:
        case bool():
            return _("true or false")
        case int() | Decimal():
            return _("a number")
        case str():
            return _("a string")
        case list():
            return _("a list")
        case dict():
            return _("an object")
    return _("null")
