"""Writes the files that every export has. Whoever composes one adds related entries, and files for people."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from audit import checkpoints, log
from audit.chain import Record, erased_by
from audit.entries import Header
from audit.errors import Unsound
from audit.events import Event
from audit.exports.format import VERSION, Line, Manifest, describe_scope
from audit.exports.periods import find_bounds, find_misdated
from audit.exports.self_check import SelfCheck
from audit.filters import Filter
from audit.models import Entry, IssuedCheckpoint
from audit.proofs import frontier_at, prove_consistency, prove_inclusion
from audit.reading import Content, batched, decode, first_at, read_payloads, walk
from audit.seq_set import SeqSet
from audit.signed_notes import Checkpoint
from audit.stored_tree import StoredTree
from core.errors import Conflict

MAX_EARLIER_CHECKPOINTS = 500


class ExportWriter:
    """Making one records the export and signs a checkpoint. Everything it then writes lies within that."""

    def __init__(
        self,
        filter: Filter,
        *,
        content: bool,
        actor: str,
        earlier: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        self._earlier = set() if earlier is None else {checkpoints.check_against(earlier).size}
        log.check_clock()
        size = checkpoints.check_against_kept().size
        self.filter, self.content = replace(filter, misdated=find_misdated(filter, size)), content
        scope, bounds = describe_scope(self.filter, content=content), find_bounds(self.filter, size)
        if bounds is not None:
            scope["bounds"] = [bounds.start, bounds.stop]
        self.exported = _record_export({**scope, **(data or {})}, actor, after=size)
        self.note = checkpoints.sign_checkpoint()
        self.size = (signed := Checkpoint.read_unverified(self.note)).size
        if bounds is None:
            self.start = first_at(filter.since, self.size) if filter.since else 0
            self.end = first_at(filter.until, self.size) if filter.until else self.size
        else:
            self.start = bounds.start
            self.end = self.size if filter.covers(self.exported.time) else bounds.stop
        self.related = SeqSet()
        """Add to this before `write_related` is read."""
        self._matched, self._missing, self._tree = SeqSet(), SeqSet(), StoredTree()
        self._check = SelfCheck(signed, self.start, self._tree)

    @property
    def problem(self) -> str:
        """Why its entries will not verify, if those written so far show that."""
        return self._check.problem

    def write_manifest(self) -> Iterator[bytes]:
        issued = IssuedCheckpoint.objects.filter(size__lt=self.size).exclude(
            size__range=(self.start, self.end)
        )
        sizes = issued.order_by("-size").values_list("size", flat=True)[:MAX_EARLIER_CHECKPOINTS]
        yield Manifest(
            filter=self.filter,
            content=self.content,
            start=self.start,
            end=self.end,
            frontier=frontier_at(self.start, self._tree).hashes,
            before=self._prove(self.start - 1) if self.start else None,
            after=self._prove(self.end) if self.end < self.size else None,
            export=self._prove(self.exported.seq),
            consistency={
                size: prove_consistency(size, self.size, self._tree)
                for size in sorted({self.end, *sizes, *self._earlier})
            },
        ).encode()

    def write_entries(self, on_batch: Callable[[int, list[Header]], None]) -> Iterator[bytes]:
        """`on_batch` is told how many entries are written, and the latest of them that matched the filter."""
        for seqs in batched(range(self.start, self.end)):
            stored = Entry.objects.filter(seq__range=(seqs[0], seqs[-1])).order_by("seq")
            texts = dict(stored.values_list("seq", "header"))
            headers = (decode(seq, text) for seq, text in texts.items())
            matched = {
                seq: each for seq, each in zip(texts, headers, strict=True) if self.filter.matches(each)
            }
            carried = {} if self.filter.criteria else matched
            self._matched.update(carried)
            payloads = self._read_payloads(list(carried))
            for seq, text in texts.items():
                yield self._check.follow(_line(text, next(payloads) if seq in carried else None)).encode()
            on_batch(seqs[-1] + 1 - self.start, list(matched.values()))

    def read(self, headers: Sequence[Header]) -> Iterator[Record]:
        """These entries as the verifier will see them. Any that the filter did not match become related."""
        seqs = [header.seq for header in headers]
        self.related.update(seqs)
        for header, payload in zip(headers, self._read_payloads(seqs), strict=True):
            yield Record(header, payload.text if payload else None)

    def write_related(self) -> Iterator[bytes]:
        # Which erasures belong here is known only once every other payload has been looked for.
        for seqs in batched(self._unwritten()):
            for _ in self._read_payloads(seqs):
                pass
        self._relate_erasures()
        for seqs in batched(self._unwritten()):
            texts = dict(Entry.objects.filter(seq__in=seqs).order_by("seq").values_list("seq", "header"))
            for (seq, text), payload in zip(texts.items(), self._read_payloads(list(texts)), strict=True):
                proof = None if self._in_period(seq) else prove_inclusion(seq, self.size, self._tree)
                yield self._check.place(seq, _line(text, payload)._replace(proof=proof)).encode()
        if any(self._erasures(start=self.size)):
            raise Conflict("Some of this content was erased while it was being exported. Export again.")
        self._check.finish(self.end, self._missing)

    def _unwritten(self) -> Iterator[int]:
        for seq in self.related:
            if seq not in self._matched and (self.content or not self._in_period(seq)):
                yield seq

    def _in_period(self, seq: int) -> bool:
        return self.start <= seq < self.end

    def _relate_erasures(self) -> None:
        self.related.update(seq for seq in self._erasures(start=0) if seq < self.size)

    def _erasures(self, *, start: int) -> Iterator[int]:
        """The entries that erased a payload which this export looked for."""
        if self._missing:
            for header in walk(Entry.objects.filter(type=Event.ERASED), start=start):
                if any(seq in self._missing for seq in erased_by(header)):
                    yield header.seq

    def _read_payloads(self, seqs: list[int]) -> Iterator[Content | None]:
        if not self.content:
            yield from (None for _ in seqs)
            return
        for seq, payload in zip(seqs, read_payloads(seqs), strict=True):
            if payload is None:
                self._missing.add(seq)
            yield payload

    def _prove(self, seq: int) -> Line:
        if (entry := Entry.objects.filter(seq=seq).first()) is None:
            raise Unsound(seq, "it is missing")
        return self._check.place(seq, Line(entry.header, proof=prove_inclusion(seq, self.size, self._tree)))


def _line(header: str, payload: Content | None) -> Line:
    return Line(header, payload.salt, payload.text) if payload else Line(header)


def _record_export(scope: dict[str, Any], actor: str, *, after: int) -> Header:
    id = secrets.token_hex(8)
    with log.transaction():
        log.record(Event.EXPORTED, actor=actor, data={"export": id, "version": VERSION, **scope})
    recent = walk(Entry.objects.filter(type=Event.EXPORTED), start=after)
    return next(header for header in recent if header.data["export"] == id)
