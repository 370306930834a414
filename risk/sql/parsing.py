"""sqlglot, kept quiet and within a budget."""

import logging
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.parser import Parser

from risk import effort

# The parser backtracks, on some nestings exponentially. Honest SQL takes under 10 moves a token.
MOVES_PER_TOKEN = 40
MAX_DEPTH = 40

_moves_left: ContextVar[list[int]] = ContextVar("moves_left")

# Its warnings quote the statement, and an agent's arguments must stay out of the server's log.
logging.getLogger("sqlglot").addFilter(lambda record: _moves_left.get(None) is None)


def parse_statement(text: str, dialects: Sequence[str]) -> Any:
    """The tree from the first dialect that understands the statement, or None."""
    for name in dialects:
        effort.spend(effort.STATEMENT + len(text) // 2)
        budget = [0]
        reset = _moves_left.set(budget)
        try:
            dialect, parser = _load(name)
            tokens = dialect.tokenize(text)
            budget[0] = MOVES_PER_TOKEN * (len(tokens) + 10)
            (tree,) = parser(dialect=dialect).parse(tokens, text)
        except effort.Exhausted:
            raise
        except Exception:  # On odd input sqlglot raises far more than its own errors.
            continue
        finally:
            _moves_left.reset(reset)
        if tree is not None and not tree.find(exp.Command):
            return tree
    return None


def is_too_deep(words: Sequence[str]) -> bool:
    depth = 0
    for word in words:
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if depth > MAX_DEPTH:
            return True
    return False


def is_dialect(name: str) -> bool:
    return Dialect.get(name) is not None


@cache
def _load(name: str) -> tuple[Dialect, type[Parser]]:
    dialect = Dialect.get_or_raise(name)
    base: Any = dialect.parser_class

    def advance(parser: Parser, times: int = 1) -> None:
        effort.spend(effort.PARSER_MOVE)
        budget = _moves_left.get()
        budget[0] -= 1
        if budget[0] < 0:
            raise TimeoutError
        base._advance(parser, times)

    return dialect, type("BoundedParser", (base,), {"_advance": advance})
