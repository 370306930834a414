"""A low-risk shell call, authenticated, assessed, logged and redeemed in one round trip."""

import asyncio
import itertools
import statistics
import sys
import time
from collections.abc import Sequence

from benchmarks.server.stage import Stage
from benchmarks.server.wire import REQUESTS, Line, connect, median_milliseconds

CALLERS = 8
ROUNDS = 5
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


async def measure_latency(port: int, credential: str, count: int = 200) -> float:
    async with connect(port, credential) as line:
        return await median_milliseconds(lambda: call_low_risk(line), count)


async def measure_throughput(ports: Sequence[int], agents: Sequence[str], calls_each: int = 60) -> float:
    async def keep_calling(number: int) -> None:
        async with connect(ports[number % len(ports)], agents[number % len(agents)]) as line:
            for _ in range(calls_each):
                await call_low_risk(line)

    started = time.perf_counter()
    await asyncio.gather(*map(keep_calling, range(CALLERS)))
    return CALLERS * calls_each / (time.perf_counter() - started)


async def compare_with_baseline(stage: Stage) -> float:
    """Returns the baseline's latency. The two take turns, so that a busy moment does not fall on one alone."""
    with stage.baseline() as baseline, stage.server() as server:
        ports = (baseline, server.port)
        for port in ports:
            await measure_throughput([port], stage.agents, 10)
        rates = [
            [await measure_throughput([port], stage.agents[:1]) for port in ports] for _ in range(ROUNDS)
        ]
        times = [[await measure_latency(port, stage.agents[0]) for port in ports] for _ in range(ROUNDS)]
    stock_rate, rate = map(statistics.median, zip(*rates, strict=True))
    stock_time, latency = map(statistics.median, zip(*times, strict=True))
    print(f"baseline: {stock_rate:.0f} a second, median {stock_time:.1f} ms")
    print(
        f"low-risk call: {rate:.0f} a second ({rate / stock_rate:.2f}x), "
        f"median {latency:.1f} ms ({latency / stock_time:.2f}x)"
    )
    return float(stock_time)


async def compare_one_process_with_two(stage: Stage) -> None:
    timed, notes = (sys.executable, "-m", "benchmarks.server.timed_head"), stage.folder / "head-lock.txt"
    with stage.server(timed) as first, stage.server(timed) as second:
        await measure_throughput([first.port, second.port], stage.agents, 10)
        for ports in ([first.port], [first.port, second.port]):
            notes.write_text("")
            rate = statistics.median([await measure_throughput(ports, stage.agents) for _ in range(ROUNDS)])
            held = 1000 * statistics.median(map(float, notes.read_text().split()))
            print(
                f"{len(ports)} web process(es), {CALLERS} agents: {rate:.0f} a second, head held for {held:.2f} ms"
            )
