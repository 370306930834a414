"""A machine's speed drifts, so whatever is compared is measured in turns."""

import statistics
from collections.abc import Awaitable, Callable
from typing import NamedTuple

ROUNDS = 5


class Figure(NamedTuple):
    median: float
    ratio: float
    """The median, over the rounds, of this figure divided by the first."""


async def take_turns(*measures: Callable[[], Awaitable[float]], rounds: int = ROUNDS) -> list[Figure]:
    results = [[await measure() for measure in measures] for _ in range(rounds)]
    return [
        Figure(
            statistics.median(each[index] for each in results),
            statistics.median(each[index] / each[0] for each in results),
        )
        for index in range(len(measures))
    ]
