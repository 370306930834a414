from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.utils import timezone

from approvals.models import Purchase
from tests.approvals.checks import codes, entry, state
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import Bot, ok, refusal
from tests.support.database import history, payload_of

NOW = {"attempt": "attempt-1"}


@pytest.fixture(autouse=True)
def paid_tool(use_policy, reviewer, supervisor):
    use_policy(POLICY % "day")


def cost(request):
    return Purchase.objects.get(request=request["id"]).cost


def test_the_server_works_out_the_item_and_its_cost(agent):
    request = buy(agent, "intro", 3, more={"cost": "0", "item": "free"}, **NOW)
    assert (request["proceed"], cost(request)) == (True, Decimal("0.30"))
    assert payload_of(entry(request, "submitted"))["purchase"] == {"item": "intro", "cost": "0.300000"}


def test_buying_again_needs_a_person_in_any_run_and_after_any_outcome(agent, reviewer):
    ok(agent.act(buy(agent, "intro", run="r1", **NOW), "outcome", status="failed"))
    again = buy(agent, "intro", 5, more={"redo": True}, run="r2", environment="qa", **NOW)
    assert (again["status"], again["proceed"], "repeat-purchase" in codes(again)) == ("pending", False, True)
    assert refusal(reviewer.approve(again, standing={})) == (400, "decision_not_allowed")
    assert ok(agent.redeem(ok(reviewer.approve(again))))["proceed"] is True
    assert buy(agent, "intro")["status"] == "pending"


def test_spelling_the_tool_another_way_is_still_buying_again(agent):
    buy(agent, "intro", **NOW)
    for tool in ("Render_Clip", "render_clip "):
        again = agent.ask({"scene": "intro", "seconds": 1}, tool=tool, **NOW)
        assert (again["proceed"], "repeat-purchase" in codes(again)) == (False, True)


def test_an_open_purchase_counts_as_bought_and_an_ended_one_does_not(agent, clock):
    first, second = buy(agent, "intro"), buy(agent, "intro", timeout_seconds=1)
    assert (first["status"], second["status"]) == ("approved", "pending")
    ok(agent.act(first, "cancel"))
    clock(seconds=1)
    assert buy(agent, "intro")["status"] == "approved"


def test_again_means_this_agent_and_item_within_the_window(agent, clock):
    buy(agent, 3, **NOW)
    assert buy(Bot(), 3)["status"] == buy(agent, 4)["status"] == "approved"
    clock(days=6, hours=23)
    assert buy(agent, "3", timeout_seconds=1)["status"] == "pending"
    clock(hours=2)
    assert buy(agent, 3)["status"] == "approved"


def test_passing_the_budget_needs_a_supervisor(agent, reviewer, supervisor):
    for scene, seconds in enumerate([16, 16, 16, 1, 1]):
        assert buy(agent, scene, seconds)["status"] == "approved"
    over = buy(agent, "credits", 1, **NOW)
    assert (over["status"], "over-budget" in codes(over)) == ("pending", True)
    assert refusal(reviewer.approve(over)) == (403, "not_eligible")
    assert ok(supervisor.approve(over))["status"] == "approved"


def test_a_limit_is_for_each_matching_agent(agent):
    bots = agent, Bot("deploy-too"), Bot("unlimited")
    assert [buy(bot, "a", 50)["status"] for bot in bots] == ["approved"] * 3
    assert [buy(bot, "b", 1)["status"] for bot in bots] == ["pending", "pending", "approved"]


def test_only_approved_and_redeemed_purchases_count(agent, clock):
    ok(agent.act(buy(agent, "cancelled", 50), "cancel"))
    assert buy(agent, "pending", 60)["status"] == "pending"
    assert buy(agent, "unused", 50)["status"] == "approved"
    clock(minutes=5)
    assert buy(agent, "last", 50)["status"] == "approved"


@pytest.mark.parametrize(
    ("per", "statuses"),
    [
        ("day", ["pending", "approved", "approved"]),
        ("month", ["pending", "pending", "approved"]),
        ("run", ["pending", "pending", "pending"]),
    ],
)
def test_days_and_months_turn_in_utc(agent, use_policy, clock, per, statuses):
    use_policy(POLICY % per)
    clock(seconds=(datetime(2100, 3, 30, 23, 58, tzinfo=UTC) - timezone.now()).total_seconds())
    buy(agent, "all of it", 50, run="r1", **NOW)
    seen = []
    for step in ({"minutes": 1}, {"minutes": 2}, {"days": 1}):
        clock(**step)
        seen.append(buy(agent, str(step), 1, run="r1")["status"])
    assert seen == statuses
    assert buy(agent, "another run", 1, run="r2")["status"] == "approved"


def test_the_limit_is_checked_again_at_approval(agent, reviewer, supervisor):
    buy(agent, "intro", 10, **NOW)
    first, second = buy(agent, "intro", 30), buy(agent, "intro", 30)
    assert "over-budget" not in codes(second)
    ok(reviewer.approve(first))
    assert refusal(reviewer.approve(second)) == (403, "not_eligible")
    held = reviewer.read(second)
    assert (held["status"], held["escalated"], "over-budget" in codes(held)) == ("pending", True, True)
    assert refusal(reviewer.approve(second)) == (403, "not_eligible")
    assert ok(supervisor.approve(second))["status"] == "approved"
    assert history(second) == ["submitted", "escalated", "decided", "approved"]


def test_a_supervisor_in_a_browser_is_told_of_a_limit_that_was_passed_meanwhile(agent, supervisor):
    buy(agent, "opening")
    again = buy(agent, "opening", 30)
    buy(agent, "closing", 30)
    path, form = f"/requests/{again['id']}/act/", {"action": "approve", "revision": 1}
    assert "Approve it again to pass the limit" in supervisor.signed_in().post(path, form, follow=True).text
    assert agent.read(again)["status"] == "pending"
    supervisor.signed_in().post(path, form)
    assert agent.read(again)["status"] == "approved"


def test_a_reported_cost_raises_the_recorded_one_and_never_lowers_it(agent):
    cheap, dear = buy(agent, "a", **NOW), buy(agent, "b", **NOW)
    ok(agent.act(cheap, "outcome", status="succeeded", cost="0.01"))
    ok(agent.act(dear, "outcome", status="succeeded", cost="3.95"))
    assert (cost(cheap), cost(dear)) == (Decimal("1.00"), Decimal("3.95"))
    assert "over-budget" in codes(buy(agent, "c", 1))


def test_an_edit_works_out_item_and_cost_again_leaving_itself_out(agent, reviewer):
    buy(agent, "intro")
    over = ok(reviewer.edit(buy(agent, "intro"), {"scene": "outro", "seconds": 41}))
    assert (over["status"], cost(over)) == ("pending", Decimal("4.10"))
    assert "over-budget" in codes(over)
    assert "repeat-purchase" not in codes(over)
    assert "repeat-purchase" in codes(buy(agent, "outro"))


def test_an_edit_can_bring_a_purchase_within_the_budget(agent, supervisor):
    edited = ok(supervisor.edit(buy(agent, "intro", 60), {"scene": "intro", "seconds": 50}))
    assert state(edited) == ("approved", "person")
    assert not {"over-budget", "repeat-purchase"} & set(codes(edited))


@pytest.mark.parametrize("seconds", [-10, "many", None, 10**30])
def test_a_cost_that_cannot_be_worked_out_is_high_risk(agent, seconds):
    request = buy(agent, "intro", seconds, **NOW)
    assert (request["status"], request["risk"], history(request)) == ("pending", "high", ["submitted"])
