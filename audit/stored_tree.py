"""Reads the Merkle tree from the hashes kept beside each entry. Only a proof makes them worth believing."""

from collections.abc import Sequence

from audit.errors import Unsound
from audit.merkle import HASH_BYTES
from audit.models import Entry, Head
from audit.proofs import Span, is_consistent, prove_consistency
from audit.signed_notes import Checkpoint
from core.errors import LogError

MAX_REMEMBERED = 10_000


class StoredTree:
    """A `ReadSubtrees`. It remembers what it read, since proofs of nearby entries share most of their hashes."""

    def __init__(self) -> None:
        self._rows: dict[int, bytes] = {}

    def __call__(self, spans: Sequence[Span]) -> list[bytes]:
        if len(self._rows) > MAX_REMEMBERED:
            self._rows.clear()
        if unread := {end - 1 for _, end in spans} - self._rows.keys():
            rows = Entry.objects.filter(seq__in=unread).values_list("seq", "subtrees")
            self._rows.update((seq, bytes(subtrees)) for seq, subtrees in rows)
            if missing := unread - self._rows.keys():
                raise Unsound(min(missing), "it is missing")
        return [self._root(start, end) for start, end in spans]

    def _root(self, start: int, end: int) -> bytes:
        level = (end - start).bit_length() - 1
        return self._rows[end - 1][level * HASH_BYTES : (level + 1) * HASH_BYTES]


def ensure_extends(head: Head, earlier: Checkpoint) -> None:
    earlier.ensure_within(head.size)
    proof = prove_consistency(earlier.size, head.size, StoredTree())
    if not is_consistent(earlier.size, earlier.root, head.size, head.tree.root, proof):
        raise LogError(earlier.describe_rewrite())
