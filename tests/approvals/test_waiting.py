import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from approvals.actions.decide import reject_request
from approvals.actions.decision_records import DecisionInput
from approvals.eligibility import Via
from approvals.models import Channel
from tests.support.cast import ok, refusal
from tests.support.database import history
from tests.support.processes import eventually


def test_polls_end_when_their_own_request_is_settled(server, agent, reviewer):
    first, second, third = agent.ask(), agent.ask(), agent.ask({"command": "rm other.txt"})
    with ThreadPoolExecutor(3) as pool:
        polls = [pool.submit(agent.read, request, "?wait=60") for request in (first, second, third)]
        time.sleep(0.3)
        ok(reviewer.reject(third, reason="Not that one."))
        assert "Not that one." in polls[2].result()["message"]
        ok(reviewer.approve(second))
        assert (polls[1].result()["status"], polls[1].result()["proceed"]) == ("approved", False)
        assert not polls[0].done()
        # A write from another process, as a command would make it.
        reject_request(first["id"], DecisionInput(reviewer.model, Via(Channel.TOKEN)), revision=1)
        assert polls[0].result()["status"] == "rejected"


def test_the_end_of_a_poll_is_not_a_rejection(server, agent, reviewer):
    request = agent.ask()
    started = time.monotonic()
    response = agent.get(f"/requests/{request['id']}/?wait=0.5")
    assert time.monotonic() - started >= 0.5
    assert ok(response)["status"] == "pending"
    assert "sayso-wait" not in response.headers
    ok(reviewer.approve(request))
    assert agent.read(request, "?wait=60")["status"] == "approved"
    assert ok(agent.redeem(request))["proceed"] is True


def test_a_poll_wakes_at_the_deadline(server, agent):
    request = agent.read(agent.ask(timeout_seconds=1), "?wait=60")
    assert (request["status"], request["cause"]) == ("expired", "timeout")
    assert history(request) == ["submitted", "expired"]


def test_a_stop_wakes_the_waiter_at_once_and_voids_a_persons_approval(server, agent, supervisor):
    request, approved = agent.ask(run="r1"), ok(supervisor.approve(agent.ask(run="r1")))
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(agent.read, request, "?wait=60")
        time.sleep(0.3)
        ok(supervisor.post("/agents/deploy-bot/runs/r1/stop"))
        for ended in (poll.result(timeout=15), agent.read(approved)):
            assert (ended["status"], ended["cause"]) == ("cancelled", "stopped")
    assert refusal(agent.redeem(approved)) == (409, "not_approved")


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="counts threads through /proc")
def test_waiters_hold_no_threads_and_do_not_hold_up_a_shutdown(server, agent):
    request = agent.ask()
    poll = f"GET /api/v1/requests/{request['id']}?wait=60 HTTP/1.1\r\nHost: localhost\r\n"
    waiters = [socket.create_connection(("127.0.0.1", server.port), timeout=60) for _ in range(100)]
    for waiter in waiters:
        waiter.sendall(f"{poll}Authorization: Bearer {agent.secret}\r\n\r\n".encode())
    assert agent.ask()["status"] == "pending"
    assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < 40

    for waiter in waiters[50:]:
        waiter.close()
    server.process.terminate()
    for waiter in waiters[:50]:
        with waiter, waiter.makefile("rb") as answer:
            assert b'"status":"pending"' in answer.read()
    eventually(lambda: server.process.poll() is not None)
    assert "Traceback" not in server.output


@pytest.mark.parametrize("wait", ["-1", "61", "soon", "NaN", "inf", "1e999"])
def test_wait_is_from_zero_to_sixty(agent, wait):
    assert refusal(agent.get(f"/requests/{agent.ask()['id']}?wait={wait}")) == (400, "invalid")
