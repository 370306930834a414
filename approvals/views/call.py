"""Lays a call out for reading. Every argument appears once, whole; only its form varies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from approvals.assessments import Assessment
from approvals.models import ApprovalRequest
from approvals.views.diffs import DiffLine, show_diff
from approvals.views.highlight import MAX_COLOURED, show_code, show_name, show_text
from approvals.views.scripts import Script, show_scripts
from core import jsontext
from core.counts import as_measured
from risk.sql.counts import COUNTED, list_reached

# What the usual file tools call the two sides of a replacement.
_REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))
_PATHS = ("file_path", "path")
_CONTENTS = ("content", "file_text")
MAX_PLAIN_LINES = 15
# Past these, what would be a row or a diff each is shown as one piece of JSON.
MAX_VALUES = 100
MAX_DIFFS = 25
# Indenting can make JSON sixty times longer.
MAX_INDENTED_PARTS = 20_000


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
    scripts: list[Script]
    targets: list[SafeString]
    names: dict[str, SafeString]
    """What the agent chose of the headline's words."""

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
    names = {name: show_name(getattr(approval, name)) for name in ("tool", "environment", "on_behalf_of")}
    targets = [show_name(target) for target in approval.assessment.targets]
    if any(finding["code"] == COUNTED for finding in approval.findings):
        targets += map(show_name, list_reached(as_measured(approval.facts))[:MAX_VALUES])
    return Layout(blocks, show_values(rest), show_scripts(approval), targets, names)


def show_values(values: Mapping[str, Any]) -> list[Value]:
    if len(values) > MAX_VALUES:
        values = {_("All %(count)d values") % {"count": len(values)}: values}
    data = {name: value for name, value in values.items() if not _is_prose(value)}
    write = choose_json_writer(data)
    texts = {name: write(value) for name, value in data.items()}
    language = "json" if sum(map(len, texts.values())) <= MAX_COLOURED else ""
    return [
        Value(name, show_code(texts[name], language), False)
        if name in texts
        else Value(name, show_text(value), True)
        for name, value in values.items()
    ]


def show_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Block]:
    """A diff of each argument that differs."""
    changed = [
        name
        for name in {**before, **after}
        if name not in before or name not in after or not jsontext.same(before[name], after[name])
    ]
    write = choose_json_writer(before, after)
    if len(changed) > MAX_DIFFS:
        return [_compare(_("Arguments"), write(before), write(after))]
    blocks = []
    for name in changed:
        as_text = all(_is_prose(side[name]) for side in (before, after) if name in side)
        old, new = (
            "" if name not in side else side[name] if as_text else write(side[name])
            for side in (before, after)
        )
        blocks.append(_compare(name, old, new))
    return blocks


def choose_json_writer(*objects: Mapping[str, Any]) -> Callable[[Any], str]:
    """Indented, unless these have so many parts that it would swamp the page."""
    nested = [value for each in objects for value in each.values() if isinstance(value, dict | list)]
    parts = sum(map(jsontext.dumps(nested).count, ",[{"))
    return jsontext.pretty if parts <= MAX_INDENTED_PARTS else jsontext.dumps


def _compare(label: str, old: str, new: str) -> Block:
    return Block(label, diff=show_diff(old, new), line_count=_count_lines(new))


def _count_lines(text: str) -> int:
    lines = text.count("\n") + 1
    return lines if lines > MAX_PLAIN_LINES else 0


def _is_prose(value: object) -> bool:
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


def _take_source(rest: dict[str, Any], assessment: Assessment) -> list[Block]:
    if not (source := assessment.source):
        return []
    # Text that was put together from an argument is shown as well as the argument, never instead of it.
    text = rest.pop(source.argument) if source.text is None else source.text
    code = show_code(text, source.language, assessment.marks)
    label = source.argument
    if source.text is not None:
        label = _("%(language)s in %(argument)s") % {"language": source.language, "argument": source.argument}
    return [Block(label, code=code, line_count=_count_lines(text))]


def _take_replacement(rest: dict[str, Any]) -> list[Block]:
    for old, new in _REPLACEMENTS:
        if isinstance(rest.get(old), str) and isinstance(rest.get(new), str) and rest[old] != rest[new]:
            return [_compare(f"{old} → {new}", rest.pop(old), rest.pop(new))]
    return []


def _take_edits(rest: dict[str, Any]) -> list[Block]:
    edits = rest.get("edits")
    if not isinstance(edits, list) or not 0 < len(edits) <= MAX_DIFFS:
        return []
    if not all(isinstance(edit, dict) for edit in edits):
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
    return [_compare(name, "", rest.pop(name)) for name in names]
