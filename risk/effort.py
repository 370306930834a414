"""A limit on the work spent on one call. It is counted and not timed, so a verdict never depends on load."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from risk.enums import Risk
from risk.steps import Finding

# What each piece of work counts for, roughly in microseconds.
LINE = 1
SQL_TOKEN = 3
WORD = 5
PARSER_MOVE = 5
NAME = 20
PATH = 40
COMMAND = 60
STATEMENT = 100
REQUEST = 150
CHARACTERS_PER_UNIT = 32


class Exhausted(Exception):
    pass


@dataclass(slots=True)
class Allowance:
    left: int

    @property
    def ran_out(self) -> bool:
        return self.left < 0


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def limit(units: int) -> Iterator[Allowance]:
    """The block is abandoned once it has spent this much."""
    allowance = Allowance(units)
    reset = _allowance.set(allowance)
    try:
        with suppress(Exhausted):
            yield allowance
    finally:
        _allowance.reset(reset)


def too_large(cause: str) -> Finding:
    """Nobody may approve what was not read to its end, since the part that matters can come last."""
    message = f"This call is too large to check: {cause}. Send it in parts, as several smaller calls."
    return Finding("too-large", Risk.FORBIDDEN, message)


def spend(units: int, text: str = "") -> None:
    """`text` is something that the work reads through."""
    if allowance := _allowance.get():
        allowance.left -= units + len(text) // CHARACTERS_PER_UNIT
        if allowance.left < 0:
            raise Exhausted
