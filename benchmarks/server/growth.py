"""What a long history costs."""

from contextlib import ExitStack
from functools import partial
from urllib.parse import quote

from benchmarks.server.calls import measure_latency
from benchmarks.server.stage import Stage, set_stage
from benchmarks.server.turns import take_turns
from benchmarks.server.waking import HELD
from benchmarks.server.wire import REQUESTS, connect, median_milliseconds

OPEN = 10_000
PATIENT = "version: 1\ntiers: {medium: {handling: review, timeout: 12h, escalate_after: 11h}}"
SMALL, LARGE = 100_000, 1_000_000


async def fill(stage: Stage, past: int) -> None:
    with stage.server() as server:
        server.load_policy(PATIENT)
        await measure_latency(server.port, stage.agents[0], 1)
        async with connect(server.port, stage.agents[1]) as agent:
            await agent.call(REQUESTS, HELD)
    stage.seed("fill", "redeemed", past)
    stage.seed("fill", "pending", OPEN, "bare")


async def time_submit(stage: Stage, port: int) -> float:
    return await measure_latency(port, stage.agents[0])


async def time_page(path: str, count: int, stage: Stage, port: int) -> float:
    async with connect(port, stage.browsers[0]) as browser:
        return await median_milliseconds(lambda: browser.fetch(path), count)


MEASURES = {
    "submit": time_submit,
    "inbox": partial(time_page, "/", 5),
    "history": partial(time_page, "/?tab=history", 5),
}


SEARCHES = {
    "nothing": "needle",
    "nothing, in Chinese": "客户",
    "nothing, though each word is there": "order 4711 4712",
    "nothing, with two letters": "zq",
    "one request": "order 471100",
    "every request": "git",
}


async def time_searches(database: str) -> None:
    with set_stage(database) as stage:
        with stage.server() as server:
            await measure_latency(server.port, stage.agents[0], 1)
        stage.seed("fill", "redeemed", LARGE, "bare")
        with stage.server() as server:
            for name, text in SEARCHES.items():
                milliseconds = await time_page(f"/?tab=history&q={quote(text)}", 9, stage, server.port)
                print(f"a search of {LARGE:,} requests that finds {name}: {milliseconds:.0f} ms")


async def compare_small_with_large(database: str) -> None:
    with ExitStack() as stack:
        installs = []
        for past in (SMALL, LARGE):
            stage = stack.enter_context(set_stage(database))
            await fill(stage, past)
            installs.append((stage, stack.enter_context(stage.server()).port))
        for name, measure in MEASURES.items():
            small, large = await take_turns(*(partial(measure, *install) for install in installs))
            print(
                f"{name}, {OPEN:,} open: {small.median:.1f} ms with {SMALL:,} past requests, "
                f"{large.median:.1f} ms with {LARGE:,} ({large.ratio:.2f}x)"
            )
