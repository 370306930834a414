"""How soon an agent hears of a decision, and a page of a request: alone, and in a crowd."""

import asyncio
import json
import re
import resource
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.client import connect as connect_socket

from benchmarks.server.calls import measure_latency
from benchmarks.server.stage import Stage, set_stage
from benchmarks.server.turns import ROUNDS, take_turns
from benchmarks.server.wire import REQUESTS, Line, connect

HELD = {"tool": "Bash", "arguments": {"command": "rm notes.txt"}}
APPROVE = {"decision": "approve", "revision": 1}
SAMPLES = 7
PAUSE_SECONDS = 0.15
WAITERS = 5000
RENEWAL_ROUNDS = 5  # Few enough to end before the crowd has settled down again.


class Page:
    """Does what the inbox's script does: takes rows from the socket, and fetches the list when told to."""

    def __init__(self, port: int, cookie: str) -> None:
        self._port, self._cookie = port, cookie
        self._due = asyncio.Event()
        self._pause_seconds = 0.0
        self.rows: asyncio.Queue[tuple[str, float]] = asyncio.Queue()

    async def listen(self, socket: ClientConnection) -> None:
        async for text in socket:
            message = json.loads(text)
            for row in message["rows"]:
                if row["tabs"]:
                    self.rows.put_nowait((row["id"], time.perf_counter()))
            self._pause_seconds = message["pause"] / 1000
            self._due.set()

    async def keep_fetching(self) -> None:
        while await self._due.wait():
            await asyncio.sleep(self._pause_seconds)
            self._due.clear()
            async with connect(self._port, self._cookie) as line:
                await line.fetch("/", header="Sayso-Part: list")


@asynccontextmanager
async def open_page(port: int, cookie: str) -> AsyncIterator[Page]:
    page, headers = Page(port, cookie), [tuple(cookie.split(": "))]
    address = f"://127.0.0.1:{port}"
    async with connect_socket(
        f"ws{address}/live", origin=f"http{address}", additional_headers=headers, proxy=None
    ) as socket:
        tasks = [asyncio.create_task(page.listen(socket)), asyncio.create_task(page.keep_fetching())]
        yield page
        for task in tasks:
            task.cancel()


async def time_waking(stage: Stage, *, writes_to: int, waits_on: int) -> float:
    seconds = []
    async with (
        connect(waits_on, stage.agents[0]) as agent,
        connect(writes_to, stage.reviewers[0]) as reviewer,
    ):
        for _ in range(SAMPLES):
            path = f"{REQUESTS}/{(await agent.call(REQUESTS, HELD))['id']}"
            agent.send(f"{path}?wait=30")
            await asyncio.sleep(PAUSE_SECONDS)
            started = time.perf_counter()
            reviewer.send(f"{path}/decisions", APPROVE)
            if json.loads(await agent.receive())["status"] != "approved":
                raise RuntimeError("The agent was not woken.")
            seconds.append(time.perf_counter() - started)
            await reviewer.receive()
    return 1000 * statistics.median(seconds)


async def time_showing(stage: Stage, *, writes_to: int, waits_on: int) -> float:
    seconds = []
    async with connect(writes_to, stage.agents[0]) as agent, open_page(waits_on, stage.browsers[0]) as page:
        for _ in range(SAMPLES):
            await asyncio.sleep(2 * PAUSE_SECONDS)
            started = time.perf_counter()
            id = (await agent.call(REQUESTS, HELD))["id"]
            while (row := await page.rows.get())[0] != id:
                pass
            seconds.append(row[1] - started)
            await agent.call(f"{REQUESTS}/{id}/cancel", {})
    return 1000 * statistics.median(seconds)


async def compare_with_baseline(database: str) -> None:
    with ExitStack() as stack:
        stage = stack.enter_context(set_stage(database))
        baseline = partial(measure_latency, stack.enter_context(stage.baseline()).port, stage.agents[0])
        first = stack.enter_context(stage.server())
        others = {"one process": first}
        if stage.postgresql:
            others["across processes"] = stack.enter_context(stage.server())
        for name, other in others.items():
            ports = {"writes_to": first.port, "waits_on": other.port}
            stock, *figures = await take_turns(
                baseline, partial(time_waking, stage, **ports), partial(time_showing, stage, **ports)
            )
            for what, (median, ratio) in zip(("agent awake", "row on page"), figures, strict=True):
                print(f"{what}, {name}: {median:.1f} ms ({ratio:.2f}x of {stock.median:.1f})")


class Crowd:
    """Agents that wait for ever, a minute at a time."""

    def __init__(self) -> None:
        self.renewals = 0
        self.renewing = asyncio.Event()
        self.polls: list[asyncio.Task[None]] = []

    async def gather(self, stage: Stage, port: int, stack: AsyncExitStack) -> None:
        asking = await stack.enter_async_context(connect(port, stage.agents[1]))
        ids = [(await asking.call(REQUESTS, HELD))["id"] for _ in range(WAITERS)]
        for cookie in stage.browsers:
            await stack.enter_async_context(open_page(port, cookie))
        lines = [await stack.enter_async_context(connect(port, stage.agents[1])) for _ in ids]
        for line, id in zip(lines, ids, strict=True):
            self.polls.append(asyncio.create_task(self._keep_waiting(line, id)))
            stack.callback(self.polls[-1].cancel)
        await asyncio.sleep(1)
        await asking.call(f"{REQUESTS}/{ids[0]}?wait=0")  # Answered once every poll ahead of it is waiting.

    async def _keep_waiting(self, line: Line, id: str) -> None:
        while (await line.call(f"{REQUESTS}/{id}?wait=60"))["status"] == "pending":
            self.renewals += 1
            self.renewing.set()


async def compare_alone_with_crowd(database: str) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * WAITERS), most_files))
    async with AsyncExitStack() as stack:
        stages = [stack.enter_context(set_stage(database, pages=200)) for _ in range(2)]
        servers = [stack.enter_context(stage.server()) for stage in stages]
        measures = [
            partial(time_waking, stage, writes_to=server.port, waits_on=server.port)
            for stage, server in zip(stages, servers, strict=True)
        ]
        crowd = Crowd()
        await crowd.gather(stages[1], servers[1].port, stack)

        async def report(when: str, rounds: int) -> None:
            before = crowd.renewals
            alone, crowded = await take_turns(*measures, rounds=rounds)
            print(
                f"{when}: awake in {crowded.median:.1f} ms ({crowded.ratio:.2f}x of {alone.median:.1f}), "
                f"{crowd.renewals - before:,} polls renewed meanwhile"
            )

        await report("all waiting", ROUNDS)
        await crowd.renewing.wait()
        await report("all polling again at once", RENEWAL_ROUNDS)
        status = dict(
            re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{servers[1].process.pid}/status").read_text())
        )
        print(
            f"{sum(not poll.done() for poll in crowd.polls):,} waiting agents and {len(stages[1].browsers)} pages: "
            f"peak {int(status['VmHWM']) // 1024} MiB, {status['Threads']} threads"
        )
