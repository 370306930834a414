import itertools

import pytest
from sayso_client import AlreadyRan, ApiError, Cancelled, Count, Request, StillPending
from sayso_client._cli.review_card import draw_card


def approve_under_key(inbox, **options):
    with pytest.raises(StillPending):
        inbox.gate().authorize("refund", {"order": 17}, key="k", wait_seconds=0, **options)
    inbox.approve()


def test_of_many_callers_under_one_key_one_proceeds(inbox, background):
    approve_under_key(inbox)
    calls = [background(lambda: inbox.gate().authorize("refund", {"order": 17}, key="k")) for _ in range(8)]
    assert sorted(type(call.exception()).__name__ for call in calls) == ["AlreadyRan"] * 7 + ["NoneType"]
    assert inbox.statuses() == ["redeemed"]


def test_a_low_risk_call_is_asked_for_anew(inbox):
    first, second = (inbox.gate().authorize("list_orders", key="k") for _ in range(2))
    assert second.proceed
    assert first.id != second.id


def test_a_key_cannot_be_used_for_another_call(inbox):
    approve_under_key(inbox)
    with pytest.raises(ApiError) as caught:
        inbox.gate().authorize("refund", {"order": 18}, key="k")
    assert caught.value.code == "idempotency_conflict"


def test_a_failed_call_is_retried_only_on_request_and_once_for_each_failure(inbox):
    gate = inbox.gate(key="k")
    approve_under_key(inbox)
    gate.report(gate.authorize("refund", {"order": 17}), succeeded=False, summary="The bank was closed.")
    with pytest.raises(AlreadyRan, match="The bank was closed"):
        gate.authorize("refund", {"order": 17})

    approve_under_key(inbox, retry_failed=True)
    gate.report(gate.authorize("refund", {"order": 17}, retry_failed=True), succeeded=True)
    with pytest.raises(AlreadyRan, match="succeeded"):
        gate.authorize("refund", {"order": 17}, retry_failed=True)
    assert inbox.outcomes() == ["failed", "succeeded"]


def test_changed_facts_lead_to_one_new_request_with_the_edit(inbox, background):
    def measure(tool, arguments):
        return {"size": len(arguments["name"])}

    def ask():
        return inbox.gate().authorize("resize", {"name": "big"}, key="k", facts=measure)

    running = background(ask)
    inbox.edit({"name": "small"})
    assert inbox.approve()["arguments"] == {"name": "small"}
    request = running.result()
    assert (request.arguments, request.edited) == ({"name": "small"}, True)
    assert '{"name": "small"}' in request.message
    with pytest.raises(AlreadyRan):
        ask()
    assert inbox.statuses() == ["cancelled", "redeemed"]


def test_facts_that_keep_changing_end_in_a_refusal(inbox, background):
    versions = itertools.count()
    running = background(
        lambda: inbox.gate().authorize("resize", facts=lambda *call: {"version": next(versions)})
    )
    inbox.approve()
    inbox.approve()
    with pytest.raises(Cancelled):
        running.result()
    assert inbox.statuses() == ["cancelled", "cancelled"]


def test_facts_that_cannot_be_measured_again_refuse_the_call(inbox, background):
    readings = [{"version": 1}]
    running = background(lambda: inbox.gate().authorize("resize", facts=lambda *call: readings.pop()))
    inbox.approve()
    with pytest.raises(IndexError):
        running.result()
    assert inbox.statuses() == ["cancelled"]


def test_a_count_that_grows_a_little_keeps_the_approval(inbox, background):
    counts = iter([100, 200, 200, 201])
    running = background(
        lambda: inbox.gate().authorize("resize", facts=lambda *call: {"rows": Count(next(counts))})
    )
    assert "100 (up to 110)" in draw_card(Request(inbox.approve()), "1 of 1")
    inbox.approve()
    assert running.result().ceilings == {"rows": 220}
    assert sorted(inbox.statuses()) == ["cancelled", "redeemed"]
