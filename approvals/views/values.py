"""Draws named values for someone who does not read JSON: text as text, lists of objects as tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from approvals.views.highlight import show_name, show_text
from core import jsontext

MAX_COLUMNS = 8
MAX_CELL_LENGTH = 80
# Past these, the page would be swamped or have no width left, and values are shown whole as JSON.
MAX_VALUES = 100
MAX_DRAWN_PARTS = 2000
MAX_DRAWN_DEPTH = 6
# Indenting can make JSON sixty times longer.
MAX_INDENTED_PARTS = 20_000


@dataclass
class Value:
    name: str
    html: SafeString


def show_values(values: Mapping[str, Any]) -> list[Value]:
    if len(values) > MAX_VALUES:
        label = _("All %(count)d values") % {"count": len(values)}
        return [Value(label, _draw_json(choose_json_writer({label: values})(values)))]
    if is_drawable(values):
        return [Value(name, _draw(value)) for name, value in values.items()]
    write = choose_json_writer(values)
    return [
        Value(name, _draw_json(write(value)) if is_nested(value) else _draw(value))
        for name, value in values.items()
    ]


def is_drawable(*objects: Mapping[str, Any]) -> bool:
    level = [value for each in objects for value in each.values() if is_nested(value)]
    if _count_parts(objects) > MAX_DRAWN_PARTS:
        return False
    for _level in range(MAX_DRAWN_DEPTH):
        level = [member for value in level for member in _list_members(value) if is_nested(member)]
    return not level


def choose_json_writer(*objects: Mapping[str, Any]) -> Callable[[Any], str]:
    """Indented, unless these have so many parts that it would swamp the page."""
    return jsontext.pretty if _count_parts(objects) <= MAX_INDENTED_PARTS else jsontext.dumps


def write_outline(value: Any) -> str:
    """A line for each member, indented under what holds it, so that two versions can be compared."""
    return "\n".join(_outline(value))


def is_nested(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)


def is_prose(value: object) -> bool:
    """A string keeps its quotes if it could be taken for another type, or has space at its ends."""
    if not isinstance(value, str) or not value:
        return False
    # Several lines of text usually end with a line break. A name that does is not the name it looks like.
    text = value.removesuffix("\n") if value.count("\n") > 1 else value
    if text.strip(" \t\n") != text:
        return False
    try:
        jsontext.parse(value)
    except jsontext.InvalidJSON:
        return True
    return False


def _list_members(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def _count_parts(objects: Iterable[Mapping[str, Any]]) -> int:
    """Stops counting once there are too many for any layout."""
    count, unread = 0, [value for each in objects for value in each.values() if is_nested(value)]
    while unread and count <= MAX_INDENTED_PARTS:
        members = _list_members(value := unread.pop())
        count += len(value)
        unread += filter(is_nested, members)
    return count


def _draw(value: Any) -> SafeString:
    if is_prose(value):
        return format_html('<bdi class="verbatim" dir="ltr">{}</bdi>', show_text(value))
    if not is_nested(value):
        return _draw_json(jsontext.dumps(value))
    if isinstance(value, dict):
        pairs = ((show_name(name), _draw(member)) for name, member in value.items())
        return format_html(
            '<dl class="members">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs)
        )
    if columns := _list_columns(value):
        return _draw_table(value, columns)
    return format_html('<ol class="members">{}</ol>', _wrap_each("<li>{}</li>", map(_draw, value)))


def _draw_json(text: str) -> SafeString:
    return format_html('<bdi class="verbatim mono" dir="ltr">{}</bdi>', show_text(text))


def _list_columns(rows: list[Any]) -> list[str]:
    """Empty unless they are objects with a few short, plain members."""
    if not all(isinstance(row, dict) and row for row in rows):
        return []
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = (cell for row in rows for cell in row.values())
    fit = not any(is_nested(cell) or len(str(cell)) > MAX_CELL_LENGTH for cell in cells)
    return columns if fit and len(columns) <= MAX_COLUMNS else []


def _draw_table(rows: list[dict[str, Any]], columns: list[str]) -> SafeString:
    head = _wrap_each('<th scope="col">{}</th>', map(show_name, columns))
    body = _wrap_each(
        "<tr>{}</tr>",
        (
            _wrap_each("<td>{}</td>", (_draw(row[name]) if name in row else "" for name in columns))
            for row in rows
        ),
    )
    return format_html(
        '<div class="value-table" tabindex="0" role="group" aria-label="{}">'
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        *(_("Table"), head, body),
    )


def _wrap_each(pattern: str, members: Iterable[str]) -> SafeString:
    return format_html_join("", pattern, zip(members))


def _outline(value: Any, indent: str = "") -> Iterator[str]:
    if not is_nested(value):
        yield _write_plainly(value)
        return
    # A list is not numbered, or removing one member would change every later line.
    labels = [f"{_write_name(name)}:" for name in value] if isinstance(value, dict) else ["•"] * len(value)
    for label, member in zip(labels, _list_members(value), strict=True):
        if is_nested(member):
            yield indent + label
            yield from _outline(member, indent + "    ")
        else:
            yield f"{indent}{label} {_write_plainly(member)}"


def _write_name(name: str) -> str:
    return jsontext.dumps(name) if ":" in name or "•" in name else _write_plainly(name)


def _write_plainly(value: Any) -> str:
    return str(value) if is_prose(value) and "\n" not in value else jsontext.dumps(value)
