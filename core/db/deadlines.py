"""How long Sayso waits for its database. docs/operations.md explains each figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

IDLE_SECONDS = 5
"""PostgreSQL ends a transaction that says nothing for this long, and so frees a frozen process's locks."""

LOCK_SECONDS = 8
"""For a statement in a transaction, its locks included. It outlasts one frozen holder of a lock."""

ANSWER_SECONDS = 10
"""For the answer to a statement in a transaction, or to a query on the path of every call."""

QUERY_SECONDS = 60
"""For the answer to any other query."""

are_lifted: ContextVar[bool] = ContextVar("deadlines_are_lifted", default=False)


def is_statement_timeout(error: Exception) -> bool:
    return getattr(error.__cause__, "sqlstate", None) == "57014"  # query_canceled


@contextmanager
def disabled() -> Iterator[None]:
    """For work that grows with the database, such as a migration. Enter it before its transaction begins."""
    token = are_lifted.set(True)
    try:
        yield
    finally:
        are_lifted.reset(token)
