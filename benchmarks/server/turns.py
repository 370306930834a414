"""A machine's speed drifts, so whatever is compared is measured in turns."""

import asyncio
import statistics
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

TURN_SECONDS = 120

Measure = Callable[[], Awaitable[float]]


class Figure(NamedTuple):
    rounds: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)

    def ratio_to(self, other: "Figure") -> float:
        return statistics.median(own / theirs for own, theirs in zip(self.rounds, other.rounds, strict=True))


async def take_round(measures: Sequence[Measure]) -> list[float]:
    return [await asyncio.wait_for(measure(), TURN_SECONDS) for measure in measures]


async def take_turns(measures: Sequence[Measure], rounds: int) -> list[Figure]:
    return collate([await take_round(measures) for _ in range(rounds)])


def collate(rounds: Sequence[Sequence[float]]) -> list[Figure]:
    return list(map(Figure, zip(*rounds, strict=True)))
