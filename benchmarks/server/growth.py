"""What a long history costs."""

from benchmarks.server.calls import measure_latency
from benchmarks.server.stage import Stage
from benchmarks.server.waking import HELD
from benchmarks.server.wire import REQUESTS, connect, median_milliseconds

OPEN = 10_000
PAST = (100_000, 1_000_000)
PAGES = {"inbox": "/", "history": "/?tab=history", "fruitless search of history": "/?tab=history&q=needle"}


async def compare_small_with_large(stage: Stage) -> None:
    with stage.server() as server:
        for past in PAST:
            await measure_latency(server.port, stage.agents[0], 1)
            stage.seed("fill", "redeemed", past)
            async with connect(server.port, stage.agents[1]) as agent:
                await agent.call(REQUESTS, HELD)
            stage.seed("fill", "pending", OPEN)
            times = {"submit": await measure_latency(server.port, stage.agents[0], 1000)}
            async with connect(server.port, stage.browsers[0]) as browser:
                for name, path in PAGES.items():
                    times[name] = await median_milliseconds(
                        lambda path=path: browser.fetch(path), 3 if "q=" in path else 25
                    )
            medians = ", ".join(f"{name} {median:.1f} ms" for name, median in times.items())
            print(f"{OPEN:,} open and {past:,} past requests: {medians}")
