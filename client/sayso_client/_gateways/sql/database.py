"""Measures a statement before the review, and runs it under the ceilings that were approved."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

from ... import _counts
from ..._errors import Refused, SaysoError, Unavailable
from .catalog import Connection, Tables, count_rows
from .counting import Change, Count, count_changes
from .statements import READ_ONLY_ADVICE, Kind, Statement, Uncountable
from .triggers import add_triggers
from .watching import SCHEMA, Watch, ensure_counters

MOST_ROWS = 1000
_MOST_CHARACTERS = 100_000
_MOST_REMEMBERED = 1000
_COUNT_SECONDS = 10
_DEFAULTS = {"connect_timeout": "10", "application_name": "sayso-client"}
_VERBS = {"insert": "added", "update": "changed", "upsert": "added or changed", "delete": "deleted"}


@dataclass
class Database:
    """Each use has a connection of its own, so that no setting, lock or temporary table outlasts a call."""

    url: str = field(repr=False)
    timeout_seconds: int
    _overruns: dict[str, dict[Change, int]] = field(default_factory=dict)
    """By statement, what a run that was rolled back had changed."""

    def identify(self) -> dict[str, Any]:
        with self._begin(_COUNT_SECONDS, read_only=True) as connection:
            return _identify(connection)

    def measure(self, statement: Statement) -> dict[str, Any]:
        with self._begin(min(_COUNT_SECONDS, self.timeout_seconds), read_only=True) as connection:
            facts = _identify(connection)
            _ensure_it_parses(connection, statement)
            if statement.kind is Kind.READ:
                return facts
            facts["counted_for"] = _digest(statement)
            if statement.kind is Kind.OUTSIDE_TRANSACTION:
                return facts | {"uncounted": "it runs outside a transaction, and cannot be rolled back"}
            try:
                counts = count_changes(connection, statement)
            except Uncountable as reason:
                return facts | {"uncounted": str(reason)}
            ensure_counters(connection)
            if statement.verb != "DROP" and (triggers := add_triggers(connection, counts)):
                facts["triggers"] = [trigger._asdict() for trigger in triggers]
        for change, rows in self._overruns.get(_digest(statement), {}).items():
            if change not in counts or rows > counts[change].rows:
                counts[change] = Count(rows, "rollback")
        total = _counts.Count(sum(count.rows for count in counts.values()))
        return facts | {"rows": total, "changes": [_write_change(*each) for each in counts.items()]}

    def run(self, statement: Statement, approved: Mapping[str, Any]) -> str:
        """`approved` is what `measure` gave, with each count's ceiling in its place."""
        with self._begin(self.timeout_seconds, read_only=statement.kind is Kind.READ) as connection:
            if any(approved.get(name) != value for name, value in _identify(connection).items()):
                raise Refused(
                    "This did not run: the address now leads to another database than was approved."
                )
            cursor = _open_text_cursor(connection)
            if statement.kind is Kind.READ:
                # Like a pipeline, a stream uses the protocol in which the server refuses a second statement.
                with closing(cursor.stream(statement.text)) as rows:  # type: ignore[type-var]
                    return _show_rows(cursor, rows)
            if statement.kind is Kind.OUTSIDE_TRANSACTION:
                return self._run_outside_transaction(connection, statement)
            ceilings = {
                Change(each["action"], each["table"]): each["rows"] for each in approved.get("changes", ())
            }
            watch = None if "uncounted" in approved else Watch(connection, ceilings)
            with connection.pipeline():
                cursor.execute(statement.text)
            lines = [f"Committed: {cursor.statusmessage}."]
            if watch:
                changes = watch.finish()
                if excess := _describe_excess(changes, ceilings, approved["rows"]):
                    connection.execute("ROLLBACK")
                    self._remember(connection, statement, changes)
                    raise Refused(
                        f"Rolled back, so no row was changed: this went beyond what was approved. It {excess}. "
                        "If that is intended, send the statement again, as it was approved and with any edit. "
                        "It will be asked for with these counts."
                    )
                lines += [f"It {_describe(change, rows)}." for change, rows in changes.items()]
            if cursor.description:
                lines.append(_show_rows(cursor, cursor))
            _commit(connection)
        self._overruns.pop(_digest(statement), None)
        return "\n".join(lines)

    def _run_outside_transaction(self, connection: Connection, statement: Statement) -> str:
        connection.execute("ROLLBACK")
        connection.execute(f"SET statement_timeout = '{self.timeout_seconds}s'")
        try:
            return f"Done: {connection.execute(statement.text, binary=True).statusmessage}."
        except psycopg.Error as error:
            raise SaysoError(f"This failed outside a transaction, and may be partly done: {error}") from None

    def _remember(
        self, connection: Connection, statement: Statement, changes: Mapping[Change, int | None]
    ) -> None:
        sources = {table.name: table.own_rows for table in Tables(connection).values()}
        self._overruns[_digest(statement)] = {
            change: count_rows(connection, sources[change.table]) if rows is None else rows
            for change, rows in changes.items()
        }
        for oldest in list(self._overruns)[:-_MOST_REMEMBERED]:
            self._overruns.pop(oldest, None)

    @contextmanager
    def _begin(self, seconds: int, *, read_only: bool) -> Iterator[Connection]:
        """Whatever is not committed inside the block is rolled back."""
        with closing(self._connect()) as connection:
            try:
                connection.execute(
                    f"BEGIN {'ISOLATION LEVEL REPEATABLE READ READ ONLY' if read_only else ''}; "
                    f"SET LOCAL statement_timeout = '{seconds}s'; SET LOCAL standard_conforming_strings = on"
                )
                yield connection
            except psycopg.Error as error:
                kind = Unavailable if connection.broken else SaysoError
                is_read_only = read_only and isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
                advice = f"\n{READ_ONLY_ADVICE}" if is_read_only else ""
                raise kind(f"Nothing was committed. PostgreSQL says: {error}{advice}") from None
            finally:
                # Closing is not enough behind a pooler, which keeps the session and its advisory locks.
                with suppress(psycopg.Error):
                    connection.rollback()
                    connection.execute("DISCARD ALL")

    def _connect(self) -> Connection:
        try:
            options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(self.url) | {"client_encoding": "UTF8"}
        except psycopg.Error:  # Its message may quote the password.
            raise SaysoError(
                "The database's address must look like postgresql://user:password@host/name."
            ) from None
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except psycopg.Error as error:
            raise Unavailable(f"The database cannot be reached, so nothing ran: {error}") from None


def _identify(connection: Connection) -> dict[str, Any]:
    [(database, role, superuser)] = connection.execute(
        "SELECT current_database(), current_user, current_setting('is_superuser')"
    )
    host = f"[{connection.info.host}]" if ":" in connection.info.host else connection.info.host
    facts = {"database": database, "host": f"{host}:{connection.info.port}", "role": role}
    return facts | {"superuser": True} if superuser == "on" else facts


def _ensure_it_parses(connection: Connection, statement: Statement) -> None:
    """Spares people what cannot run. The server neither plans nor runs it, and refuses a second statement."""
    result = connection.pgconn.prepare(b"", statement.text.encode())
    if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
        message = result.get_error_message()
        if "multiple commands" in message:
            raise Refused("This did not run: send one statement in each call.")
        raise psycopg.DatabaseError(message)


def _commit(connection: Connection) -> None:
    try:
        connection.execute("COMMIT")
    except psycopg.Error:
        if not connection.broken:
            raise
        raise SaysoError("The connection broke during COMMIT, so this may have run. Check first.") from None


def _digest(statement: Statement) -> str:
    return hashlib.sha256(statement.text.encode()).hexdigest()[:32]


def _write_change(change: Change, count: Count) -> dict[str, Any]:
    fact = change._asdict() | {"rows": _counts.Count(count.rows), "by": count.by}
    return fact if count.of is None else fact | {"of": _counts.Count(count.of)}


def _describe_excess(changes: Mapping[Change, int | None], ceilings: Mapping[Change, int], most: int) -> str:
    excess = [
        f"{_describe(change, rows)}, "
        + (
            f"where at most {ceilings[change]:,} were approved"
            if change in ceilings
            else "which was not shown"
        )
        for change, rows in changes.items()
        if rows is None or rows > ceilings.get(change, -1)
    ]
    if not excess and (total := sum(rows or 0 for rows in changes.values())) > most:
        return f"changed {total:,} rows in all, where at most {most:,} were approved"
    return "; and ".join(excess)


def _describe(change: Change, rows: int | None) -> str:
    if change == SCHEMA:
        return "changed the schema"
    if rows is None:
        return f"emptied or dropped {change.table}"
    return (
        f"{_VERBS.get(change.action, 'removed')} {rows:,} {'row' if rows == 1 else 'rows'} in {change.table}"
    )


def _open_text_cursor(connection: Connection) -> psycopg.Cursor[Any]:
    """Values stay as PostgreSQL writes them, so that no number is rounded and no date is out of range."""
    cursor = connection.cursor()
    for known in psycopg.postgres.types:
        cursor.adapters.register_loader(known.oid, TextLoader)
        cursor.adapters.register_loader(known.array_oid, TextLoader)
    return cursor


def _show_rows(cursor: psycopg.Cursor[Any], rows: Iterable[Any]) -> str:
    lines: list[str] = []
    room = _MOST_CHARACTERS
    for row in islice(rows, MOST_ROWS + 1):
        if not lines:
            lines.append(json.dumps([column.name for column in cursor.description or ()], ensure_ascii=False))
        line = json.dumps(row, ensure_ascii=False)
        if len(lines) > MOST_ROWS or (room := room - len(line)) < 0:
            return "\n".join(
                [*lines, f"Cut short after {len(lines) - 1:,} rows. Ask for fewer rows or columns."]
            )
        lines.append(line)
    return "\n".join(lines) or "No rows."
