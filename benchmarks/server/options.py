from typing import NamedTuple


class Options(NamedTuple):
    """What a part measures on, and for how long. `scripts/benchmark --help` describes each."""

    database: str
    rounds: int
    waiters: int
    history: int
    tracekit: str | None
