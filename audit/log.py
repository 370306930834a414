"""Appending to the log. A change and its entries commit together or not at all."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.db import transaction as database
from django.utils import timezone

from audit import bell, jsontext, keys, rows
from audit.entries import SALT_BYTES, Header, payload_hash
from audit.errors import LogError, Refusal
from audit.merkle import leaf_hash
from audit.models import Entry, Head, Payload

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
class _Batch:
    drafts: list[_Draft] = field(default_factory=list)
    unhurried: int = 0
    """How many of them need no bell."""


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)
_sqlite_turn = threading.Lock()


@contextmanager
def transaction() -> Iterator[None]:
    """A database transaction that appends what was recorded in it, just before it commits.

    The head is therefore always the last lock taken. A nested use joins the outer one.
    """
    if _batch.get() is not None:
        yield
        return
    batch, refusal = _Batch(), None
    token = _batch.set(batch)
    try:
        with _take_turn(), database.atomic():
            try:
                yield
            except Refusal as error:
                if not error.commits:
                    raise
                refusal = error
            if batch.drafts:
                _append(batch.drafts)
            if len(batch.drafts) > batch.unhurried:
                database.on_commit(bell.ring, robust=True)
    finally:
        _batch.reset(token)
    if refusal:
        raise refusal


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
    drafts = _current_batch().drafts
    salt, text = secrets.token_bytes(SALT_BYTES), jsontext.dumps(payload or {})
    tags = {name: str(value) for name, value in (tags or {}).items() if value}
    drafts.append(_Draft(str(type), actor, tags, data or {}, salt, text, payload_hash(salt, text)))


def spare_the_bell() -> None:
    """Nobody is waiting for the entries recorded so far, so followers may take their second to find them."""
    batch = _current_batch()
    batch.unhurried = len(batch.drafts)


def start_if_empty() -> None:
    """Make the head and its key. Once there are entries, a new key could only hide their loss."""
    head = Head.objects.first()
    if (head is None or head.size == 0) and not Entry.objects.exists():
        _start()


def check_head() -> None:
    head = Head.objects.first()
    if head is None:
        raise LogError(
            "The log has no head. Start Sayso with `sayso serve`, or restore the database from a backup."
        )
    if not head.is_sealed:
        raise LogError(BROKEN_SEAL)


def lock_head() -> Head:
    """The head, checked against its seal. Take no other lock after this one."""
    head = rows.first(Head, "id = %s", Head.ID, lock=True)
    if head is None or not head.is_sealed:
        raise LogError(BROKEN_SEAL)
    return head


def new_origin() -> str:
    return f"sayso/{secrets.token_hex(8)}"


@database.atomic
def _start() -> None:
    keys.create_if_missing()
    defaults = {"origin": new_origin(), "time": timezone.now()}
    head, _ = Head.objects.select_for_update(no_key=True).get_or_create(id=Head.ID, defaults=defaults)
    if head.size == 0:
        head.seal = head.compute_seal()
        head.save()


def _current_batch() -> _Batch:
    if (batch := _batch.get()) is None:
        raise RuntimeError("Entries are recorded inside log.transaction().")
    return batch


def _take_turn() -> AbstractContextManager[object]:
    # SQLite's writers poll for its lock and starve each other. Queueing them here keeps the tail short.
    return _sqlite_turn if connection.vendor == "sqlite" and not connection.in_atomic_block else nullcontext()


def _append(drafts: list[_Draft]) -> None:
    head = lock_head()
    tree = head.tree
    head.time = max(head.time, timezone.now())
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
