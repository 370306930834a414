"""What the model is told about an edit of a long or nested value."""

import pytest

from approvals.changes import describe_changes

LINES = [f"    setting_{number} = {number}" for number in range(1, 61)]
ROWS = [{"id": number, "note": "x" * 20} for number in range(50)]
WORDS = " ".join(f"word{number}" for number in range(2000))


def text(lines):
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            text(LINES),
            text([*LINES[:30], "    debug = False", *LINES[31:]]),
            ['line 31 of `v` changed from "    setting_31 = 31" to "    debug = False"'],
        ),
        (
            text(LINES),
            text([*LINES[:30], "  setting_31 = 31", *LINES[31:]]),
            ['line 31 of `v` changed from "    setting_31 = 31" to "  setting_31 = 31"'],
        ),
        (
            text(LINES),
            text([*LINES[:5], "a", "b", *LINES[5:40], *LINES[41:]]),
            ['lines 6 to 7 of `v` added as "a\\nb"', 'line 41 of `v`, "    setting_41 = 41", removed'],
        ),
        (
            {"rows": ROWS},
            {"rows": [*ROWS[:25], {"id": 25, "note": "x" * 20 + "y" * 200}, *ROWS[26:]], "dry": True},
            [
                f'line 1 of `v.rows[25].note` changed from "{"x" * 20}" to "{"x" * 20}{"y" * 200}"',
                "`v.dry` was added as true",
            ],
        ),
        (list(range(500)), [*range(250), *range(251, 500)], ["`v[250]`, 250, was removed"]),
        ("a  b", "a b", ['`v` changed from "a  b" to "a b"']),
    ],
    ids=["line", "indentation", "added-and-removed", "nested", "list", "short"],
)
def test_only_what_changed_is_told(old, new, told):
    assert describe_changes({"v": old}, {"v": new}) == told


def test_changes_far_apart_in_one_long_line_are_each_told():
    edited = (
        WORDS.replace("word100 ", "first ").replace("word1000 ", "second ").replace("word1900 ", "third ")
    )
    told = describe_changes({"v": WORDS}, {"v": edited})
    assert len(told) == 3
    assert 'from "word997 word998 word999 word1000 word1001' in told[1]
    assert 'to "word997 word998 word999 second word1001' in told[1]
