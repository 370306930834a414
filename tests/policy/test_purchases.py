from decimal import Decimal

import pytest

from policy import Budget, Handling, Period, Purchase, load_policy
from risk import Call, Risk

POLICY = """
tools:
  render: {purchase: {item: arguments.scene, cost: "double(arguments.seconds) * 0.10", window: 7d}}
budgets:
  - {limit: 5.10, per: day}
  - {agent: "film-*", limit: "1", per: Run}
rules:
  - {match: {tool: render}, handling: allow}
"""


def buy(**arguments):
    return load_policy(POLICY).judge(Call("render", arguments))


def test_the_policy_works_out_item_and_cost_to_six_decimals():
    verdict = buy(scene="opening", seconds=3, cost=0)
    assert verdict.purchase == Purchase("opening", Decimal("0.3"), 7 * 86400)
    assert verdict.handling is Handling.ALLOW
    assert buy(scene="a", seconds=Decimal("0.000016")).purchase.cost == Decimal("0.000002")


def test_another_spelling_is_the_same_item():
    assert {buy(scene=scene, seconds=1).purchase.item for scene in (3, Decimal("3.0"), "3", " 3 ")} == {"3"}
    assert (
        buy(scene={"a": 1, "b": 2}, seconds=1).purchase == buy(scene={"b": "2", "a": 1}, seconds=1).purchase
    )


def test_long_items_are_cut_but_stay_apart():
    first, second = (buy(scene="x" * 5000 + end, seconds=1).purchase.item for end in "ab")
    assert first != second
    assert len(first) == 200


@pytest.mark.parametrize("seconds", [-1, "NaN", "inf", "soon", None, 10**30])
def test_a_cost_that_cannot_be_right_needs_a_supervisor(seconds):
    verdict = buy(scene="opening", seconds=seconds)
    assert (verdict.handling, verdict.risk, verdict.findings[0].code) == (
        Handling.REVIEW,
        Risk.HIGH,
        "expression-failed",
    )
    assert (verdict.purchase.item, verdict.purchase.cost) == ("opening", 0)


@pytest.mark.parametrize("arguments", [{}, {"scene": None}, {"scene": " "}])
def test_a_purchase_with_no_item_is_held_and_still_has_its_cost(arguments):
    verdict = buy(seconds=10, **arguments)
    assert (verdict.handling, verdict.purchase.cost) == (Handling.REVIEW, 1)


def test_an_agent_has_every_budget_that_matches_it():
    daily = Budget(Decimal("5.10"), Period.DAY)
    assert load_policy(POLICY).budgets_for("mail") == (daily,)
    assert load_policy(POLICY).budgets_for("film-2") == (daily, Budget(Decimal(1), Period.RUN))
