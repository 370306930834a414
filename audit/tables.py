"""Compares the tables that belong to no request with the log. Each is small enough to hold in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from django.db.models import Model

from audit import log
from audit.columns import STORED, Columns, Unlogged, find_difference
from audit.entries import Header
from audit.errors import Unsound
from audit.reading import batched, read_payloads, walk_types
from core import jsontext
from core.errors import LogError

TABLES: list[type["Table"]] = []
"""Every subclass of `Table`. An app imports its own when it is ready."""


class Row(NamedTuple):
    subject: str
    """Names the row in a sentence, and matches it with its entries."""
    columns: Columns
    name: str = ""


class Change(NamedTuple):
    header: Header
    payload: dict[str, Any]

    def read_stored(self, *names: str) -> dict[str, Any]:
        return {name: self.payload.get(STORED, {}).get(name, Unlogged.ANYTHING) for name in names}


class Table(ABC):
    model: ClassVar[type[Model]]
    types: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        TABLES.append(cls)

    def __init__(self) -> None:
        self.logged: dict[str, tuple[int, dict[str, Any]]] = {}
        """By subject, the latest entry's number and the columns that the row must have."""
        self._position = 0

    @abstractmethod
    def apply(self, change: Change) -> None:
        """Bring `logged` up to date with an entry of one of `types`."""

    @abstractmethod
    def read_rows(self) -> Iterator[Row]: ...

    def may_be_missing(self, subject: str) -> bool:
        return False

    def is_sound_in(self, ranges: Sequence[range]) -> bool:
        """For a table that grows with traffic: whether these entries' turn passes, so that no others need be read.

        Ranges that together cover the log must find whatever `find_fault` would.
        """
        return False

    def expect(self, subject: str, change: Change, /, **columns: Any) -> None:
        _, earlier = self.logged.get(subject, (0, {}))
        self.logged[subject] = (change.header.seq, earlier | columns)

    def find_fault(self) -> LogError | None:
        self._read_new_entries()
        unmatched = dict(self.logged)
        for subject, columns, name in self.read_rows():
            known_as = f"{subject} ({name})" if name else subject
            if subject not in unmatched:
                return LogError(f"The {known_as} is in the database, but the log never made it.")
            seq, logged = unmatched.pop(subject)
            if column := find_difference(columns, logged):
                return Unsound(seq, f"the {known_as} differs from it in `{column}`")
        for subject, (seq, _) in unmatched.items():
            if not self.may_be_missing(subject):
                return Unsound(seq, f"the {subject} is missing from the database")
        return None

    def _read_new_entries(self) -> None:
        for change in self.read_changes(self._position):
            self.apply(change)
            self._position = change.header.seq + 1

    def read_changes(self, start: int, end: int | None = None) -> Iterator[Change]:
        for headers in batched(walk_types(self.types, start=start, end=end)):
            for header, payload in zip(headers, read_payloads([each.seq for each in headers]), strict=True):
                if payload is None:
                    raise Unsound(header.seq, "its payload is missing")
                yield Change(header, jsontext.loads(payload.text))


def compare_tables(*ranges: range) -> None:
    """Raise LogError at the first difference. A scheduled run names the entries whose turn it is."""
    for table in (kind() for kind in TABLES):
        if not (ranges and table.is_sound_in(ranges)) and table.find_fault():
            with log.transaction():
                log.lock_head()  # No change can commit without it, so the table and the log stand at one moment.
                if fault := table.find_fault():
                    raise fault
