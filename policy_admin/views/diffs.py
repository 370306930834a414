from itertools import groupby

from approvals.views.diffs import DiffLine, show_diff


def show_changes(before: str, after: str) -> list[list[DiffLine]]:
    """Each run of changed lines, with a few unchanged ones around it."""
    lines = show_diff(before.removesuffix("\n"), after.removesuffix("\n"))
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind == "folded")]
    return [run for run in runs if any(line.kind in ("added", "removed") for line in run)]
