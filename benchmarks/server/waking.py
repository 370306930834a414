"""How soon an agent hears of a decision, and a page of a request."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.client import connect as connect_socket

from benchmarks.server.options import Options
from benchmarks.server.stage import set_stage
from benchmarks.server.targets import Result
from benchmarks.server.tracekit import start_tracekit
from benchmarks.server.traffic import APPROVE, HELD, Sayso, make_call
from benchmarks.server.turns import TURN_SECONDS, Measure, take_turns
from benchmarks.server.wire import call_once, connect, time_milliseconds

SAMPLES_PER_ROUND = 4
PAUSE_SECONDS = 0.15


class Page:
    """Does what the inbox's script does: takes rows from the socket, and fetches the list when told to."""

    def __init__(self, port: int, cookie: str) -> None:
        self._port, self._cookie = port, cookie
        self._due = asyncio.Event()
        self._pause_seconds = 0.0
        self.loaded = asyncio.Event()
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
            self.loaded.set()


@asynccontextmanager
async def open_page(port: int, cookie: str) -> AsyncIterator[Page]:
    page, headers = Page(port, cookie), [tuple(cookie.split(": "))]
    address = f"://127.0.0.1:{port}"
    async with connect_socket(
        f"ws{address}/live", origin=f"http{address}", additional_headers=headers, proxy=None
    ) as socket:
        tasks = [asyncio.create_task(page.listen(socket)), asyncio.create_task(page.keep_fetching())]
        try:
            await asyncio.wait_for(page.loaded.wait(), TURN_SECONDS)
            yield page
        finally:
            for task in tasks:
                task.cancel()


async def time_waking(sayso: Sayso, *, waits_on: Sayso | None = None) -> float:
    path = await sayso.submit(make_call(HELD, 0), 0, expect="pending")
    async with (
        connect((waits_on or sayso).port, sayso.agents[0]) as agent,
        connect(sayso.port, sayso.reviewers[0]) as reviewer,
    ):
        agent.send(f"{path}?wait=25")
        await asyncio.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        reviewer.send(f"{path}/decisions", APPROVE)
        if json.loads(await agent.receive())["status"] != "approved":
            raise RuntimeError("The agent was not woken.")
        seconds = time.perf_counter() - started
        await reviewer.receive()
    return 1000 * seconds


async def time_showing(sayso: Sayso, cookie: str, *, waits_on: Sayso) -> float:
    async with open_page(waits_on.port, cookie) as page:
        await asyncio.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        path = await sayso.submit(make_call(HELD, 0), 0, expect="pending")
        while not path.endswith((row := await page.rows.get())[0]):
            pass
    await call_once(sayso.port, sayso.agents[0], f"{path}/cancel", {})
    return 1000 * (row[1] - started)


async def compare_wake_times(options: Options) -> list[Result]:
    async with AsyncExitStack() as stack:
        stage = stack.enter_context(set_stage(options.database))
        baseline, sayso = stack.enter_context(stage.baseline()), stack.enter_context(stage.sayso())

        async def time_after_pause(work: Callable[[], Awaitable[object]]) -> float:
            await asyncio.sleep(PAUSE_SECONDS)  # As the others do. A server that has just worked is quicker.
            return await time_milliseconds(work)

        measures: dict[str, Measure] = {
            "the baseline's create": partial(time_after_pause, lambda: baseline.create(make_call(HELD, 0))),
            "an allowed call, until it may run": partial(time_after_pause, sayso.submit_allowed),
        }
        waiting = {"": sayso}
        if stage.postgresql:
            waiting[", across processes"] = stack.enter_context(stage.sayso())
        for where, other in waiting.items():
            measures[f"decision to agent awake{where}"] = partial(time_waking, sayso, waits_on=other)
            measures[f"request to row on page{where}"] = partial(
                time_showing, sayso, stage.browsers[0], waits_on=other
            )
        if options.tracekit:
            tracekit = await stack.enter_async_context(start_tracekit(options.tracekit, stage.folder))
            measures["decision to agent awake, Tracekit"] = partial(tracekit.time_waking, PAUSE_SECONDS)
        figures = await take_turns(list(measures.values()), options.rounds * SAMPLES_PER_ROUND)
        for name, figure in zip(measures, figures, strict=True):
            print(f"{name}: {figure.median:.1f} ms ({figure.ratio_to(figures[0]):.2f}x)")
    return []
