import pytest

from policy import builtin_policy
from risk import Call, Risk


def rate(tool, arguments=None, **hints):
    return builtin_policy().judge(Call(tool, arguments or {}, {"annotations": hints})).risk


@pytest.mark.parametrize(
    ("tool", "arguments", "hints", "risk"),
    [
        ("mcp__shop__get_report", {}, {}, Risk.LOW),
        ("mcp__shop__get_report", {}, {"readOnlyHint": True, "destructiveHint": False}, Risk.LOW),
        ("mcp__shop__get_report", {}, {"readOnlyHint": False}, Risk.MEDIUM),
        ("mcp__shop__get_report", {}, {"destructiveHint": True}, Risk.HIGH),
        ("mcp__shop__get_report", {}, {"destructiveHint": True, "readOnlyHint": True}, Risk.HIGH),
        ("mcp__files__read_file", {"path": "a.txt"}, {"destructiveHint": True}, Risk.HIGH),
        ("mcp__files__write_file", {"path": "a.txt"}, {"destructiveHint": True}, Risk.MEDIUM),
        ("mcp__db__query", {"sql": "SELECT 1"}, {"destructiveHint": True}, Risk.MEDIUM),
        ("mcp__shop__delete_order", {}, {"readOnlyHint": True, "destructiveHint": False}, Risk.HIGH),
        ("mcp__shop__delete_backup", {}, {"destructiveHint": True}, Risk.FORBIDDEN),
    ],
)
def test_hints_raise_the_risk_and_never_lower_it(tool, arguments, hints, risk):
    assert rate(tool, arguments, **hints) is risk


@pytest.mark.parametrize("hints", [None, "destructiveHint", [True]])
def test_hints_that_are_no_object_say_nothing(hints):
    assert builtin_policy().judge(Call("get_report", {}, {"annotations": hints})).risk is Risk.LOW


@pytest.mark.parametrize("server", ["postgres", "shop_main_db"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("query", {"query": "VACUUM FULL"}),
        ("query", {"sql": "SELECT 1"}),
        ("read_file", {"path": "/var/lib/sayso/secret.key"}),
        ("run_command", {"command": "rm -r data"}),
        ("list_tables", {}),
        ("delete_backup", {}),
    ],
)
def test_gemini_names_are_rated_as_under_any_other_host(server, name, arguments):
    assert rate(f"mcp_{server}_{name}", arguments) is rate(f"mcp__{server}__{name}", arguments)


def test_a_verb_is_not_taken_for_the_name_of_a_server():
    assert rate("mcp_delete_backup") is Risk.FORBIDDEN
