import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import httpx
import pytest
from django.db import connection

from audit import wakeup
from tests.support.cast import Caller, ok, refusal
from tests.support.database import history
from tests.support.processes import at_once, eventually
from tests.support.server import Server
from tests.support.worker import Worker

production = pytest.mark.postgresql_only


@contextmanager
def listening(settings, redis_url):
    """Yields an event that a wake-up sets. Unlike a follower, this has no timer to fall back on."""
    config = {"hosts": [redis_url], "prefix": "sayso"}
    backend = "channels_redis.pubsub.RedisPubSubChannelLayer"
    settings.CHANNEL_LAYERS = {"default": {"BACKEND": backend, "CONFIG": config}}
    woken, done = threading.Event(), threading.Event()

    async def listen():
        task = asyncio.create_task(wakeup.subscribe(woken.set))
        await asyncio.to_thread(done.wait)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    with ThreadPoolExecutor(1) as pool:
        listener = pool.submit(asyncio.run, listen())
        try:
            yield woken
        finally:
            done.set()
        listener.result()


def assert_gate_works(agent, reviewer):
    request = agent.ask()
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(agent.read, request, "?wait=60")
        ok(reviewer.approve(request))
        assert poll.result()["status"] == "approved"
    assert ok(agent.redeem(request))["proceed"] is True


def is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@production
def test_two_workers_give_one_winner_and_end_with_a_killed_parent(
    server_env, tmp_path, monkeypatch, agent, reviewer
):
    with Server(tmp_path, env=server_env, options=["--workers=2"]) as server:
        monkeypatch.setattr(Caller, "url", server.url)
        assert_gate_works(agent, reviewer)
        request = agent.ask()
        ok(reviewer.approve(request))
        answers = at_once(*[partial(agent.redeem, request)] * 20)
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 19

        server.kill()
        eventually(lambda: is_free(server.port))
    assert "Traceback" not in server.output


@pytest.mark.sqlite_only
def test_several_workers_need_postgresql(server_env, tmp_path):
    done = Server(tmp_path, env=server_env).run("serve", "--port=0", "--workers=2", check=False)
    assert (done.returncode, "DATABASE_URL" in done.stderr) == (2, True)


@production
def test_a_wakeup_crosses_processes_and_all_carries_on_through_a_redis_restart(
    server, redis_server, settings, agent, reviewer
):
    def assert_a_write_rings():
        woken.clear()
        # Wake-ups are dropped until the subscription stands, so write until one arrives.
        eventually(lambda: agent.ask() and woken.wait(0.3))

    with listening(settings, redis_server.url) as woken, Worker(server) as worker:
        assert_a_write_rings()
        worker.wait_for_work()
        redis_server.kill()
        try:
            assert server.is_ready()
            assert_gate_works(agent, reviewer)
        finally:
            redis_server.start()
        assert_a_write_rings()

        unwatched = agent.ask(timeout_seconds=1)
        eventually(lambda: history(unwatched) == ["submitted", "expired"])
        woken.clear()
        server.add_agent("added-by-a-command")
        assert woken.wait(60)


@production
def test_calls_are_refused_while_postgresql_is_down_and_carry_on_after(server, postgresql, agent, reviewer):
    waiting, approved = agent.ask(), agent.ask({"command": "rm approved.txt"})
    ok(reviewer.approve(approved))
    with Worker(server) as worker:
        worker.wait_for_work()
        connection.close()
        postgresql.stop()
        try:
            assert httpx.get(f"{server.url}/healthz", timeout=60).status_code == 503
            assert refusal(agent.submit({"command": "ls"}, attempt="never-stored")) == (503, "unavailable")
            assert refusal(agent.redeem(approved)) == (503, "unavailable")
        finally:
            postgresql.start()
        assert ok(agent.redeem(approved))["proceed"] is True
        assert agent.read(waiting)["status"] == "pending"
        assert_gate_works(agent, reviewer)
        unwatched = agent.ask(timeout_seconds=1)
        eventually(lambda: history(unwatched) == ["submitted", "expired"])
