"""Lays a call out for reading. Every argument appears once, whole; only its form varies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest
from approvals.pages.highlight import DiffLine, show_code, show_diff, show_text
from audit import jsontext

# What the usual file tools call the two sides of a replacement.
_REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))
_PATHS = ("file_path", "path")
_CONTENTS = ("content", "file_text")
MAX_PLAIN_LINES = 15


@dataclass
class Block:
    """Code or a diff, which gets the full width."""

    label: str
    code: SafeString | None = None
    diff: list[DiffLine] = field(default_factory=list)
    line_count: int = 0
    """Given when there are so many that the end may be out of view."""


@dataclass
class Value:
    name: str
    html: SafeString
    is_text: bool


@dataclass
class Layout:
    blocks: list[Block]
    values: list[Value]

    @property
    def values_first(self) -> bool:
        """A diff means little until one knows the file."""
        return any(block.diff for block in self.blocks)


def lay_out(approval: ApprovalRequest) -> Layout:
    rest = dict(approval.arguments)
    blocks = [
        *_take_source(rest, approval.assessment),
        *_take_replacement(rest),
        *_take_edits(rest),
        *_take_file(rest),
    ]
    return Layout(blocks, show_values(rest))


def show_values(values: Mapping[str, Any]) -> list[Value]:
    return [
        Value(name, show_text(value), True)
        if _is_prose(value)
        else Value(name, show_code(jsontext.pretty(value), "json"), False)
        for name, value in values.items()
    ]


def show_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Block]:
    """A diff of each argument that differs."""
    blocks = []
    for name in {**before, **after}:
        if name not in before or name not in after or not jsontext.same(before[name], after[name]):
            as_text = all(_is_prose(side[name]) for side in (before, after) if name in side)
            old, new = (
                "" if name not in side else side[name] if as_text else jsontext.pretty(side[name])
                for side in (before, after)
            )
            blocks.append(Block(name, diff=show_diff(old, new)))
    return blocks


def _is_prose(value: object) -> bool:
    """A string keeps its quotes if it could be taken for another type, or has space at its ends."""
    if not isinstance(value, str) or not value or value.strip(" ") != value:
        return False
    try:
        jsontext.parse(value)
    except jsontext.InvalidJSON:
        return True
    return False


def _take_source(rest: dict[str, Any], assessment: Mapping[str, Any]) -> list[Block]:
    if not (source := assessment.get("source")):
        return []
    # Text that was put together from an argument is shown as well as the argument, never instead of it.
    text = source["text"] if "text" in source else rest.pop(source["argument"])
    lines = text.count("\n") + 1
    code = show_code(text, source["language"], assessment["marks"])
    label = source["argument"]
    if "text" in source:
        label = _("%(language)s in %(argument)s") % source
    return [Block(label, code=code, line_count=lines if lines > MAX_PLAIN_LINES else 0)]


def _take_replacement(rest: dict[str, Any]) -> list[Block]:
    for old, new in _REPLACEMENTS:
        if isinstance(rest.get(old), str) and isinstance(rest.get(new), str) and rest[old] != rest[new]:
            return [Block(f"{old} → {new}", diff=show_diff(rest.pop(old), rest.pop(new)))]
    return []


def _take_edits(rest: dict[str, Any]) -> list[Block]:
    edits = rest.get("edits")
    if not (isinstance(edits, list) and edits and all(isinstance(edit, dict) for edit in edits)):
        return []
    remainders = [dict(edit) for edit in edits]
    blocks = [block for edit in remainders for block in _take_replacement(edit)]
    if not any(remainders) and len(blocks) == len(edits):
        del rest["edits"]
    return blocks


def _take_file(rest: dict[str, Any]) -> list[Block]:
    names = [name for name in _CONTENTS if isinstance(rest.get(name), str) and rest[name]]
    if not any(name in rest for name in _PATHS):
        return []
    return [Block(name, diff=show_diff("", rest.pop(name))) for name in names]
