"""The parser against Bash itself, which only checks the syntax here and runs nothing."""

import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from risk import Risk
from risk.shell.parser import Parser
from risk.shell.syntax import Unparseable
from tests.risk.shell.rating import CASES, codes_of, findings_of, risk_of

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="Bash is not installed")

TOKENS = [
    *(
        "ls",
        "a",
        "x=1",
        " ",
        " ",
        " ",
        "\n",
        ";",
        ";;",
        "&",
        "&&",
        "||",
        "|",
        "(",
        ")",
        "{ ",
        "; }",
        "'",
        '"',
    ),
    *("$(", "${x", "}", "$x", "\\", "#", ">", "<", "2>&1", "<(", "<<<", "<<E\n", "\nE\n", "if ", "; then "),
    *("; fi", "for x in ", "; do ", "; done", "while ", "case x in ", " esac", "$'"),
]


def bash_accepts(text):
    return subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True).returncode == 0


def parses(text):
    try:
        Parser(text).read_all()
    except Unparseable:
        return False
    return True


@needs_bash
def test_bash_accepts_every_case_that_parses():
    assert bash_accepts("\n".join(command for command, _, _ in CASES if parses(command)))


@needs_bash
@seed(7)
@settings(max_examples=500, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.sampled_from(TOKENS), max_size=8).map("".join))
def test_nothing_parses_that_bash_refuses(text):
    assert not parses(text) or bash_accepts(text)


@pytest.mark.parametrize(
    "command",
    [
        "cat <<E\n`rm -rf data`\nE",
        "cat <<E\n  $(rm -rf data)\nE",
        "find data 2>/dev/null -delete",
        "ls\n\\rm -rf data",
        "r\\\nm -rf data",
        "echo ${x#$(rm -rf data)}",
        "echo ${x/a/`rm -rf data`}",
        "echo `ls` `rm -rf data`",
    ],
)
def test_forms_that_tree_sitter_misreads_are_seen(command):
    assert "recursive-delete" in codes_of(command)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ('echo "a', "double quote is not closed"),
        ("echo 'a", "single quote is not closed"),
        ("for a in b; do ls", "`done` is expected"),
        ("ls )", "`)` is out of place"),
        ("ls |", "ends in the middle"),
        ("cat <<E\ntext", "here-document is not closed"),
        ("ls\0", "NUL"),
    ],
)
def test_a_broken_script_is_held_and_the_finding_names_the_cause(command, cause):
    assert [f for f in findings_of(command) if f.code == "unparseable" and cause in f.message]


@pytest.mark.parametrize("broken", ['echo "a; ', "fi; ", "$(" * 100])
def test_breaking_a_script_does_not_hide_what_is_forbidden(broken):
    assert risk_of(broken + "rm -r /var/backups") is Risk.FORBIDDEN


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "$(echo " * 300 + ")" * 300,
        "( " * 300 + "ls" + " )" * 300,
        "echo " + "${x:-" * 300 + "}" * 300,
        "nice " * 300 + "ls",
        "eval " * 300 + "ls",
        "echo " + "{a,b}" * 60,
        "a=xx; " + "a=$a$a; " * 60,
        "for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "ls" + "; done" * 12,
    ],
    ids=lambda command: command[:12],
)
def test_what_is_too_deep_or_wide_to_follow_is_forbidden(command):
    assert risk_of(command) is Risk.FORBIDDEN
    assert "too-large" in codes_of(command)
