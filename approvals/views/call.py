"""Lays a call out for reading. Every argument appears once, whole; only its form varies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from approvals.assessments import Assessment
from approvals.models import ApprovalRequest
from approvals.views.diffs import DiffLine, show_diff
from approvals.views.highlight import show_code, show_name
from approvals.views.scripts import Script, show_scripts
from approvals.views.values import (
    Value,
    choose_json_writer,
    is_drawable,
    is_nested,
    is_prose,
    show_values,
    write_outline,
)
from core import jsontext
from core.counts import as_measured
from risk.sql.counts import COUNTED, label_targets

# What the usual file tools call the two sides of a replacement.
_REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))
_PATHS = ("file_path", "path")
_CONTENTS = ("content", "file_text")
MAX_PLAIN_LINES = 15
# Past this, what would be a diff each is shown as one.
MAX_DIFFS = 25
MAX_REPEATED_LENGTH = 20_000


@dataclass
class Block:
    """Code or a diff, which gets the full width."""

    label: str
    code: SafeString | None = None
    diff: list[DiffLine] = field(default_factory=list)
    line_count: int = 0
    """Given when there are so many that the end may be out of view."""


@dataclass
class Layout:
    blocks: list[Block]
    values: list[Value]
    scripts: list[Script]
    targets: list[SafeString]
    names: dict[str, SafeString]
    """What the agent chose of the headline's words."""
    exact: SafeString | None
    """The arguments as JSON, where a title or a table has reworded them."""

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
    targets = list(approval.assessment.targets)
    if any(finding["code"] == COUNTED for finding in approval.findings):
        targets = label_targets(targets, as_measured(approval.facts))
    shown = [show_name(target) for target in targets]
    return Layout(
        blocks, show_values(rest), show_scripts(approval), shown, names, _show_exact(approval, rest)
    )


def _show_exact(approval: ApprovalRequest, values: Mapping[str, Any]) -> SafeString | None:
    is_reworded = approval.card.title or any(map(is_nested, values.values()))
    if not is_reworded or len(jsontext.dumps(approval.arguments)) > MAX_REPEATED_LENGTH:
        return None
    return show_code(choose_json_writer(approval.arguments)(approval.arguments), "json")


def show_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Block]:
    """A diff of each argument that differs."""
    changed = [
        name
        for name in {**before, **after}
        if name not in before or name not in after or not jsontext.same(before[name], after[name])
    ]
    write = write_outline if is_drawable(before, after) else choose_json_writer(before, after)
    if len(changed) > MAX_DIFFS:
        return [_compare(_("Arguments"), write(before), write(after))]
    blocks = []
    for name in changed:
        as_text = all(is_prose(side[name]) for side in (before, after) if name in side)
        old, new = (
            "" if name not in side else side[name] if as_text else write(side[name])
            for side in (before, after)
        )
        blocks.append(_compare(name, old, new))
    return blocks


def _compare(label: str, old: str, new: str) -> Block:
    return Block(label, diff=show_diff(old, new), line_count=_count_lines(new))


def _count_lines(text: str) -> int:
    lines = text.count("\n") + 1
    return lines if lines > MAX_PLAIN_LINES else 0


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
