import html
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.models import ApprovalRequest
from approvals.views.call import lay_out
from approvals.views.diffs import show_diff
from approvals.views.highlight import show_code, show_text
from core.visible_text import one_line, reveal


def as_read(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.text(st.sampled_from("ab <>&\"'`$(){}\\#;-\n\r\0\u202e\u200b\ufeffé😀"), max_size=40),
    st.sampled_from(["shell", "sql", "graphql", "json"]),
    st.lists(st.tuples(st.integers(-5, 50), st.integers(-5, 50), st.just("high")), max_size=3),
)
def test_colouring_and_marking_keep_every_character(text, language, marks):
    assert as_read(show_code(text, language, marks)) == reveal(text)


@pytest.mark.parametrize(
    "character", "\0\r\x1b\x7f\x85\xa0\xad\u200b\u200d\u202e\u2066\u2028\u3164\ufe0f\ufeff\U000e0041"
)
def test_a_hidden_character_is_drawn_as_an_escape(character):
    shown = show_text(f"a{character}b")
    assert shown.isascii()
    assert re.fullmatch(r'a<span class="hidden-character">\\\w+</span>b', shown)


def test_other_scripts_are_left_alone():
    text = "naïve Ελληνικά 日本語 العربية हिन्दी"
    assert show_text(text) == text


def test_padding_cannot_push_a_tail_out_of_sight():
    assert as_read(show_text("ls" + "\n" * 300 + "rm x")) == "ls\n299 blank lines\nrm x"
    assert as_read(show_text("ls;" + " " * 5000 + "rm x")) == "ls;5000 spacesrm x"
    assert as_read(show_text("ls" + "\u200b" * 900 + ";")) == "ls\\u200b \u00d7 900;"
    diff = show_diff("", "ls" + "\n" * 300 + "rm x")
    assert [as_read(line.html) for line in diff] == ["ls", "299 blank lines", "rm x"]
    assert one_line("echo " + "a" * 5000 + " && rm -rf data", 80).endswith("&& rm -rf data")
    assert reveal("a" + "\u0301" * 50).count("\\u0301") == 46


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_path": "one", "old_string": "two", "new_string": "three", "replace_all": "four"},
        {"path": "one", "edits": [{"oldText": "two", "newText": "three", "note": "four"}]},
        {
            "path": "one",
            "edits": [{"oldText": "two", "newText": "three"}, {"oldText": "four", "newText": "four"}],
        },
        {"path": "one", "content": "two", "file_text": "three", "old_string": "four"},
        {"path": "one", "content": ["two"], "old_string": "three", "new_string": {"four": 4}},
    ],
)
def test_laying_a_call_out_drops_no_argument(arguments):
    layout = lay_out(ApprovalRequest(arguments=arguments))
    shown = str([value.html for value in layout.values] + [block.diff for block in layout.blocks])
    assert all(word in shown for word in ("one", "two", "three", "four"))


def test_a_string_cannot_pass_for_another_type():
    layout = lay_out(ApprovalRequest(arguments={"a": "10", "b": 10, "c": "null", "d": "", "e": "ten"}))
    assert [as_read(value.html) for value in layout.values] == ['"10"', "10", '"null"', '""', "ten"]


@pytest.mark.parametrize("value", ["prod\n", "\tprod", "prod ", "\n", "\n\n"])
def test_space_at_the_ends_of_a_string_is_shown_by_quotes(value):
    [shown] = lay_out(ApprovalRequest(arguments={"a": value})).values
    assert as_read(shown.html) == json.dumps(value)
