import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.views import diffs
from approvals.views.diffs import show_diff


def side(diff, without):
    return "\n".join(html.unescape(re.sub("<[^>]*>", "", line.html)) for line in diff if line.kind != without)


@pytest.mark.parametrize(("length", "end"), [(1200, ""), (1200, "\r"), (30_000, "")])
def test_changes_far_apart_in_a_long_file_are_shown_and_the_rest_is_folded(length, end):
    old = [f"line {number}{end}" if number % 4 else "}" for number in range(length)]
    new = [*old[:10], "first", *old[11:-10], "last", *old[-10:]]
    diff = show_diff("\n".join(old), "\n".join(new))
    assert [line.kind for line in diff if line.kind != "same"] == [
        *("folded", "removed", "added"),
        *("folded", "added", "folded"),
    ]
    assert [line.html for line in diff if line.kind == "added"] == ["first", "last"]
    assert len(diff) == 18
    assert sum(line.line_count for line in diff) == length + 2


def test_one_change_among_identical_lines_is_found():
    diff = show_diff("x\n" * 3000, "x\n" * 1500 + "y\n" + "x\n" * 1499)
    assert [line.html for line in diff if line.kind in ("added", "removed")] == ["x", "y"]


def test_a_file_that_changes_throughout_takes_few_elements():
    old, new = ("\n".join(f"{n}\n{word}{n}" for n in range(5000)) for word in "ab")
    assert len(show_diff(old, new)) == 3


LINES = st.lists(st.sampled_from("abcdefghij<&"), max_size=30).map("\n".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(LINES, LINES, st.sampled_from([0, 20, 10_000]), st.sampled_from([5, 100]))
def test_both_texts_can_be_read_whole_from_any_diff(before, after, pairs, drawn):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffs, "MAX_COMPARED_PAIRS", pairs)
        patch.setattr(diffs, "MAX_DRAWN_LINES", drawn)
        diff = show_diff(before, after)
    assert (side(diff, "added"), side(diff, "removed")) == (before, after)
