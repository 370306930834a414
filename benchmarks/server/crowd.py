"""What thousands of waiting agents and many open pages cost: in wake time, and in memory."""

import asyncio
import re
import resource
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from benchmarks.server.options import Options
from benchmarks.server.stage import set_stage
from benchmarks.server.targets import Result, Target
from benchmarks.server.traffic import CALLERS, HELD, Sayso, make_call
from benchmarks.server.turns import TURN_SECONDS, Figure, collate, take_round, take_turns
from benchmarks.server.waking import SAMPLES_PER_ROUND, open_page, time_waking
from benchmarks.server.wire import Line, call_once, connect

PAGES = 200
WAIT_SECONDS = 35
ASKING_AT_ONCE = 16
# The wake time is that of caller 0.
CROWD = range(1, CALLERS)


class Crowd:
    """Many agents' requests that nobody decides, each with a long poll that is renewed for ever."""

    def __init__(self, sayso: Sayso, size: int) -> None:
        self._sayso, self._size = sayso, size
        self._keys: dict[str, str] = {}
        """By each request's path."""
        self._renewals = 0
        self.polls: list[asyncio.Task[None]] = []
        self.first_renewed, self._all_renewed = asyncio.Event(), asyncio.Event()

    async def ask(self) -> None:
        async def keep_asking(first: int) -> None:
            for number in range(first, self._size, ASKING_AT_ONCE):
                caller = CROWD[number % len(CROWD)]
                path = await self._sayso.submit(make_call(HELD, caller), caller, expect="pending")
                self._keys[path] = self._sayso.agents[caller]

        await asyncio.gather(*map(keep_asking, range(ASKING_AT_ONCE)))

    async def start_waiting(self, stack: AsyncExitStack) -> None:
        lines = {
            path: await stack.enter_async_context(connect(self._sayso.port, key))
            for path, key in self._keys.items()
        }
        for path, line in lines.items():
            self.polls.append(asyncio.create_task(self._keep_waiting(line, path)))
            stack.callback(self.polls[-1].cancel)
        await asyncio.sleep(1)
        await self._settle()

    async def finish_renewing(self) -> None:
        await self._all_renewed.wait()
        await self._settle()

    async def _settle(self) -> None:
        """An agent's polls are read in order, so these are answered once the others are waiting."""
        for key, path in {key: path for path, key in self._keys.items()}.items():
            await call_once(self._sayso.port, key, f"{path}?wait=0", None)

    async def _keep_waiting(self, line: Line, path: str) -> None:
        while (await line.call(f"{path}?wait={WAIT_SECONDS}"))["status"] == "pending":
            self._renewals += 1
            self.first_renewed.set()
            if self._renewals == self._size:
                self._all_renewed.set()


async def compare_idle_with_crowded(options: Options) -> list[Result]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2 * options.waiters + 4096), most_files))
    async with AsyncExitStack() as stack:
        idle = stack.enter_context(stack.enter_context(set_stage(options.database)).sayso())
        stage = stack.enter_context(set_stage(options.database, pages=PAGES))
        crowded = stack.enter_context(stage.sayso())
        measures = [partial(time_waking, sayso) for sayso in (idle, crowded)]

        crowd = Crowd(crowded, options.waiters)
        await crowd.ask()
        for cookies in zip(stage.browsers[::2], stage.browsers[1::2], strict=True):
            await asyncio.gather(
                *(stack.enter_async_context(open_page(crowded.port, each)) for each in cookies)
            )
        await crowd.start_waiting(stack)
        samples = options.rounds * SAMPLES_PER_ROUND
        _report("all waiting", *await take_turns(measures, samples))

        async with asyncio.timeout(WAIT_SECONDS + 2 * TURN_SECONDS):
            await crowd.first_renewed.wait()
            renewing, rounds = asyncio.create_task(crowd.finish_renewing()), []
            while not renewing.done() and len(rounds) < 2 * samples:
                rounds.append(await take_round(measures))
            if not renewing.cancel():
                renewing.result()
        ratio = _report("all renewing", *collate(rounds))

        for poll in crowd.polls:
            if poll.done():
                raise RuntimeError("One of the crowd stopped waiting.") from poll.exception()
        status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{crowded.pid}/status").read_text()))
        peak_mib = int(status["VmHWM"]) / 1024
        print(
            f"{options.waiters:,} waiting agents and {PAGES} pages: "
            f"peak {peak_mib:.0f} MiB, {status['Threads']} threads"
        )
    return [(Target.RENEWAL, ratio), (Target.MEMORY, peak_mib)]


def _report(when: str, idle: Figure, crowded: Figure) -> float:
    ratio = crowded.ratio_to(idle)
    print(
        f"{when}: awake in {crowded.median:.1f} ms ({ratio:.2f}x of {idle.median:.1f}), "
        f"at worst {max(crowded.rounds):.0f} ms in {len(crowded.rounds)} decisions"
    )
    return ratio
