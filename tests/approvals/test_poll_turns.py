"""The order in which long polls reach the view, which here answers only when the test lets it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from uuid import uuid4

from approvals.live.long_polls import ROUTINE_READS_AT_ONCE, LongPollMiddleware, Waiters
from audit.follower import Notice
from sayso.server.callers import Lanes


def on_a_loop(test):
    # Playwright keeps a loop running in the main thread.
    @wraps(test)
    def run():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, asyncio.wait_for(test(), 30)).result()

    return run


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


class Crowd:
    def __init__(self, size):
        self.lane = Lanes().agents
        self.ids = [str(uuid4()) for _ in range(size)]
        self.read, self.open, self.waiters = [], asyncio.Event(), Waiters()
        self.inboxes = {id: asyncio.Queue() for id in self.ids}
        self.polls = LongPollMiddleware(self.view, self.waiters)
        self.tasks = [asyncio.create_task(self.poll(id)) for id in self.ids]

    async def view(self, scope, receive, send):
        self.read.append(scope["path"].rpartition("/")[2])
        await self.open.wait()
        await send({"headers": []})

    async def poll(self, id, caller="crowd"):
        scope = {"method": "GET", "path": f"/api/v1/requests/{id}", "query_string": b"wait=60"}
        scope["share"] = self.lane.share_of(caller)
        await self.polls(scope, self.inboxes[id].get, asyncio.Queue().put)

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
