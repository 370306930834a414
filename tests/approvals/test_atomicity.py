"""A change and its entry commit together or not at all."""

from contextlib import contextmanager

import pytest

from approvals.tasks import sweep_deadlines
from audit.models import Head
from tests.approvals.checks import LOW, OTHER, full_disk, nothing_stored
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import ok, refusal


@contextmanager
def broken_seal():
    seal = Head.objects.get().seal
    Head.objects.update(seal="0" * len(seal))
    yield
    Head.objects.update(seal=seal)


@pytest.mark.parametrize("fault", [full_disk, broken_seal])
def test_no_write_happens_without_its_entry(agent, supervisor, use_policy, clock, fault):
    use_policy(POLICY % "day")
    overdue = agent.ask(timeout_seconds=1)
    clock(seconds=1)
    pending, approved, used = agent.ask(), agent.ask(LOW), buy(agent, "intro", attempt="attempt-1")
    rejected = ok(supervisor.reject(agent.ask(OTHER)))
    ok(supervisor.approve(agent.ask({"command": "npm install"}), standing={}))
    [standing] = ok(supervisor.get("/standing-approvals"))["results"]
    ok(supervisor.post("/agents/deploy-bot/runs/r1/stop"))
    instruction = ok(supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": "Wait."}))

    with nothing_stored(), fault():
        answers = [
            agent.submit(LOW, attempt="attempt-1", key="k"),
            agent.submit(OTHER),
            agent.submit({"command": "npm install"}),
            agent.submit({"scene": "outro", "seconds": 1}, tool="render_clip"),
            agent.redeem(approved),
            agent.redeem(approved, facts={"cwd": "/"}),
            agent.act(used, "outcome", status="succeeded", cost="4"),
            agent.act(pending, "cancel"),
            agent.get(f"/requests/{overdue['id']}"),
            agent.post(f"/instructions/{instruction['id']}/acknowledge"),
            supervisor.approve(pending, standing={}),
            supervisor.reject(pending),
            supervisor.edit(pending, LOW),
            supervisor.act(pending, "escalate"),
            supervisor.act(pending, "extend"),
            supervisor.act(rejected, "allow-retry"),
            supervisor.post(f"/standing-approvals/{standing['id']}/revoke"),
            supervisor.post("/stop"),
            supervisor.post("/agents/deploy-bot/runs/r1/resume"),
            supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": "Go."}),
        ]
        with pytest.raises(Exception, match=r"is full|seal"):
            sweep_deadlines()
    assert [refusal(answer) for answer in answers] == [(503, "unavailable")] * len(answers)
    assert ok(agent.redeem(approved))["proceed"] is True
