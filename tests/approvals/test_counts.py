import hashlib
import re
from hashlib import sha256

import pytest

from tests.approvals.checks import problem, stored_state
from tests.support.cast import ok, refusal
from tests.support.database import logged, payload_of

GROWN = (409, "facts_changed")


def rows(count, **more):
    return {"rows": {"$count": count, **more}}


def ceiling(request):
    return request["facts"]["rows"]["$at_most"]


@pytest.mark.parametrize(("count", "most"), [(0, 0), (1, 2), (10, 11), (11, 13), (9278, 10206)])
def test_a_count_may_shrink_or_grow_by_a_tenth(agent, reviewer, count, most):
    shrunk, grown, past = (ok(reviewer.approve(agent.ask(facts=rows(count)))) for _ in range(3))
    assert ceiling(grown) == most
    assert ok(agent.redeem(shrunk, facts=rows(0)))["proceed"]
    assert ok(agent.redeem(grown, facts=rows(most)))["proceed"]
    assert refusal(agent.redeem(past, facts=rows(most + 1))) == GROWN
    assert stored_state(past) == ("cancelled", "facts_changed")


@pytest.mark.parametrize(
    ("table", "holds"),
    [
        ({"name": "carts", **rows(22)}, True),
        ({"name": "carts", **rows(23)}, False),
        ({"name": "users", **rows(20)}, False),
        ({"name": "carts", "rows": 20}, False),
        ({"name": "carts"}, False),
        ({"name": "carts", **rows(20), "more": 1}, False),
    ],
)
def test_all_around_a_nested_count_stays_exact(agent, reviewer, table, holds):
    request = ok(reviewer.approve(agent.ask(facts={"tables": [{"name": "carts", **rows(20)}]})))
    assert agent.redeem(request, facts={"tables": [table]}).status_code == (200 if holds else 409)


def test_the_caller_may_lower_a_ceiling(agent, reviewer):
    request = ok(reviewer.approve(agent.ask(facts=rows(50, **{"$at_most": 50}))))
    assert refusal(agent.redeem(request, facts=rows(51))) == GROWN


@pytest.mark.parametrize(
    "count",
    [
        {"$count": 3, "$at_most": 5},
        {"$count": 3, "$at_most": 2},
        {"$count": 3, "note": "x"},
        {"$at_most": 3},
        *({"$count": each} for each in (-1, True, "3", 1.5, None, 10**19)),
    ],
)
def test_an_unsound_count_is_refused(agent, count):
    response = agent.submit(facts={"tables": [{"rows": count}]})
    assert response.status_code == 400
    assert "$at_most" in str(problem(response))


def test_the_reviewer_sees_the_count_and_its_ceiling(agent, reviewer):
    request = agent.ask(facts=rows(9278) | {"tables": {"lines": {"$count": 0}}})
    page = reviewer.signed_in().get(f"/requests/{request['id']}/").text
    assert "9,278 (up to 10,206)" in page
    assert "0 (may not grow)" in page
    assert ">lines</bdi></dt>" in page


def test_counted_changes_are_a_table_and_cascades_are_among_what_is_touched(agent, reviewer):
    sql = "DELETE FROM carts WHERE old"
    changes = [
        {"action": "delete", "table": "carts", "rows": {"$count": 9278}, "by": "statement"},
        {"action": "delete", "table": "<b>lines", "rows": {"$count": 27825}, "by": "cascade"},
    ]
    facts = {"counted_for": hashlib.sha256(sql.encode()).hexdigest()[:32], "changes": changes}
    request = agent.ask({"sql": sql}, tool="query", facts=facts)
    page = reviewer.signed_in().get(f"/requests/{request['id']}/").text
    reach = page[page.index("Touches") : page.index("Unverified")]
    assert "&lt;b&gt;lines by cascade" in reach
    assert ">27,825 (up to 30,608)<" in reach[reach.index("<table>") :]
    assert not {"{", "<b>"} & set(re.findall("{|<b>", reach))


def test_an_allow_is_not_stretched_past_its_condition(agent, use_rule):
    use_rule("when: 'facts.rows <= 100', handling: allow")
    small, near, large = (agent.ask(facts=rows(count)) for count in (50, 95, 101))
    assert [(each["status"], ceiling(each)) for each in (small, near, large)] == [
        ("approved", 55),
        ("approved", 95),
        ("pending", 112),
    ]
    assert ok(agent.redeem(small, facts=rows(55)))["proceed"]
    assert refusal(agent.redeem(near, facts=rows(101))) == GROWN


@pytest.mark.parametrize("treatment", ["handling: deny", "role: supervisor", "approvals: 2", "risk: high"])
def test_a_ceiling_never_reaches_a_stricter_rule(agent, use_rule, treatment):
    use_rule(f"when: 'facts.rows > 1000', {treatment}")
    assert [ceiling(agent.ask(facts=rows(count))) for count in (900, 990)] == [990, 990]


def test_shrinking_voids_only_what_the_policy_then_treats_more_strictly(agent, reviewer, use_rule):
    use_rule("when: 'facts.rows >= 1 && facts.rows < 10', handling: allow")
    assert refusal(agent.redeem(agent.ask(facts=rows(3)), facts=rows(0))) == GROWN
    reviewed = ok(reviewer.approve(agent.ask(facts=rows(50))))
    assert ok(agent.redeem(reviewed, facts=rows(5)))["proceed"]


def test_a_new_policy_voids_a_ceiling_that_it_would_not_give(agent, reviewer, use_rule):
    request = ok(reviewer.approve(agent.ask(facts=rows(990))))
    use_rule("when: 'facts.rows > 1000', handling: deny")
    assert refusal(agent.redeem(request)) == GROWN


def test_a_replay_may_drift_no_further_than_the_first_answer(agent, reviewer):
    request = ok(reviewer.approve(agent.ask(facts=rows(10))))
    answers = [agent.redeem(request, facts=rows(count), attempt="attempt-1") for count in (10, 11, 12)]
    assert [answer.status_code for answer in answers] == [200, 200, 409]


def test_a_repeated_submit_that_proceeded_proceeds_again(agent, use_rule):
    use_rule("when: 'facts.rows <= 100', handling: allow")
    answers = [agent.ask(facts=rows(count), key="k", attempt="attempt-1") for count in (95, 95, 101)]
    assert [answer["proceed"] for answer in answers] == [True, True, False]


def test_the_log_has_the_ceiling_and_the_count_at_use(agent, reviewer):
    ok(agent.redeem(ok(reviewer.approve(agent.ask(facts=rows(10)))), facts=rows(11)))
    [submitted], [redeemed] = logged(type="request.submitted"), logged(type="request.redeemed")
    assert payload_of(submitted)["facts"] == rows(10, **{"$at_most": 11})
    assert payload_of(redeemed)["facts"] == rows(11)


@pytest.mark.parametrize(
    "counted",
    [
        {"uncounted": "it is opaque"},
        {"changes": [{"action": "update", "table": "a", "by": "statement", **rows(1)}]},
    ],
)
def test_no_standing_approval_covers_a_write_through_the_sql_gateway(agent, reviewer, counted):
    text = "UPDATE a SET b = 1 WHERE c = 2"
    facts = counted | {"counted_for": sha256(text.encode()).hexdigest()[:32]}

    def ask(**more):
        return agent.ask({"sql": text}, tool="query", **more)

    assert refusal(reviewer.approve(ask(facts=facts), standing={}))[1] == "decision_not_allowed"
    ok(reviewer.approve(ask(), standing={}))
    assert (ask()["cause"], ask(facts=facts)["status"]) == ("standing_approval", "pending")
