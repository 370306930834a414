"""A rule that says who must approve gets its approval."""

import pytest

from policy import Handling, PolicyError, load_policy
from risk import Call

DEMANDS = ["approvals: 2", "role: supervisor", "independent: true", "confirm: true", "browser_only: true"]
LOOKUP = Call("get_customer")


def rule(settings):
    return "rules:\n  - name: lookups\n    match: {tool: get_*}\n" + "".join(
        f"    {each}\n" for each in settings
    )


@pytest.mark.parametrize("demand", [*DEMANDS, "team: finance"])
def test_a_rule_with_no_handling_holds_a_low_call(demand):
    verdict = load_policy(rule([demand])).judge(LOOKUP)
    assert (verdict.handling, verdict.rule) == (Handling.REVIEW, "lookups")


@pytest.mark.parametrize("setting", ["timeout: 1h", "confirm: false", "message: Hello."])
def test_other_settings_hold_nothing(setting):
    assert load_policy(rule([setting])).judge(LOOKUP).handling is Handling.ALLOW


def test_it_holds_in_a_tier_that_allows_and_is_still_denied_in_one_that_denies():
    for tier, handling in [("allow", Handling.REVIEW), ("deny", Handling.DENY)]:
        policy = load_policy(f"tiers: {{low: {{handling: {tier}}}}}\n" + rule(["approvals: 2"]))
        assert policy.judge(LOOKUP).handling is handling


@pytest.mark.parametrize("handling", ["allow", "notify"])
@pytest.mark.parametrize("demand", DEMANDS)
def test_a_contradiction_is_refused_and_a_stored_one_holds(handling, demand):
    text = rule([f"handling: {handling}", demand])
    with pytest.raises(PolicyError, match=f"Line 5: The rule lookups .* `{demand.partition(':')[0]}`"):
        load_policy(text)
    assert load_policy(text, check=False).judge(LOOKUP).handling is Handling.REVIEW


def test_a_tier_is_read_in_the_same_way():
    assert load_policy("tiers: {low: {approvals: 2}}").judge(LOOKUP).handling is Handling.REVIEW
    with pytest.raises(PolicyError, match="The tier medium"):
        load_policy("tiers: {medium: {handling: allow, approvals: 2}}")
    copied = load_policy("tiers: {medium: {handling: allow, role: reviewer}}")
    assert copied.judge(Call("send_mail")).handling is Handling.ALLOW


def test_a_paid_tools_rule_may_say_who_approves_a_repeat():
    tools = "tools: {get_*: {purchase: {item: \"'a'\", cost: '1'}}}\n"
    policy = load_policy(tools + rule(["handling: allow", "approvals: 2"]))
    verdict = policy.judge(LOOKUP)
    assert (verdict.handling, policy.hold(verdict).requirements.approvals) == (Handling.ALLOW, 2)


def test_a_stored_policy_opens_although_an_example_no_longer_holds():
    text = rule(["handling: deny", "examples: [{tool: get_customer, handling: allow}]"])
    assert load_policy(text, check=False).judge(LOOKUP).handling is Handling.DENY


def test_no_rule_lets_through_what_was_too_large_to_rate():
    policy = load_policy("rules: [{match: {finding: too-large}, handling: review}]")
    assert policy.judge(Call("Bash", {"command": "ls\n" * 20_000})).handling is Handling.DENY
