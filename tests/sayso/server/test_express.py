"""The express thread behind the bridge, with the real views."""

import asyncio
import json
import threading

import pytest
from django.core.wsgi import get_wsgi_application
from django.db import connections

from approvals.models import ApprovalRequest
from core.db import lockstep
from sayso.server import express
from sayso.server.callers import Lanes
from sayso.server.express import Express
from sayso.server.wsgi_bridge import WSGIBridge
from tests.support.cast import MEDIUM, Bot
from tests.support.loops import on_a_loop
from tests.support.processes import PATIENCE_SECONDS


@pytest.fixture(autouse=True)
def patient(db, monkeypatch):
    monkeypatch.setattr(express, "STALL_SECONDS", PATIENCE_SECONDS)


async def in_one_round(runner, *calls):
    """Its thread is kept busy until all are queued."""
    runner._thread.submit((queued := threading.Event()).wait)
    tasks = [asyncio.create_task(each) for each in calls]
    await asyncio.sleep(0)
    queued.set()
    return tasks


def test_a_read_does_not_wait_for_its_rounds_commit():
    synced = threading.Event()

    def commit(items):
        synced.wait(PATIENCE_SECONDS)
        return items

    @on_a_loop
    async def main():
        runner, share = Express(), Lanes().agents.share_of("bot")
        write, read = await in_one_round(
            runner,
            runner.run(lambda: lockstep.together(commit, "written", last=True), share),
            runner.run(lambda: "read", share),
        )
        answered = await read, write.done()
        synced.set()
        return *answered, await write

    assert main() == ("read", False, "written")


def test_a_call_does_not_wait_long_for_a_stuck_commit(monkeypatch):
    monkeypatch.setattr(express, "STALL_SECONDS", 0.01)
    monkeypatch.setattr(express, "COMMIT_STALL_SECONDS", 0.01)
    began, synced = threading.Event(), threading.Event()

    def commit(items):
        began.set()
        synced.wait(PATIENCE_SECONDS)
        return items

    @on_a_loop
    async def main():
        runner, share = Express(), Lanes().agents.share_of("bot")
        stuck = asyncio.create_task(
            runner.run(lambda: lockstep.together(commit, "written", last=True), share)
        )
        await asyncio.sleep(0)
        began.wait(PATIENCE_SECONDS)  # This holds the loop, so no stall is seen before the commit.
        behind = await runner.run(lambda: "served in a round", share), stuck.done()
        synced.set()
        return *behind, await stuck

    assert main() == (None, False, "written")


def test_a_round_that_breaks_fails_its_calls_and_not_the_next(monkeypatch):
    errors = [None, OSError("The connection cannot be closed.")]

    def fail_once():
        if error := errors.pop():
            raise error

    @on_a_loop
    async def main():
        runner, share = Express(), Lanes().agents.share_of("bot")
        with pytest.raises(OSError, match="cannot be closed"):
            await runner.run(lambda: "first", share)
        return await runner.run(lambda: "second", share)

    monkeypatch.setattr(express, "close_old_connections", fail_once)
    assert main() == "second"


def test_a_call_that_leaves_its_batch_is_answered_and_counted_once(agent, settings):
    settings.MAX_CALLS_PER_MINUTE, other = 1, Bot("other")

    @on_a_loop
    async def main():
        bridge = WSGIBridge(get_wsgi_application(), lanes := Lanes())

        async def submit(bot, **fields):
            body, sent = json.dumps({"tool": "Bash", "arguments": MEDIUM, **fields}).encode(), asyncio.Queue()
            headers = {"host": "localhost", "authorization": f"Bearer {bot.secret}"}
            headers |= {"content-type": "application/json", "content-length": str(len(body))}
            scope = {"method": "POST", "path": "/api/v1/requests", "query_string": b"", "http_version": "1.1"}
            scope |= {"has_key": True, "share": lanes.agents.share_of(bot.secret)}
            scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
            await bridge(scope, lambda: asyncio.sleep(0, {"body": body}), sent.put)
            return (await sent.get())["status"]

        calls = await in_one_round(bridge._express, submit(agent, unless_held=True), submit(other))
        statuses = await asyncio.gather(*calls)
        for threads in (bridge._pool, bridge._express._thread):
            threads.submit(connections.close_all).result()
        return statuses

    assert main() == [409, 201]
    assert ApprovalRequest.objects.get().agent == other.model
