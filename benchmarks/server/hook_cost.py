"""The hook's row, from `benchmarks/hook.py`."""

import statistics
import tempfile
from functools import cache
from pathlib import Path

from benchmarks import hook
from benchmarks.server.options import Options
from benchmarks.server.targets import Result, Target


async def compare_with_interpreter(options: Options) -> list[Result]:
    costs = _measure()
    bare = costs[hook.BARE]
    for name, cost in costs.items():
        print(
            f"{name}: the agent waits {cost.wait_ms:.0f} ms ({cost.wait_ms / bare.wait_ms:.2f}x), "
            f"{cost.cpu_ms:.0f} ms of CPU ({cost.cpu_ms / bare.cpu_ms:.2f}x)"
        )
    return [(Target.HOOK, (costs[hook.BEFORE].wait_ms + costs[hook.AFTER].wait_ms) / 2 / bare.wait_ms)]


@cache
def _measure() -> dict[str, hook.Cost]:
    """Once, on SQLite: nearly all of a run is the hook's own start."""
    with tempfile.TemporaryDirectory() as folder, hook.start_sayso(folder) as environment:
        costs = hook.collect_costs(Path(folder), environment, [])
    return {
        name: hook.Cost(*map(statistics.median, zip(*costs[name], strict=True)))
        for name in (hook.BARE, hook.BEFORE, hook.AFTER, hook.BRIEF)
    }
