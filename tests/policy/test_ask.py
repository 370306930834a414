"""`handling: ask`, as far as the policy decides it."""

import pytest

from policy import Approver, Handling, PolicyError, load_policy, ready_policies
from risk import Call

TIER = "tiers: {medium: {handling: ask}}\n"
NOTES = "rules: [{match: {target: '*/notes.txt'}, handling: ask}]"


def judge(text, command, **call):
    return load_policy(text).judge(Call("Bash", {"command": command}, {"cwd": "/srv/app"}, **call))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("tiers: {high: {handling: ask}}", "high risk"),
        ("tiers: {forbidden: {handling: ask}}", "always denied"),
        ("rules: [{match: {risk: [medium, high]}, handling: ask}]", "high risk"),
        ("rules: [{match: {tool: x}, risk: high, handling: ask}]", "high risk"),
        ("tiers: {medium: {handling: ask, confirm: true}}", "`confirm`"),
        ("rules: [{match: {}, handling: ask, approvals: 2}]", "`approvals`"),
        ("rules: [{match: {}, handling: ask, independent: true}]", "`independent`"),
        ("rules: [{match: {}, handling: ask, browser_only: true}]", "`browser_only`"),
        ("rules: [{match: {}, handling: ask, role: supervisor}]", "`role`"),
        ("rules: [{match: {}, handling: ask, approvers: [{team: a}]}]", "`approvers`"),
    ],
)
def test_it_is_refused_where_a_prompt_cannot_do_what_is_written(text, named):
    with pytest.raises(PolicyError, match=named):
        load_policy(text)


@pytest.mark.parametrize(
    ("text", "command", "handling"),
    [
        (TIER, "ls && rm notes.txt", "ask"),
        (TIER, "ls", "allow"),
        (TIER, "rm notes.txt && rm -rf data", "review"),
        (TIER + "rules: [{match: {command: rm -rf *}, handling: allow}]", "rm a && rm -rf data", "review"),
        (TIER + "rules: [{match: {command: git push*}, handling: review}]", "rm a && git push", "review"),
        (TIER + "rules: [{match: {command: git push*}, team: ops}]", "git push", "review"),
        (TIER + "rules: [{match: {command: git push*}, timeout: 1m}]", "git push", "ask"),
        (TIER + "rules: [{match: {}, require_reason: true}]", "git push", "deny"),
        (TIER + "rules: [{match: {}, when: 'arguments.x > 1', handling: ask}]", "git push", "review"),
        ("tiers: {medium: {approvals: 2}}\n" + NOTES, "rm notes.txt", "review"),
        (NOTES, "rm notes.txt", "ask"),
        (NOTES, "cat notes.txt other.txt", "ask"),
        (NOTES, "rm notes.txt other.txt", "review"),
        ("rules: [{match: {command: npx playwright test*}, handling: ask}]", "npx playwright test", "ask"),
    ],
)
def test_anything_stricter_wins(text, command, handling):
    assert judge(text, command).written_handling == handling


def test_a_high_step_keeps_its_tier_under_a_rule_that_asks():
    for command, environment in (("rm -rf data", "default"), ("rm notes.txt", "production")):
        verdict = judge("rules: [{match: {}, handling: ask}]", command, environment=environment)
        needs = verdict.requirements
        assert (verdict.written_handling, needs.role, needs.confirm) == ("review", Approver.SUPERVISOR, True)


def test_coding_asks_about_medium_calls_and_that_is_an_interruption():
    coding = next(each.text for each in ready_policies() if each.name == "coding")
    for command in ("git push", "cat .env", "echo x > .mcp.json"):
        verdict = judge(coding, command)
        assert (verdict.asks, verdict.handling) == (True, Handling.REVIEW)
