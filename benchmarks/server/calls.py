"""A low-risk shell call, authenticated, assessed, logged and redeemed in one round trip."""

import asyncio
import itertools
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from benchmarks.server.stage import set_stage
from benchmarks.server.turns import take_turns
from benchmarks.server.wire import REQUESTS, Line, connect, median_milliseconds

CALLERS = 8
_numbers = itertools.count()


async def call_low_risk(line: Line) -> None:
    # No two are alike, so that nothing can be saved by remembering one.
    number = next(_numbers)
    arguments = {"command": f"git log --oneline -{number} | head"}
    answer = await line.call(
        REQUESTS, {"tool": "Bash", "arguments": arguments, "attempt": f"attempt-{number}"}
    )
    if not answer.get("proceed", True):
        raise RuntimeError(f"The call was held: {answer['message']}")


async def measure_latency(port: int, credential: str, count: int = 50) -> float:
    async with connect(port, credential) as line:
        return await median_milliseconds(lambda: call_low_risk(line), count)


async def measure_throughput(ports: Sequence[int], agents: Sequence[str], calls_each: int = 25) -> float:
    async def keep_calling(number: int) -> None:
        async with connect(ports[number % len(ports)], agents[number % len(agents)]) as line:
            for _ in range(calls_each):
                await call_low_risk(line)

    started = time.perf_counter()
    await asyncio.gather(*map(keep_calling, range(CALLERS)))
    return CALLERS * calls_each / (time.perf_counter() - started)


async def compare_with_baseline(database: str) -> None:
    with set_stage(database) as stage, stage.baseline() as baseline, stage.server() as server:
        ports = (baseline, server.port)
        for port in ports:
            await measure_throughput([port], stage.agents)
        for name, agents in ((f"{CALLERS} agents", stage.agents), ("one agent", stage.agents[:1])):
            stock, ours = await take_turns(*(partial(measure_throughput, [port], agents) for port in ports))
            print(f"throughput, {name}: {ours.median:.0f} a second ({ours.ratio:.2f}x of {stock.median:.0f})")
        stock, ours = await take_turns(*(partial(measure_latency, port, stage.agents[0]) for port in ports))
        print(f"latency: {ours.median:.1f} ms ({ours.ratio:.2f}x of {stock.median:.1f})")


async def compare_one_process_with_two(database: str) -> None:
    timed = (sys.executable, "-m", "benchmarks.server.timed_head")
    with set_stage(database) as stage, stage.server(timed) as first, stage.server(timed) as second:
        notes, held = stage.folder / "head-lock.txt", defaultdict(list)

        async def measure(*ports: int) -> float:
            notes.write_text("")
            rate = await measure_throughput(ports, stage.agents)
            held[len(ports)] += map(float, notes.read_text().split())
            return rate

        await measure_throughput([first.port, second.port], stage.agents)
        figures = await take_turns(partial(measure, first.port), partial(measure, first.port, second.port))
    for count, (rate, ratio) in enumerate(figures, 1):
        milliseconds = 1000 * statistics.median(held[count])
        print(f"processes, {count}: {rate:.0f} a second ({ratio:.2f}x), head held for {milliseconds:.1f} ms")
