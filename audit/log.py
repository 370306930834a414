"""Appending to the log. A change and its entries commit together or not at all."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import OperationalError, connection
from django.db import transaction as database
from django.utils import timezone

from audit import clock, rollbacks, wakeup
from audit.entries import SALT_BYTES, SYSTEM, Header, format_time, payload_hash
from audit.events import Event
from audit.merkle import leaf_hash
from audit.models import Entry, Head, Payload
from core import jsontext, keys
from core.db import deadlines, lockstep, rows
from core.errors import LogError, Refusal

BROKEN_SEAL = (
    "The log's head does not match its seal: the audit key is not this log's, or the database was altered. "
    "Put the right key back, or run `sayso audit verify` to find the damage."
)


@dataclass(frozen=True, slots=True)
class _Draft:
    type: str
    actor: str
    tags: Mapping[str, str]
    data: Mapping[str, Any]
    salt: bytes
    payload: str
    payload_hash: str


@dataclass(slots=True)
class _Transaction:
    drafts: list[_Draft] = field(default_factory=list)
    unawaited: set[str] = field(default_factory=set)
    """The requests whose entries need no wake-up."""
    restoring: bool = False
    step: clock.ClockStep | None = None
    """Set in the one kind of transaction whose entries may be dated before the head."""


class _AlreadyLogged(Exception):
    pass


logger = logging.getLogger(__name__)
_open: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)
_sqlite_turn = threading.Lock()


@contextmanager
def transaction(*, restoring: bool = False) -> Iterator[None]:
    """A database transaction that appends what was recorded in it, just before it commits.

    The head is therefore always the last lock taken. A nested use is a savepoint in the outer one.
    Only a transaction that is `restoring` may write to an older copy of the database.
    """
    if (outer := _open.get()) is not None:
        with _savepoint(outer):
            yield
        return
    if not restoring:
        check_clock()
    with _commit(_Transaction(restoring=restoring)):
        yield


def check_clock() -> None:
    """If the clock has gone back, log that, and have every app end what would now last too long."""
    if not clock.may_have_gone_back() or (step := clock.find_step(check_head())) is None:
        return
    with suppress(_AlreadyLogged), _commit(_Transaction(step=step)):
        record(Event.CLOCK_SET_BACK, actor=SYSTEM, data={"was": format_time(step.was)})
        clock.set_back.send(None, step=step)
        if clock.find_step(lock_head()) is None:
            raise _AlreadyLogged
        logger.error(
            "The clock went back %s, so open requests, standing approvals and observe mode were ended. "
            "Check the clock of every host that runs Sayso.",
            step.describe(),
        )
    clock.forget()


@contextmanager
def _commit(current: _Transaction) -> Iterator[None]:
    lockstep.leave()
    refusal = None
    token = _open.set(current)
    try:
        with _take_turn(), database.atomic():
            try:
                yield
            except Refusal as error:
                if not error.commits:
                    raise
                refusal = error
            if current.drafts:
                _append(current.drafts, set_back_to=current.step.now if current.step else None)
            if any(draft.tags.get("request") not in current.unawaited for draft in current.drafts):
                database.on_commit(wakeup.publish, robust=True)
    finally:
        _open.reset(token)
    if refusal:
        raise refusal


@contextmanager
def _savepoint(current: _Transaction) -> Iterator[None]:
    """If the caller catches the error and goes on, the change and its entries are both gone."""
    recorded = len(current.drafts)
    try:
        with database.atomic():
            try:
                yield
                return
            except Refusal as error:
                if not error.commits:
                    raise
                refusal = error
    except BaseException:
        del current.drafts[recorded:]
        raise
    raise refusal


def keep_in_a_row(change: Callable[[], lockstep.Result]) -> lockstep.Result:
    """For a change that runs in lockstep with others, whose entries would otherwise come between its own."""
    shared = _current()
    own = _Transaction(unawaited=shared.unawaited)
    token = _open.set(own)
    try:
        return change()
    finally:
        _open.reset(token)
        shared.drafts += own.drafts


def record(
    type: str,
    *,
    actor: str,
    tags: Mapping[str, str] | None = None,
    data: Mapping[str, Any] | None = None,
    payload: Mapping[str, Any] | None = None,
) -> None:
    """Add an entry to the current transaction.

    `data` stays for ever, so it takes only ids, numbers and fixed words. Names, arguments and comments go
    in `payload`, which can be erased.
    """
    drafts = _current().drafts
    salt, text = secrets.token_bytes(SALT_BYTES), jsontext.dumps(payload or {})
    tags = {name: str(value) for name, value in (tags or {}).items() if value}
    drafts.append(_Draft(str(type), actor, tags, data or {}, salt, text, payload_hash(salt, text)))


def skip_wakeup(request_id: UUID) -> None:
    """Nobody is waiting for this request, so followers can find its entries at their next poll."""
    _current().unawaited.add(str(request_id))


def start_if_empty() -> None:
    """Make the head and its key. Once there are entries, a new key could only hide their loss."""
    head = Head.objects.first()
    if (head is None or head.size == 0) and not Entry.objects.exists():
        _start()


def check_head() -> Head:
    """The head, or LogError if nothing could be added to it."""
    head = _read_head(None)
    _remember(head)
    return head


def lock_head() -> Head:
    """As `check_head`. Take no other lock after this one."""
    return _read_head(rows.Lock.WAIT)


def _read_head(lock: rows.Lock | None) -> Head:
    marks = rollbacks.read_marks()
    head = rows.first(Head, "id = %s", Head.ID, lock=lock)
    if head is None:
        raise LogError(
            "The log has no head. Start Sayso with `sayso serve`, or restore the database from a backup."
        )
    if not head.is_sealed:
        raise LogError(BROKEN_SEAL)
    if not ((current := _open.get()) and current.restoring):
        rollbacks.ensure_reaches(head, marks)
    return head


def _remember(head: Head) -> None:
    database.on_commit(partial(rollbacks.remember, rollbacks.Mark.of(head)))


def new_origin() -> str:
    return f"sayso/{secrets.token_hex(8)}"


@database.atomic
def _start() -> None:
    keys.create_if_missing()
    defaults = {"origin": new_origin(), "time": timezone.now()}
    head, created = Head.objects.select_for_update(no_key=True).get_or_create(id=Head.ID, defaults=defaults)
    if created and not Path(settings.CHECKPOINT_PATH).exists():
        rollbacks.forget()
        clock.forget()
    if head.size == 0:
        head.seal = head.compute_seal()
        head.save()


def _current() -> _Transaction:
    if (current := _open.get()) is None:
        raise RuntimeError("Entries are recorded inside log.transaction().")
    return current


@contextmanager
def _take_turn() -> Iterator[None]:
    # SQLite's writers poll for its lock and starve each other. Queueing them here keeps the tail short.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    if not _sqlite_turn.acquire(timeout=-1 if deadlines.are_lifted.get() else deadlines.LOCK_SECONDS):
        raise OperationalError(f"Other writes have held the database for {deadlines.LOCK_SECONDS} s.")
    try:
        yield
    finally:
        _sqlite_turn.release()


def _append(drafts: list[_Draft], *, set_back_to: datetime | None) -> None:
    head = lock_head()
    tree = head.tree
    head.time = set_back_to or max(head.time, timezone.now())
    entries, payloads = [], []
    for draft in drafts:
        header = Header(
            seq=tree.size,
            prev=head.leaf.hex(),
            time=head.time,
            type=draft.type,
            actor=draft.actor,
            payload=draft.payload_hash,
            tags=draft.tags,
            data=draft.data,
        )
        text = header.encode()
        head.leaf = leaf_hash(text.encode())
        subtrees = b"".join(tree.append(head.leaf))
        entries.append({"header": text, "subtrees": subtrees, **Entry.columns_for(header)})
        payloads.append({"seq": header.seq, "salt": draft.salt, "text": draft.payload})
    head.size, head.frontier = tree.size, b"".join(tree.hashes)
    head.seal = head.compute_seal()
    rows.update(
        head, ["size", "leaf", "frontier", "time", "seal"], adding={Entry: entries, Payload: payloads}
    )
    _remember(head)
