import asyncio
from decimal import Decimal

import httpx
import pytest
from sayso_client import (
    ApiError,
    AsyncGate,
    Denied,
    Expired,
    Gate,
    Rejected,
    SaysoError,
    StillPending,
    Stopped,
)


def test_a_low_risk_call_just_runs(inbox):
    @inbox.gate().guard
    def list_orders(limit=5):
        return limit

    assert list_orders() == 5
    assert inbox.requests()[0]["arguments"] == {"limit": 5}
    assert inbox.outcomes() == ["succeeded"]


def test_a_held_call_runs_after_its_approval(inbox, background):
    gate, ran, announced = inbox.gate(run="outer"), [], []

    @gate.guard(tool="refund", ignore=["db"], on_pending=announced.append)
    def give_back(db, order):
        ran.append((db, order, gate.current.id))

    def call():
        with gate.using(run="ticket-1"):
            give_back(print, 17)

    running = background(call)
    request = inbox.pending()
    assert (request["tool"], request["arguments"], request["run"], ran) == (
        "refund",
        {"order": 17},
        "ticket-1",
        [],
    )
    inbox.approve(request)
    running.result()
    assert ran == [(print, 17, request["id"])]
    assert [entry.url for entry in announced] == [request["url"]]


def test_refusals_say_why(inbox, background):
    gate = inbox.gate()
    running = background(lambda: gate.authorize("refund", {"order": 17}))
    inbox.reject("Ask for a photo.")
    with pytest.raises(Rejected, match="Ask for a photo"):
        running.result()
    with pytest.raises(Denied, match="Ask for a photo"):
        gate.authorize("refund", {"order": 17})
    with pytest.raises(Expired):
        gate.authorize("refund", {"order": 18}, timeout_seconds=1)


def test_numbers_keep_their_exact_value_through_an_edit(inbox, background):
    @inbox.gate().guard
    def pay(account, amount, rate, fee, note):
        return account, amount, rate, fee, note

    exact = Decimal("12345678901234567890.000000000000000001")
    running = background(lambda: pay(9007199254740993, exact, 0.1, Decimal("1.10"), "a\0\r\nb"))
    shown = inbox.pending()["arguments"]
    assert (shown["account"], shown["amount"], shown["rate"]) == (9007199254740993, exact, Decimal("0.1"))
    inbox.edit(shown | {"fee": Decimal("0.30000000000000000004")})
    assert running.result() == (9007199254740993, exact, 0.1, Decimal("0.30000000000000000004"), "a\0\r\nb")


def test_changing_an_argument_during_the_review_changes_nothing(inbox, background):
    @inbox.gate().guard
    def notify(people):
        return people

    people = ["ana"]
    running = background(lambda: notify(people))
    request = inbox.pending()
    people.append("everyone")
    inbox.approve(request)
    assert running.result() == ["ana"]


def test_an_error_in_the_tool_is_reported_and_raised(inbox):
    @inbox.gate().guard
    def get_order():
        raise KeyError("no such\0order \ud800")

    with pytest.raises(KeyError):
        get_order()
    assert inbox.outcomes() == ["failed"]


def test_a_tool_may_report_its_own_cost(inbox, caplog):
    gate = inbox.gate()

    @gate.guard
    def get_quote():
        gate.report(gate.current, succeeded=True, cost=Decimal("0.25"))

    get_quote()
    assert Decimal(inbox.requests()[0]["outcome"]["cost"]) == Decimal("0.25")
    assert not caplog.records


def test_an_async_function_is_guarded_with_async_facts(inbox, background):
    async def measure(tool, arguments):
        return {"owner": "shop"}

    @AsyncGate(inbox.url, inbox.key).guard(facts=measure)
    async def refund(order):
        return order

    running = background(lambda: asyncio.run(refund(17)))
    inbox.edit({"order": 18})
    assert running.result() == 18
    assert inbox.outcomes() == ["succeeded"]


def test_a_cancelled_task_withdraws_its_request(inbox):
    async def ask_and_give_up():
        held = asyncio.Event()
        gate = AsyncGate(inbox.url, inbox.key, on_pending=lambda request: held.set())
        task = asyncio.create_task(gate.authorize("refund"))
        await held.wait()
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(ask_and_give_up())
    assert inbox.statuses() == ["cancelled"]


def test_the_end_of_a_wait_is_not_a_rejection(inbox):
    gate = inbox.gate()
    with pytest.raises(StillPending):
        gate.authorize("refund", key="k", wait_seconds=1)
    inbox.approve()
    assert gate.authorize("refund", key="k", wait_seconds=0).proceed


def test_an_open_request_can_be_cancelled(inbox):
    gate = inbox.gate()
    with pytest.raises(StillPending) as waiting:
        gate.authorize("refund", key="k", wait_seconds=0)
    assert gate.cancel(waiting.value.request).status == "cancelled"


def test_the_check_between_steps_brings_instructions_and_stops(inbox):
    gate = inbox.gate(run="loop")
    gate.authorize("list_orders")
    inbox.steer("loop", "Skip billing.")
    (instruction,) = gate.check()
    assert instruction.text == "Skip billing."
    assert gate.check() == [instruction]
    gate.acknowledge(instruction)
    assert gate.check() == []
    inbox.stop("loop")
    with pytest.raises(Stopped):
        asyncio.run(AsyncGate(inbox.url, inbox.key).check("loop"))
    with pytest.raises(Stopped):
        gate.authorize("list_orders")


def test_an_unknown_key_is_an_error_at_once(inbox):
    with pytest.raises(ApiError) as caught:
        Gate(inbox.url, "sayso_agent_unknown").authorize("list_orders")
    assert caught.value.status == 401


@pytest.mark.parametrize("value", [float("nan"), Decimal("Infinity"), object(), b"\xff", {1: "a", "1": "b"}])
def test_what_cannot_be_shown_is_refused(value, dead_url):
    with pytest.raises(SaysoError, match="cannot be shown to a reviewer"):
        Gate(dead_url, "key").authorize("list_orders", {"value": value})


def test_an_amount_keeps_its_digits(inbox):
    request = inbox.gate().authorize("get_price", {"amount": Decimal("49.90")})
    headers = {"Authorization": f"Bearer {inbox.key}"}
    stored = httpx.get(f"{inbox.url}/api/v1/requests/{request.id}", headers=headers, timeout=60).json(
        parse_float=str
    )
    assert stored["arguments"] == {"amount": "49.90"}
