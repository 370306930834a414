"""How many calls a second go through, allowed at once or approved by a person."""

import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.server.options import Options
from benchmarks.server.stage import set_stage
from benchmarks.server.targets import Result, Target
from benchmarks.server.tracekit import start_tracekit
from benchmarks.server.traffic import Contender
from benchmarks.server.turns import take_turns

ROUND_SECONDS = 1.5
ROWS = (
    (Target.ALLOWED_BY_8, "run_allowed", 8),
    (Target.ALLOWED_BY_32, "run_allowed", 32),
    (Target.CYCLES, "run_approved", 16),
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

    async def warm_up(self) -> None:
        await self.measure_rate(ROUND_SECONDS / 3)
        self.cpu_ms.clear()


async def compare_rates(options: Options) -> list[Result]:
    async with AsyncExitStack() as stack:
        stage = stack.enter_context(set_stage(options.database))
        contenders: list[Contender] = [
            stack.enter_context(stage.baseline()),
            stack.enter_context(stage.sayso()),
        ]
        if options.tracekit:
            contenders.append(await stack.enter_async_context(start_tracekit(options.tracekit, stage.folder)))
        return [result for row in ROWS for result in await _compare(contenders, *row, options.rounds)]


async def _compare(
    contenders: Sequence[Contender], target: Target, method: str, callers: int, rounds: int
) -> list[Result]:
    loads = [Load(each.pid, getattr(each, method), callers) for each in contenders]
    for load in loads:
        await load.warm_up()
    stock, ours, *peers = figures = await take_turns([load.measure_rate for load in loads], rounds)
    print(target.title)
    for contender, load, figure in zip(contenders, loads, figures, strict=True):
        print(
            f"  {contender.name:9}{figure.median:5.0f} a second, {figure.ratio_to(stock):5.2f}x, "
            f"{statistics.median(load.cpu_ms):5.1f} ms of its CPU each"
        )
    results = [(target, ours.ratio_to(stock))]
    if target is Target.CYCLES:
        results += [(Target.CYCLES_BESIDE_TRACEKIT, ours.ratio_to(peer)) for peer in peers]
    return results
