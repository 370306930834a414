import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from policy import Approver, Handling, load_policy
from risk import Call, Requester, Risk


def when(condition, settings="handling: allow"):
    return load_policy(
        f"rules: [{{name: r, match: {{tool: act}}, when: {json.dumps(condition)}, {settings}}}]"
    )


@pytest.mark.parametrize(
    "condition", ["arguments.n > 1000", "arguments.n > 1000.0", "double(arguments.n) > 1000"]
)
@pytest.mark.parametrize(
    ("number", "holds"),
    [(1000, False), (1001, True), (Decimal("1000.01"), True), (999.5, False), (2**63, True), (10**400, True)],
    ids=["equal", "int", "decimal", "float", "unsigned", "huge"],
)
def test_numbers_of_any_kind_compare(condition, number, holds):
    verdict = when(condition).judge(Call("act", {"n": number}))
    assert (verdict.rule == "r", verdict.risk) == (holds, Risk.MEDIUM)


def test_a_condition_sees_the_whole_call():
    policy = when(
        "tool == 'act' && agent == 'bot' && environment == 'dev' && run == 'r1' && facts.size < 3"
        " && 'plan' in approved && 'ops' in requester.teams && requester.name.lowerAscii() == 'ana'"
    )
    call = Call(
        "act",
        {},
        {"size": 2},
        "bot",
        "dev",
        "r1",
        approved=("plan",),
        requester=Requester("Ana", (), ("ops",)),
    )
    assert policy.judge(call).handling is Handling.ALLOW
    assert policy.variables == {"tool", "agent", "environment", "run", "facts", "approved", "requester"}


def test_keys_and_strings_are_not_variables():
    assert when("arguments.approved == 'requester'").variables == {"arguments"}


def test_text_after_a_nul_is_seen():
    policy = when("arguments.to.endsWith('@example.com')")
    assert policy.judge(Call("act", {"to": "a@example.com\0@other.test"})).handling is Handling.REVIEW


@pytest.mark.parametrize("arguments", [{}, {"n": "2000"}, {"n": None}, {"n": [1]}])
def test_a_failing_condition_takes_the_stricter_of_both_readings_and_is_high(arguments):
    call = Call("act", arguments)
    verdict = when("arguments.n > 1000", "role: reviewer, team: finance, approvals: 2").judge(call)
    assert (verdict.risk, verdict.findings[0].code) == (Risk.HIGH, "expression-failed")
    needs = verdict.requirements
    assert (needs.role, needs.confirm, needs.teams, needs.approvals) == (
        Approver.SUPERVISOR,
        True,
        ("finance",),
        2,
    )
    assert when("arguments.n > 1000").judge(call).handling is Handling.REVIEW
    assert when("arguments.n > 1000", "handling: deny").judge(call).handling is Handling.DENY


def test_the_finding_names_the_rule_and_the_cause():
    message = when("arguments.n > 1").judge(Call("act")).findings[0].message
    assert message == 'The condition of the rule r could not be checked: there is no key "n".'


def test_a_condition_that_gives_no_boolean_fails():
    assert when("arguments.n").judge(Call("act", {"n": "yes"})).risk is Risk.HIGH


def test_a_failure_is_held_even_if_the_high_tier_allows():
    policy = load_policy(
        "{tiers: {high: {handling: allow}}, rules: [{when: arguments.n > 1, handling: allow}]}"
    )
    assert policy.judge(Call("get_time")).handling is Handling.REVIEW


def test_the_condition_of_a_rule_that_does_not_match_is_left_alone():
    assert when("arguments.n > 1").judge(Call("get_time")).handling is Handling.ALLOW


def test_threads_share_one_policy():
    policy = when("arguments.n % 2 == 0")
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(policy.judge, [Call("act", {"n": n}) for n in range(400)]))
    assert [verdict.rule for verdict in verdicts] == ["r", None] * 200
