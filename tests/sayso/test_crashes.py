"""What was acknowledged outlives a killed process."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.cast import ok, refusal
from tests.support.processes import eventually


def test_every_acknowledged_request_and_decision_outlives_kill_9(server, agent, reviewer):
    asked, decided, numbers = [], {}, count()

    def work():
        with contextlib.suppress(httpx.TransportError):
            for number in numbers:
                asked.append(request := agent.ask({"command": f"rm file-{number}.txt"}))
                answer = reviewer.approve(request) if number % 2 else reviewer.reject(request)
                decided[request["id"]] = ok(answer)["status"]

    used = agent.ask()
    ok(reviewer.approve(used))
    assert ok(agent.redeem(used))["proceed"] is True
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(work) for _ in range(4)]
        try:
            eventually(lambda: len(decided) >= 20)
        finally:
            server.kill()
    for writer in writers:
        writer.result()
    server.start()

    found = {request["id"]: agent.read(request) for request in asked}
    assert all(found[request["id"]]["arguments"] == request["arguments"] for request in asked)
    assert {id: found[id]["status"] for id in decided} == decided
    assert refusal(agent.redeem(used)) == (409, "already_redeemed")
    assert "sound" in server.run("audit", "verify").stdout


@pytest.mark.sqlite_only
def test_an_open_page_and_a_waiting_agent_carry_on_after_a_restart(server, visit, agent, reviewer):
    pending, approved = agent.ask(), agent.ask({"command": "rm approved.txt"})
    ok(reviewer.approve(approved))
    page = visit(reviewer, f"/requests/{pending['id']}/")

    def wait():
        with contextlib.suppress(httpx.TransportError):
            return agent.read(pending, "?wait=60")["status"] == "approved"

    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(eventually, wait, 120)
        server.restart()
        agent.ask({"command": "rm after-the-restart.txt"})
        expect(page.get_by_text("after-the-restart.txt").first).to_be_visible()
        page.click("#approve")
        waiter.result()
    assert [ok(agent.redeem(request))["proceed"] for request in (pending, approved)] == [True, True]
