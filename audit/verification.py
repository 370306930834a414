"""Checks the live log from its first entry to its sealed head."""

from collections.abc import Iterator
from datetime import datetime

from audit.entries import NO_PREVIOUS, Header, payload_hash
from audit.errors import LogError, Unsound
from audit.merkle import Frontier, leaf_hash
from audit.models import Entry, Head, Payload

BATCH_SIZE = 500


def verify_log() -> Head:
    """Return the head that the log was checked up to, or raise LogError naming the first bad entry."""
    head = Head.objects.first()
    if head is None or not head.is_sealed:
        raise LogError("The head does not match its seal: the key is wrong, or the head was altered.")
    tree, leaf = Frontier(), NO_PREVIOUS
    time: datetime | None = None
    for entry, payload in _read(head.size):
        header = _check_entry(entry, payload, seq=tree.size)
        if header.prev != leaf.hex():
            raise Unsound(entry.seq, "it does not follow the entry before it")
        if time and header.time < time:
            raise Unsound(entry.seq, "its time is earlier than that of the entry before it")
        leaf, time = leaf_hash(entry.header.encode()), header.time
        if b"".join(tree.append(leaf)) != bytes(entry.subtrees):
            raise Unsound(entry.seq, "its header was altered")
    if tree.size < head.size:
        raise Unsound(tree.size, "it is missing")
    if tree != head.tree or leaf != bytes(head.leaf):
        raise LogError("The entries do not add up to the sealed head: the log was rewritten.")
    if stray := Entry.objects.filter(seq__gte=Head.objects.values("size")[:1]).order_by("seq").first():
        raise Unsound(stray.seq, "it lies beyond the sealed head, so Sayso did not write it")
    return head


def _read(size: int) -> Iterator[tuple[Entry, Payload | None]]:
    for start in range(0, size, BATCH_SIZE):
        batch = {"seq__gte": start, "seq__lt": min(start + BATCH_SIZE, size)}
        payloads = Payload.objects.filter(**batch).in_bulk()
        for entry in Entry.objects.filter(**batch).order_by("seq"):
            yield entry, payloads.get(entry.seq)


def _check_entry(entry: Entry, payload: Payload | None, *, seq: int) -> Header:
    if entry.seq != seq:
        raise Unsound(seq, "it is missing")
    try:
        header = entry.decoded
    except ValueError as error:
        raise Unsound(seq, str(error)) from None
    if any(getattr(entry, name) != value for name, value in Entry.columns_for(header).items()):
        raise Unsound(seq, "its columns do not match its header")
    if payload is None:
        raise Unsound(seq, "its payload is missing")
    if payload_hash(bytes(payload.salt), payload.text) != header.payload:
        raise Unsound(seq, "its payload was altered")
    return header
