"""Checks the entries of an export as they are written, so that one which cannot verify is not called a success.

The export can be finished all the same: it is evidence of the damage.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from audit import bookmark
from audit.chain import Chain, MissingPayloads, check_payload
from audit.entries import NO_PREVIOUS
from audit.errors import Unsound
from audit.exports.format import Line
from audit.merkle import leaf_hash
from audit.models import Entry
from audit.proofs import frontier_at, is_consistent, is_included, prove_consistency
from audit.reading import decode
from audit.seq_set import SeqSet
from audit.signed_notes import Checkpoint
from audit.stored_tree import StoredTree
from audit.verification import ensure_erased
from core.errors import LogError


class SelfCheck:
    def __init__(self, signed: Checkpoint, start: int, tree: StoredTree) -> None:
        self.problem = ""
        self._signed, self._tree = signed, tree
        with self._noting():
            before = Entry.objects.filter(seq=start - 1).values_list("header", flat=True).first()
            leaf = leaf_hash(before.encode()) if before and start else NO_PREVIOUS
            self._chain = Chain(frontier_at(start, tree), leaf)

    def follow(self, line: Line) -> Line:
        """The next entry of the period."""
        if not self.problem:
            with self._noting():
                header = self._chain.follow(line.header)
                if line.salt is not None and line.payload is not None:
                    check_payload(header, line.salt, line.payload)
        return line

    def place(self, seq: int, line: Line) -> Line:
        """An entry that stands apart from those."""
        with self._noting():
            leaf, signed = leaf_hash(line.header.encode()), self._signed
            if line.proof is not None and not is_included(leaf, seq, signed.size, signed.root, line.proof):
                raise Unsound(seq, "it is not the one that was signed")
            if line.salt is not None and line.payload is not None:
                check_payload(decode(seq, line.header), line.salt, line.payload)
        return line

    def finish(self, end: int, without_payload: SeqSet) -> None:
        if self.problem:
            return
        with self._noting():
            tree, signed = self._chain.tree, self._signed
            if tree.size < end:
                raise Unsound(tree.size, "it is missing")
            proof = prove_consistency(end, signed.size, self._tree)
            if not is_consistent(end, tree.root, signed.size, signed.root, proof):
                raise LogError("The entries do not add up to the checkpoint: the log was rewritten.")
            missing = MissingPayloads()
            missing.unexplained.update(without_payload)
            ensure_erased(missing)

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except LogError as error:
            if not self.problem:
                self.problem = str(error)
                bookmark.ask()  # Whoever exports may say nothing, but a failed verification raises the alarm.
