import asyncio

import pytest
from sayso_client import AlreadyRan, Count, Denied, Expired, Gate, Rejected, Stopped
from sayso_client.testing import FakeGate


def test_it_denies_what_it_was_not_told_to_answer():
    gate = FakeGate()
    gate.approve("list_*")
    gate.reject("list_secrets", "Never.")
    gate.expire("refund")
    assert gate.authorize("list_orders").proceed
    for tool, error in {"list_secrets": Rejected, "refund": Expired, "other": Denied}.items():
        with pytest.raises(error):
            gate.authorize(tool)


def test_it_stands_in_for_a_gate_that_already_guards_functions(dead_url):
    real = Gate(dead_url, "key", retry_seconds=0)

    @real.guard
    async def refund(order):
        return order

    with FakeGate().replacing(real) as fake:
        fake.edit("refund", {"order": 18})
        assert asyncio.run(refund(17)) == 18
    assert fake.requests[0].outcome == {"status": "succeeded"}
    with pytest.raises(Exception, match="not answering"):
        asyncio.run(refund(17))


def test_it_keeps_the_rules_for_replays_and_facts():
    gate, readings = FakeGate(), iter([1, 2, 2, 2])
    gate.approve()
    gate.authorize("resize", key="k", facts=lambda *call: {"version": next(readings)})
    assert [request.status for request in gate.requests] == ["cancelled", "redeemed"]
    with pytest.raises(AlreadyRan):
        gate.authorize("resize", key="k")


def test_it_steers_and_stops():
    gate = FakeGate(run="loop")
    gate.steer("Slow down.")
    (instruction,) = gate.check()
    gate.acknowledge(instruction)
    assert (instruction.text, gate.check()) == ("Slow down.", [])
    gate.stop()
    with pytest.raises(Stopped):
        gate.check()


def test_it_keeps_the_ceiling_of_a_count():
    gate, counts = FakeGate(), iter([100, 111, 111, 123])
    gate.approve()
    request = gate.authorize("resize", facts=lambda *call: {"rows": [Count(next(counts))]})
    assert request.ceilings == {"rows": [123]}
    assert [request.status for request in gate.requests] == ["cancelled", "redeemed"]
