"""How many calls a second go through, allowed at once or approved by a person."""

import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from benchmarks.server.stage import set_stage
from benchmarks.server.traffic import ALLOWED, Contender, make_call
from benchmarks.server.turns import take_turns
from benchmarks.server.wire import REQUESTS, connect, median_milliseconds

ROUND_SECONDS = 1.5
ROWS = (
    ("Allowed calls", "run_allowed", 8),
    ("Allowed calls", "run_allowed", 32),
    ("Approval cycles", "run_approved", 16),
)


def read_cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Load:
    """Callers that each start another call as soon as their last has ended."""

    def __init__(self, pid: int, call: Callable[[int], Awaitable[None]], callers: int) -> None:
        self._pid, self._call, self._callers = pid, call, callers
        self.cpu_ms: list[float] = []

    async def measure_rate(self, seconds: float = ROUND_SECONDS) -> float:
        async def keep_calling(caller: int) -> int:
            count = 0
            while time.perf_counter() < started + seconds:
                await self._call(caller)
                count += 1
            return count

        cpu_seconds, started = read_cpu_seconds(self._pid), time.perf_counter()
        count = sum(await asyncio.gather(*map(keep_calling, range(self._callers))))
        self.cpu_ms.append(1000 * (read_cpu_seconds(self._pid) - cpu_seconds) / count)
        return count / (time.perf_counter() - started)


async def measure_latency(port: int, credential: str, count: int = 50) -> float:
    async with connect(port, credential) as line:
        return await median_milliseconds(lambda: line.call(REQUESTS, make_call(ALLOWED[:1], 0)), count)


async def compare(contenders: Sequence[Contender], name: str, method: str, callers: int) -> None:
    loads = [Load(each.pid, getattr(each, method), callers) for each in contenders]
    for load in loads:
        await load.measure_rate(ROUND_SECONDS / 3)
        load.cpu_ms.clear()
    figures = await take_turns(*(load.measure_rate for load in loads))
    print(f"{name}, {callers} callers")
    for contender, load, (rate, ratio) in zip(contenders, loads, figures, strict=True):
        cpu_ms = statistics.median(load.cpu_ms)
        print(f"  {contender.name:9}{rate:5.0f} a second, {ratio:5.2f}x, {cpu_ms:5.1f} ms of its CPU each")


async def compare_with_baseline(database: str) -> None:
    with set_stage(database) as stage:
        stage.server().run("policy", "load", "coding")
        with stage.baseline() as baseline, stage.sayso() as sayso:
            for row in ROWS:
                await compare([baseline, sayso], *row)
