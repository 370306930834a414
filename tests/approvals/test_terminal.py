"""A call that the policy leaves to the host's own prompt, and who decides it where that cannot be done."""

import pytest

from accounts.actions.observation import start_observing
from compliance.verification.live import verify_live
from policy import load_policy
from policy_admin.backtest import run_backtest
from tests.policy_admin.suggestions.support import survey
from tests.support.cast import HIGH, MEDIUM, Bot, Person, ok, refusal
from tests.support.database import logged
from tests.support.exports import make_export

ASKING = "tiers: {medium: {handling: ask}}\n"
PAID = """
tools: {render: {purchase: {item: arguments.scene, cost: arguments.cost}}}
budgets: [{agent: "*", limit: "2.00", per: day}]
"""


@pytest.fixture
def developer(use_policy):
    use_policy(ASKING)
    return Person("developer")


@pytest.fixture
def laptop(developer):
    return Bot("laptop", owner=developer, personal=True)


def attended(agent, arguments=MEDIUM, **fields):
    return agent.ask(arguments, **{"facts": {"can_ask": True}, "attempt": "12345678", **fields})


def route(request):
    return request["status"], request["requirements"]["role"]


def test_it_is_nobodys_approval_and_has_run_only_once_it_has_an_outcome(laptop, developer, auditor, tmp_path):
    declined, accepted = attended(laptop), attended(laptop)
    ok(laptop.act(accepted, "outcome", status="succeeded"))
    assert (declined["proceed"], logged(declined)[0].decoded.data["handling"], declined["cause"]) == (
        True,
        "ask",
        "terminal",
    )
    assert not any(entry.decoded.actor.startswith("user:") for entry in logged(declined))

    page = developer.signed_in().get(f"/requests/{declined['id']}/").text
    page = page[page.index("<article") :]
    assert "may have said No" in page
    assert not any(claim in page for claim in ("It ran", "Redeemed", "used the approval", "allowed it"))
    assert "It ran" in developer.signed_in().get(f"/requests/{accepted['id']}/").text

    export = make_export(tmp_path)
    ran = [
        (row["Cause"], row["Decided by"], bool(row["Ran (UTC)"]), row["Arguments that ran"])
        for row in export.rows
    ]
    assert ran == [("terminal", "", False, ""), ("terminal", "", True, export.rows[1]["Arguments asked for"])]
    assert export.verify().ran == 1
    assert b"<td>left to the terminal</td><td>2</td>" in export.files["report.html"]
    assert not verify_live().problem


@pytest.mark.parametrize("fields", [{"facts": {}}, {"facts": {"can_ask": "yes"}}, {"attempt": None}])
def test_without_a_prompt_the_owner_alone_reviews_it(laptop, developer, reviewer, fields):
    request = attended(laptop, **fields)
    assert route(request) == ("pending", "owner")
    assert refusal(reviewer.approve(request))[0] == 404
    assert ok(laptop.redeem(ok(developer.approve(request))))["cause"] == "person"


def test_a_shared_agents_call_goes_to_an_owner_who_could_approve_it_and_else_to_reviewers(
    developer, reviewer
):
    outsider = Person("elsewhere", "reviewer")
    for number, (owner, role) in enumerate(
        [(reviewer, "owner"), (None, "reviewer"), (developer, "reviewer"), (outsider, "reviewer")]
    ):
        request = attended(Bot(f"shared-{number}", owner=owner, team="ops"))
        assert route(request) == ("pending", role)
        assert ok(reviewer.approve(request))["status"] == "approved"


def test_stops_cooldowns_high_steps_and_budgets_come_first(laptop, developer, supervisor, use_policy):
    use_policy(ASKING + PAID)
    assert route(attended(laptop, {"command": f"rm a && {HIGH['command']}"})) == (
        "pending",
        "supervisor",
    )
    assert route(attended(laptop, risk="high")) == ("pending", "supervisor")
    assert route(attended(laptop, {"scene": "a", "cost": 1}, tool="render")) == ("pending", "owner")
    assert route(attended(laptop, {"scene": "b", "cost": 3}, tool="render")) == (
        "pending",
        "supervisor",
    )
    ok(developer.reject(laptop.ask()))
    assert attended(laptop)["cause"] == "repeat"
    ok(supervisor.post("/agents/laptop/stop"))
    assert attended(laptop, {"command": "rm b"})["cause"] == "stopped"


def test_an_edit_never_reaches_the_terminal(laptop, supervisor):
    edited = ok(supervisor.edit(attended(laptop, HIGH), MEDIUM, confirm="CONFIRM"))
    assert route(edited) == ("pending", "owner")


def test_an_observed_agent_is_not_asked(laptop):
    start_observing(laptop.model, days=1, actor=None)
    request = attended(laptop)
    assert (request["cause"], request["would_be"]["handling"]) == ("observed", "review")


def test_a_backtest_and_suggestions_take_it_for_an_interruption_and_no_approval(laptop):
    for _ in range(5):
        attended(laptop)
    laptop.ask()
    changed = [
        (report.loosened.count, report.tightened.count)
        for text in (ASKING, "tiers: {medium: {role: owner}}", "tiers: {medium: {handling: allow}}")
        for report in [run_backtest(load_policy(text))]
    ]
    assert changed == [(0, 0), (0, 5), (6, 0)]
    [row] = survey().rows
    assert (row.tally.interruptions, row.tally.answers["terminal"], row.proposals) == (6, 5, [])
