"""Each agent is judged by its own policy, and a change never lets an older approval past a stricter one."""

import re

import pytest
from click.testing import CliRunner
from django.urls import reverse

from accounts.models import Agent
from approvals.actions.submit import Submission, submit_request
from approvals.models import ApprovalRequest
from audit.models import Entry
from sayso.cli import main
from tests.approvals.checks import LOW, OTHER, row, state, stored_state
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import MEDIUM, Bot, ok, refusal

PLAIN = "version: 1\n"


def with_rule(settings):
    return f"{PLAIN}rules:\n  - {{name: the-rule, match: {{tool: Bash}}, {settings}}}\n"


def command(*words):
    return CliRunner().invoke(main, ["agent", *words], catch_exceptions=False)


@pytest.fixture(params=["new version", "moved"])
def change(request, agent, use_policy):
    """Both ways in which this text can come to judge `agent`."""

    def apply(text):
        if request.param == "new version":
            use_policy(text)
        else:
            use_policy(text, name="other")
            assert command("change", agent.name, "--policy=other").exit_code == 0

    return apply


def test_each_agent_is_judged_by_its_own_policy_and_the_log_says_which(agent, reviewer, use_policy):
    approved = ok(reviewer.approve(agent.ask()))
    use_policy(with_rule("handling: deny"), name="locked")
    use_policy(PLAIN, name="laptops")
    use_policy(with_rule("handling: allow"), name="laptops")
    bots = [agent, Bot("vault", policy="locked"), Bot("laptop", policy="laptops")]

    requests = [bot.ask(OTHER) for bot in bots]

    assert [each["status"] for each in requests] == ["pending", "denied", "approved"]
    logged = [
        Entry.objects.get(type="request.submitted", request=each["id"]).decoded.data for each in requests
    ]
    assert [(data["policy_name"], data["policy"]) for data in logged] == [
        ("default", 0),
        ("locked", 1),
        ("laptops", 2),
    ]
    checks = [{"tool": "Bash", "arguments": MEDIUM, "agent": bot.name} for bot in bots]
    assert [ok(reviewer.post("/policy/check", each))["handling"] for each in checks] == [
        "review",
        "deny",
        "allow",
    ]
    assert ok(agent.redeem(approved))["proceed"] is True
    assert "policy laptops, version 2" in reviewer.signed_in().get(row(requests[2]).get_absolute_url()).text


def test_an_agent_cannot_be_given_a_policy_that_does_not_exist(agent, use_policy):
    use_policy(PLAIN, name="laptops")
    for words in (["add", "new"], ["change", agent.name]):
        for name in ("laptop", ""):
            refused = command(*words, f"--policy={name}")
            assert (refused.exit_code, "Use one of: default, laptops." in refused.stderr) == (1, True)
    assert list(Agent.objects.values_list("name", "policy")) == [(agent.name, "default")]

    command("change", agent.name, "--policy=laptops")
    command("change", agent.name, "--environment=staging")
    assert Agent.objects.get().policy == "laptops"


def test_no_policy_stands_in_for_a_missing_one(agent):
    Agent.objects.update(policy="gone")
    assert refusal(agent.submit(LOW, attempt="first-attempt")) == (404, "not_found")
    assert not ApprovalRequest.objects.exists()


def test_a_call_that_overlaps_a_move_is_judged_by_the_new_policy(agent, use_policy):
    use_policy(with_rule("handling: deny"), name="locked")
    command("change", agent.name, "--policy=locked")
    assert agent.model.policy == "default"  # As it was when the caller's key was looked up.

    receipt = submit_request(
        Submission(tool="Bash", arguments=LOW, attempt="first-attempt"), agent=agent.model
    )

    assert (receipt.proceed, receipt.approval.status, receipt.approval.policy_name) == (
        False,
        "denied",
        "locked",
    )


@pytest.mark.parametrize("stricter", ["role: supervisor", "approvals: 2", "team: security", "confirm: true"])
def test_an_approval_does_not_pass_a_policy_that_asks_more(agent, reviewer, change, stricter):
    allowed, approved, pending = agent.ask(LOW), ok(reviewer.approve(agent.ask())), agent.ask(OTHER)
    change(with_rule(stricter))

    assert refusal(reviewer.approve(pending)) == (409, "policy_changed")
    for request in (allowed, approved):
        assert refusal(agent.redeem(request)) == (409, "not_approved")
        assert stored_state(request) == ("cancelled", "policy")
    assert agent.ask()["status"] == "pending"


@pytest.mark.parametrize("terms", ["handling: allow", "timeout: 1m", "role: reviewer"])
def test_an_approval_outlasts_a_change_that_asks_no_more(agent, reviewer, change, terms):
    approved, pending = ok(reviewer.approve(agent.ask())), agent.ask(OTHER)
    change(with_rule(terms))
    assert (ok(agent.redeem(approved))["proceed"], agent.read(pending)["status"]) == (True, "pending")
    assert ok(agent.redeem(ok(reviewer.approve(pending))))["proceed"]


@pytest.mark.parametrize("stricter", ["approvals: 2", "handling: deny"])
def test_a_reviewer_is_told_of_an_outdated_request_and_can_send_it_back(agent, reviewer, change, stricter):
    request, browser = agent.ask(), reviewer.signed_in()
    pages = (f"/requests/{request['id']}/", f"{reverse('batch')}?id={request['id']}")
    assert not any("has become stricter" in browser.get(page).text for page in pages)
    change(with_rule(stricter))

    for text in (browser.get(page).text for page in pages):
        assert "has become stricter" in text
        assert not re.search('(id|name)="approve"', text)
    ok(reviewer.act(request, "ask", text="Please send it again.", revision=1))
    assert agent.ask()["requirements"]["rule"] == "the-rule"


def test_an_edit_is_judged_anew_and_a_cooldown_runs_on(agent, reviewer, change):
    pending = agent.ask()
    ok(reviewer.reject(agent.ask(OTHER)))
    change(with_rule("approvals: 2") + "repeat_cooldown: 1s\n")

    assert ok(reviewer.edit(pending, {"command": "rm a.txt"}))["approvals"] == {"have": 1, "need": 2}
    assert state(agent.ask(OTHER)) == ("denied", "repeat")


def test_a_standing_approval_covers_only_what_its_giver_could_approve_now(agent, reviewer, change):
    ok(reviewer.approve(agent.ask(), standing={}))
    covered = agent.ask()
    assert state(covered) == ("approved", "standing_approval")
    change(with_rule("team: security"))

    assert agent.ask()["status"] == "pending"
    assert refusal(agent.redeem(covered)) == (409, "not_approved")


@pytest.mark.parametrize(("limit", "status"), [("2.00", 200), ("1.50", 409)])
def test_earlier_spending_counts_against_the_new_budget(agent, use_policy, change, limit, status):
    use_policy(POLICY % "day")
    buy(agent, "a", attempt="first-attempt")
    unused = buy(agent, "b")
    change((POLICY % "day").replace("5.00", limit))

    assert agent.redeem(unused).status_code == status
    assert buy(agent, "c")["requirements"]["role"] == "supervisor"
