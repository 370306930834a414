"""The order in which long polls reach the view, which here answers only when the test lets it."""

import asyncio
from uuid import uuid4

from approvals.live.long_polls import PAUSE_SECONDS, ROUTINE_READS_AT_ONCE, LongPollMiddleware, Waiters
from audit.follower import Notice
from sayso.server.callers import Lanes
from tests.support.loops import on_a_loop


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


class StoppedClock:
    def __init__(self):
        loop = asyncio.get_running_loop()
        self.now = loop.time()
        loop.time = lambda: self.now

    async def advance(self, *, pauses):
        self.now += pauses * PAUSE_SECONDS
        await settle()


class Crowd:
    def __init__(self, size):
        self.lane = Lanes().agents
        self.ids = [str(uuid4()) for _ in range(size)]
        self.read, self.open, self.waiters = [], asyncio.Event(), Waiters()
        self.inboxes = {id: asyncio.Queue() for id in self.ids}
        self.polls = LongPollMiddleware(self.view, self.waiters)
        self.tasks = [asyncio.create_task(self.poll(id)) for id in self.ids]

    async def view(self, scope, receive, send):
        if scope["method"] == "POST":
            return
        self.read.append(scope["path"].rpartition("/")[2])
        await self.open.wait()
        await send({"headers": []})

    async def poll(self, id, caller="crowd"):
        scope = {"method": "GET", "path": f"/api/v1/requests/{id}", "query_string": b"wait=60"}
        scope["share"] = self.lane.share_of(caller)
        await self.polls(scope, self.inboxes[id].get, asyncio.Queue().put)

    async def post(self, *, is_person):
        await self.polls({"method": "POST", "query_string": b"", "is_person": is_person}, None, None)

    async def let_reads_end(self):
        """Those that start next are held again."""
        self.open.set()
        self.open.clear()
        await settle()

    async def finish(self):
        self.open.set()
        await asyncio.gather(*self.tasks)


@on_a_loop
async def test_polls_take_turns_and_a_decision_jumps_the_queue():
    crowd = Crowd(20)
    await settle()
    assert crowd.read == crowd.ids[:ROUTINE_READS_AT_ONCE]
    crowd.waiters.notify([Notice(1, "request.approved", crowd.ids[-1], "", "")])
    await settle()
    assert crowd.read[ROUTINE_READS_AT_ONCE:] == crowd.ids[-1:]
    await crowd.finish()
    assert crowd.read[ROUTINE_READS_AT_ONCE + 1 :] == crowd.ids[ROUTINE_READS_AT_ONCE:-1]


@on_a_loop
async def test_a_poll_does_not_wait_for_all_of_another_callers():
    crowd, other = Crowd(20), str(uuid4())
    await settle()
    crowd.inboxes[other] = asyncio.Queue()
    crowd.tasks.append(asyncio.create_task(crowd.poll(other, "other")))
    await settle()
    await crowd.finish()
    assert crowd.read.index(other) == ROUTINE_READS_AT_ONCE + 1


@on_a_loop
async def test_callers_that_leave_the_queue_are_not_read_and_cost_no_places():
    crowd = Crowd(20)
    await settle()
    for id in crowd.ids[5:]:
        crowd.inboxes[id].put_nowait({"type": "http.disconnect"})
    await settle()
    await crowd.finish()
    assert crowd.read == crowd.ids[:5]

    crowd.open.clear()
    crowd.tasks = [asyncio.create_task(crowd.poll(id)) for id in crowd.ids[:5]]
    await settle()
    assert crowd.read[5:] == crowd.ids[:ROUTINE_READS_AT_ONCE]
    await crowd.finish()


@on_a_loop
async def test_the_queue_pauses_for_a_persons_write_and_not_for_an_agents():
    clock, crowd = StoppedClock(), Crowd(20)
    await settle()
    await crowd.post(is_person=False)
    await crowd.let_reads_end()
    assert len(crowd.read) == 2 * ROUTINE_READS_AT_ONCE

    await crowd.post(is_person=True)
    await crowd.let_reads_end()
    assert len(crowd.read) == 2 * ROUTINE_READS_AT_ONCE
    await clock.advance(pauses=1.1)
    await crowd.finish()
    assert crowd.read == crowd.ids


@on_a_loop
async def test_a_woken_poll_is_read_at_once_and_pauses_the_queue():
    clock, crowd = StoppedClock(), Crowd(20)
    await settle()
    for id in crowd.ids[-2:]:
        crowd.waiters.notify([Notice(1, "request.approved", id, "", "")])
        await settle()
        await crowd.let_reads_end()
    assert crowd.read[ROUTINE_READS_AT_ONCE:] == crowd.ids[-2:]
    await clock.advance(pauses=1.1)
    await crowd.finish()


@on_a_loop
async def test_a_stream_of_decisions_leaves_the_queue_half_of_the_time():
    clock, crowd, moved = StoppedClock(), Crowd(40), []
    await settle()
    for _ in range(8):
        await crowd.post(is_person=True)
        before = len(crowd.read)
        await crowd.let_reads_end()
        moved.append(len(crowd.read) > before)
        await clock.advance(pauses=0.6)
    assert moved == [False, False, True, True] * 2
    await crowd.finish()
