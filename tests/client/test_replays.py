import itertools

import pytest
from sayso_client import AlreadyRan, ApiError, Cancelled, StillPending


def approve_under_key(desk, **options):
    with pytest.raises(StillPending):
        desk.gate().authorize("refund", {"order": 17}, key="k", wait_seconds=0, **options)
    desk.approve()


def test_of_many_callers_under_one_key_one_proceeds(desk, background):
    approve_under_key(desk)
    calls = [background(lambda: desk.gate().authorize("refund", {"order": 17}, key="k")) for _ in range(8)]
    assert sorted(type(call.exception()).__name__ for call in calls) == ["AlreadyRan"] * 7 + ["NoneType"]
    assert desk.statuses() == ["redeemed"]


def test_a_low_risk_call_is_asked_for_anew(desk):
    first, second = (desk.gate().authorize("list_orders", key="k") for _ in range(2))
    assert second.proceed
    assert first.id != second.id


def test_a_key_cannot_be_used_for_another_call(desk):
    approve_under_key(desk)
    with pytest.raises(ApiError) as caught:
        desk.gate().authorize("refund", {"order": 18}, key="k")
    assert caught.value.code == "idempotency_conflict"


def test_a_failed_call_is_retried_only_on_request_and_once_for_each_failure(desk):
    gate = desk.gate(key="k")
    approve_under_key(desk)
    gate.report(gate.authorize("refund", {"order": 17}), succeeded=False, summary="The bank was closed.")
    with pytest.raises(AlreadyRan, match="The bank was closed"):
        gate.authorize("refund", {"order": 17})

    approve_under_key(desk, retry_failed=True)
    gate.report(gate.authorize("refund", {"order": 17}, retry_failed=True), succeeded=True)
    with pytest.raises(AlreadyRan, match="succeeded"):
        gate.authorize("refund", {"order": 17}, retry_failed=True)
    assert desk.outcomes() == ["failed", "succeeded"]


def test_changed_facts_lead_to_one_new_request_with_the_edit(desk, background):
    def measure(tool, arguments):
        return {"size": len(arguments["name"])}

    def ask():
        return desk.gate().authorize("resize", {"name": "big"}, key="k", facts=measure)

    running = background(ask)
    desk.edit({"name": "small"})
    assert desk.approve()["arguments"] == {"name": "small"}
    request = running.result()
    assert (request.arguments, request.edited) == ({"name": "small"}, True)
    assert '{"name": "small"}' in request.message
    with pytest.raises(AlreadyRan):
        ask()
    assert desk.statuses() == ["cancelled", "redeemed"]


def test_facts_that_keep_changing_end_in_a_refusal(desk, background):
    versions = itertools.count()
    running = background(
        lambda: desk.gate().authorize("resize", facts=lambda *call: {"version": next(versions)})
    )
    desk.approve()
    desk.approve()
    with pytest.raises(Cancelled):
        running.result()
    assert desk.statuses() == ["cancelled", "cancelled"]


def test_facts_that_cannot_be_measured_again_refuse_the_call(desk, background):
    readings = [{"version": 1}]
    running = background(lambda: desk.gate().authorize("resize", facts=lambda *call: readings.pop()))
    desk.approve()
    with pytest.raises(IndexError):
        running.result()
    assert desk.statuses() == ["cancelled"]
