"""The checks that the live log and an export share."""

from datetime import datetime
from typing import Any, NamedTuple

from audit.entries import NO_PREVIOUS, SALT_BYTES, Header, payload_hash
from audit.errors import Unsound
from audit.events import Event
from audit.merkle import Frontier, leaf_hash
from audit.seq_set import SeqSet
from core import jsontext


class Record(NamedTuple):
    """An entry with its payload, unless that is erased or left out."""

    header: Header
    payload: str | None

    def read_payload(self) -> dict[str, Any] | None:
        return None if self.payload is None else dict(jsontext.loads(self.payload))


class Chain:
    """Follows consecutive headers, building their tree."""

    def __init__(self, tree: Frontier, leaf: bytes = NO_PREVIOUS, time: datetime | None = None) -> None:
        self.tree, self.leaf, self.time = tree, leaf, time
        self.subtrees: list[bytes] = []

    def follow(self, text: str) -> Header:
        seq = self.tree.size
        try:
            header = Header.decode(text)
        except ValueError as error:
            raise Unsound(seq, str(error)) from None
        if header.seq > seq:
            raise Unsound(seq, f"it is missing or out of order: entry {header.seq} stands in its place")
        if header.seq < seq:
            raise Unsound(header.seq, f"it appears a second time, where entry {seq} belongs")
        if header.prev != self.leaf.hex():
            if seq == 0:
                raise Unsound(0, "its header was altered: it names an entry before the first")
            raise Unsound(seq - 1, f"it is not the one that entry {seq} follows, so one of them was altered")
        if self.time and header.time < self.time and header.type != Event.CLOCK_SET_BACK:
            raise Unsound(seq, "its time is earlier than that of the entry before it")
        self.leaf, self.time = leaf_hash(text.encode()), header.time
        self.subtrees = self.tree.append(self.leaf)
        return header


def check_payload(header: Header, salt: bytes, payload: str) -> None:
    # The salt's length is fixed, or bytes could be moved between it and the payload without changing the hash.
    if len(salt) != SALT_BYTES or payload_hash(salt, payload) != header.payload:
        raise Unsound(header.seq, "its payload was altered")


def erased_by(header: Header) -> list[int]:
    targets = header.data.get("entries") if header.type == Event.ERASED else None
    return [seq for seq in targets if type(seq) is int] if isinstance(targets, list) else []


class MissingPayloads:
    """Holds each missing payload against the log until a later entry says that it was erased."""

    def __init__(self) -> None:
        self.unexplained, self.erased = SeqSet(), 0

    def explain(self, header: Header) -> None:
        for seq in erased_by(header):
            self.erased += seq in self.unexplained
            self.unexplained.discard(seq)

    def ensure_explained(self) -> None:
        for seq in self.unexplained:
            raise Unsound(seq, "its payload is missing, and no entry says that it was erased")
