from itertools import groupby

from approvals.views.highlight import DiffLine, show_diff

CONTEXT_LINES = 3


def show_changes(before: str, after: str) -> list[list[DiffLine]]:
    """Each run of changed lines, with a few unchanged ones around it."""
    lines = show_diff(before.removesuffix("\n"), after.removesuffix("\n"))
    changed = [place for place, line in enumerate(lines) if line.kind != "same"]
    near = {place + offset for place in changed for offset in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    runs = groupby(enumerate(lines), key=lambda numbered: numbered[0] in near)
    return [[line for _, line in run] for shown, run in runs if shown]
