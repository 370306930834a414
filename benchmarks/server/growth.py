"""What a long history costs, beside one that is a tenth as long."""

from contextlib import ExitStack
from functools import partial
from urllib.parse import quote

from benchmarks.server.options import Options
from benchmarks.server.stage import Stage, set_stage
from benchmarks.server.targets import Result
from benchmarks.server.traffic import ALLOWED, HELD, Sayso, make_call
from benchmarks.server.turns import take_turns
from benchmarks.server.wire import connect, time_milliseconds

OPEN = 10_000
PATIENT = "version: 1\ntiers: {medium: {handling: review, timeout: 12h, escalate_after: 11h}}"
SEARCHES = {
    "nothing": "needle",
    "nothing, in Chinese": "客户",
    "nothing, though each word is there": "order 4711 4712",
    "nothing, with two letters": "zq",
    "a few requests": '"order_id: 4711"',
    "every past request": "oneline",
}
PAGES = {"inbox": "/", "history": "/?tab=history"} | {
    f"a search that finds {name}": f"/?tab=history&q={quote(text)}" for name, text in SEARCHES.items()
}


async def fill(stage: Stage, past: int) -> None:
    stage.server().load_policy(PATIENT)
    with stage.sayso() as sayso:
        await submit(sayso)
        await sayso.submit(make_call(HELD[:1], 1) | {"timeout_seconds": 12 * 3600}, 1, expect="pending")
    stage.seed("fill", "redeemed", past)
    stage.seed("fill", "pending", OPEN, "bare")


async def submit(sayso: Sayso) -> None:
    await sayso.submit(make_call(ALLOWED[:1], 0), 0, expect="redeemed")


async def time_submit(stage: Stage, sayso: Sayso) -> float:
    return await time_milliseconds(partial(submit, sayso))


async def time_page(path: str, stage: Stage, sayso: Sayso) -> float:
    async with connect(sayso.port, stage.browsers[0]) as browser:
        return await time_milliseconds(partial(browser.fetch, path))


async def compare_short_with_long(options: Options) -> list[Result]:
    sizes = options.history // 10, options.history
    measures = {"an allowed call": time_submit} | {
        name: partial(time_page, path) for name, path in PAGES.items()
    }
    with ExitStack() as stack:
        stages = [stack.enter_context(set_stage(options.database)) for _ in sizes]
        for stage, past in zip(stages, sizes, strict=True):
            await fill(stage, past)
        installs = [(stage, stack.enter_context(stage.sayso())) for stage in stages]
        print(f"{OPEN:,} open requests, and {sizes[0]:,} or {sizes[1]:,} past ones")
        for name, measure in measures.items():
            short, long = await take_turns(
                [partial(measure, *install) for install in installs], options.rounds
            )
            print(f"  {name}: {short.median:.0f} or {long.median:.0f} ms ({long.ratio_to(short):.2f}x)")
    return []
