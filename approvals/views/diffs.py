"""Compares two texts line by line, and draws the changes with the unchanged lines between them folded."""

import difflib
import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, takewhile
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from approvals.views.highlight import MAX_BLANK_LINES, MAX_BOXES, count_blank_lines, show_text
from core.visible_text import split_hidden

CONTEXT_LINES = 3
MIN_FOLDED_LINES = 4
# difflib takes quadratic time, and a browser chokes on a million elements. Past these limits both texts are
# still shown whole, only in larger pieces.
MAX_COMPARED_PAIRS = 1_000_000
MAX_DRAWN_LINES = 2000


class DiffLine(NamedTuple):
    kind: str
    """`same`, `removed`, `added`, or `folded` for many unchanged lines."""
    html: SafeString
    line_count: int = 1


class Run(NamedTuple):
    kind: str
    lines: list[str]


def show_diff(before: str, after: str) -> list[DiffLine]:
    """Every line of both texts. A run of blank ones is drawn as a count."""
    old, new = (text.split("\n") if text else [] for text in (before, after))
    runs = _fold(_compare(old, new))
    drawn = [line for run in runs if run.kind != "folded" for line in run.lines]
    if is_coarse := len(drawn) > MAX_DRAWN_LINES or _has_many_hidden("\n".join(drawn)):
        runs = _fold(_compare_gap(old, new, budget=0))
    shown: list[DiffLine] = []
    for kind, lines in runs:
        if is_coarse or kind == "folded":
            shown.append(DiffLine(kind, show_text("\n".join(lines), MAX_BOXES // len(runs)), len(lines)))
        else:
            shown += _show_lines(kind, lines)
    return shown


def _compare(old: list[str], new: list[str]) -> Iterator[Run]:
    """Long texts are first cut at the lines that anchor them, and only the gaps are compared."""
    anchors = _find_anchors(old, new) if len(old) * len(new) > MAX_COMPARED_PAIRS else []
    old_start = new_start = 0
    for old_end, new_end in [*anchors, (len(old), len(new))]:
        if old_end > old_start or new_end > new_start:
            # Each gap has its share of the work that is allowed.
            budget = MAX_COMPARED_PAIRS * (old_end - old_start) // max(len(old) - len(anchors), 1)
            yield from _compare_gap(old[old_start:old_end], new[new_start:new_end], budget)
        yield Run("same", old[old_end : old_end + 1])
        old_start, new_start = old_end + 1, new_end + 1


def _find_anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that occur once in each text and in the same order, as in patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[tuple[int, int]] = []  # For each length, the sequence's last pair that leaves most room.
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((place, places[line]) for place, line in enumerate(old) if line in places):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    anchors = ends[-1:]
    while anchors and (earlier := previous[anchors[-1]]):
        anchors.append(earlier)
    return anchors[::-1]


def _compare_gap(old: list[str], new: list[str], budget: int) -> Iterator[Run]:
    head = _count_equal(old, new)
    tail = _count_equal(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    yield Run("same", old[:head])
    if len(removed) * len(added) > budget:
        yield from (Run("removed", removed), Run("added", added))
    else:
        for step, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, removed, added
        ).get_opcodes():
            yield Run("same" if step == "equal" else "removed", removed[start:end])
            if step != "equal":
                yield Run("added", added[new_start:new_end])
    yield Run("same", old[len(old) - tail :])


def _count_equal(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))


def _fold(pieces: Iterator[Run]) -> list[Run]:
    by_kind = groupby((piece for piece in pieces if piece.lines), key=lambda piece: piece.kind)
    runs = [Run(kind, list(chain.from_iterable(each.lines for each in alike))) for kind, alike in by_kind]
    folded = []
    for place, (kind, lines) in enumerate(runs):
        start = CONTEXT_LINES if place else 0
        end = len(lines) - (CONTEXT_LINES if place < len(runs) - 1 else 0)
        if kind == "same" and end - start >= MIN_FOLDED_LINES:
            folded += [Run(kind, lines[:start]), Run("folded", lines[start:end]), Run(kind, lines[end:])]
        else:
            folded.append(Run(kind, lines))
    return [run for run in folded if run.lines]


def _has_many_hidden(text: str) -> bool:
    """More than a carriage return at the end of every line would explain."""
    return sum(hidden for _piece, hidden in split_hidden(text)) > MAX_DRAWN_LINES + MAX_BOXES


def _show_lines(kind: str, lines: list[str]) -> Iterator[DiffLine]:
    for is_blank, group in groupby(lines, key=lambda line: not line.strip(" \t")):
        if len(run := list(group)) > MAX_BLANK_LINES and is_blank:
            yield DiffLine(kind, mark_safe(count_blank_lines(len(run))), len(run))
        else:
            yield from (DiffLine(kind, show_text(line)) for line in run)
