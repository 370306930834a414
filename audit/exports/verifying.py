"""Checks an export against a key that the caller brings."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from audit.chain import Chain, MissingPayloads, Record, check_payload
from audit.entries import Header
from audit.errors import Unsound
from audit.events import Event
from audit.exports import format
from audit.exports.archive import MEBIBYTE, Archive, Unreadable
from audit.exports.format import MALFORMED, Line, Manifest
from audit.merkle import Frontier, leaf_hash
from audit.proofs import is_consistent, is_included
from audit.signed_notes import Checkpoint, VerifierKey
from core.errors import LogError

PROGRESS_STEP = 1000

_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')


class ExportVerifier:
    """Opening one checks its signature and its scope. Its entries are sound only once `records` has ended."""

    def __init__(self, archive: Archive, key: VerifierKey, *, earlier: str | None = None) -> None:
        self._archive = archive
        self.checkpoint = key.open(archive.read(format.CHECKPOINT, limit=65_536).decode(errors="replace"))
        try:
            self.earlier = None if earlier is None else key.open_earlier(earlier)
        except LogError as error:
            raise LogError(f"The earlier checkpoint cannot be used. {error}") from error
        self.manifest = _read_manifest(archive)
        self.missing = MissingPayloads()
        self.restores: list[int] = []
        self.clock_steps: list[int] = []
        self._earlier_root: bytes | None = None
        self.exported = self._check_scope()
        self._chain = self._check_period()

    def records(self, progress: Callable[[int, int], None] | None = None) -> Iterator[Record]:
        """The period's entries and the related ones, in order."""
        start, end = self.manifest.start, self.manifest.end
        related = self._related()
        upcoming = next(related, None)
        while upcoming and upcoming[0].seq < start:
            yield self._accept(*upcoming, wanted=True)
            upcoming = next(related, None)
        for header, line in self._period():
            wanted = self.manifest.filter.carries(header)
            if upcoming and upcoming[0].seq == header.seq:
                if upcoming[1].header != line.header:
                    raise Unsound(
                        header.seq, f"its header differs between {format.ENTRIES} and {format.RELATED}"
                    )
                self._check_payload(header, line)
                line, wanted, upcoming = upcoming[1], True, next(related, None)
            yield self._accept(header, line, wanted=wanted)
            if progress and (header.seq + 1 == end or header.seq % PROGRESS_STEP == 0):
                progress(header.seq + 1 - start, end - start)
        self._check_root()
        while upcoming:
            yield self._accept(*upcoming, wanted=True)
            upcoming = next(related, None)
        self.missing.ensure_explained()
        if self.earlier:
            self._check_extends(self.earlier)

    def expect_payload(self, record: Record) -> None:
        """Demand this entry's payload, or its erasure, even though the filter does not match it."""
        if self.manifest.content and record.payload is None:
            self.missing.unexplained.add(record.header.seq)

    def _accept(self, header: Header, line: Line, *, wanted: bool) -> Record:
        self._check_payload(header, line)
        self.missing.explain(header)
        if header.type == Event.RESTORED:
            self.restores.append(header.seq)
        elif header.type == Event.CLOCK_SET_BACK:
            self.clock_steps.append(header.seq)
        record = Record(header, line.payload)
        if wanted:
            self.expect_payload(record)
        return record

    def _check_payload(self, header: Header, line: Line) -> None:
        if line.salt is not None and line.payload is not None:
            check_payload(header, line.salt, line.payload)

    def _check_scope(self) -> Header:
        manifest = self.manifest
        header = self._check_proved(manifest.export, format.MANIFEST)
        scope = format.describe_scope(manifest.filter, content=manifest.content)
        if header.type != Event.EXPORTED or any(header.data.get(name) != scope[name] for name in scope):
            raise Unsound(header.seq, "it does not record an export with the manifest's filter and content")
        if header.data.get("version", 1) != manifest.version:
            raise Unsound(header.seq, "it does not record an export of the manifest's version")
        return header

    def _check_period(self) -> Chain:
        """The entries on either side must lie outside the period, or one could be cut off its end."""
        manifest, size = self.manifest, self.checkpoint.size
        start, end = manifest.start, manifest.end
        if not 0 <= start <= end <= size or len(manifest.frontier) != start.bit_count():
            raise Unreadable(f"the range in {format.MANIFEST} does not fit the checkpoint and the frontier")
        if end < size:
            after = manifest.after and self._check_proved(manifest.after, format.MANIFEST)
            if not (after and after.seq == end and self._follows_period(after)):
                raise Unsound(end, "it is left out, with no proof that it comes after the period")
        tree = Frontier(start, list(manifest.frontier))
        if start == 0:
            return Chain(tree)
        before = manifest.before and self._check_proved(manifest.before, format.MANIFEST)
        if not (manifest.before and before and before.seq == start - 1 and self._precedes_period(before)):
            raise Unsound(start - 1, "it is left out, with no proof that it comes before the period")
        return Chain(tree, leaf_hash(manifest.before.header.encode()), before.time)

    def _precedes_period(self, header: Header) -> bool:
        filter = self.manifest.filter
        if bounds := self._read_bounds():
            return header.seq < bounds[0] and not filter.covers(header.time)
        return filter.since is not None and header.time < filter.since

    def _follows_period(self, header: Header) -> bool:
        filter = self.manifest.filter
        if bounds := self._read_bounds():
            return header.seq >= bounds[1] and not filter.covers(header.time)
        return filter.until is not None and header.time >= filter.until

    def _read_bounds(self) -> tuple[int, int] | None:
        """Once the clock has gone back, a date proves nothing of other entries. So the log names the range."""
        match self.exported.data.get("bounds"):
            case [int(start), int(end)]:
                return start, end
        return None

    def _period(self) -> Iterator[tuple[Header, Line]]:
        tree = self._chain.tree
        for line in _read_lines(self._archive, format.ENTRIES):
            if self.earlier and self.earlier.size == tree.size:
                self._earlier_root = tree.root
            header = self._chain.follow(line.header)
            if header.seq >= self.manifest.end:
                raise Unsound(header.seq, "it lies beyond the end of the export")
            yield header, line
        if tree.size < self.manifest.end:
            raise Unsound(tree.size, "it is missing")

    def _related(self) -> Iterator[tuple[Header, Line]]:
        last = -1
        for line in _read_lines(self._archive, format.RELATED):
            header = _decode(line, format.RELATED)
            # One inside the period needs no proof, since it is compared with its twin in entries.jsonl.
            if not self.manifest.start <= header.seq < self.manifest.end:
                self._check_proved(line, format.RELATED)
            if header.seq <= last:
                raise Unsound(header.seq, f"it is out of order in {format.RELATED}")
            last = header.seq
            yield header, line

    def _check_proved(self, line: Line, file: str) -> Header:
        header, leaf = _decode(line, file), leaf_hash(line.header.encode())
        if not is_included(leaf, header.seq, self.checkpoint.size, self.checkpoint.root, line.proof or []):
            raise Unsound(
                header.seq, f"it or its proof in {file} was altered: the checkpoint does not cover it"
            )
        return header

    def _check_root(self) -> None:
        tree, signed = self._chain.tree, self.checkpoint
        proof = self.manifest.consistency.get(tree.size, [])
        if not is_consistent(tree.size, tree.root, signed.size, signed.root, proof):
            raise Unsound(
                tree.size - 1,
                "the entries up to here do not add up to the checkpoint: it was altered, or the chain was rebuilt",
            )

    def _check_extends(self, earlier: Checkpoint) -> None:
        signed, tree = self.checkpoint, self._chain.tree
        earlier.ensure_within(signed.size)
        proof = [] if earlier.size in (0, signed.size) else self.manifest.consistency.get(earlier.size)
        if root := tree.root if earlier.size == tree.size else self._earlier_root:
            extends = root == earlier.root
        elif proof is not None:
            extends = is_consistent(earlier.size, earlier.root, signed.size, signed.root, proof)
        else:
            raise LogError(
                f"The export has no proof that it extends the checkpoint of {earlier.size:,} entries. "
                "Ask for one made with `sayso audit export --checkpoint FILE`."
            )
        if not extends:
            raise LogError(earlier.describe_rewrite())


def _read_manifest(archive: Archive) -> Manifest:
    try:
        fields = json.loads(archive.read(format.MANIFEST, limit=2 * MEBIBYTE))
        if fields["version"] not in format.READABLE_VERSIONS:
            raise Unreadable("it is in a format that this release does not know. Upgrade Sayso")
        return Manifest.from_json(fields)
    except MALFORMED:
        raise Unreadable(f"{format.MANIFEST} is malformed") from None


def _read_lines(archive: Archive, name: str) -> Iterator[Line]:
    for number, text in enumerate(archive.lines(name), 1):
        try:
            # A line is a few long strings. Megabytes of anything else would fill memory when parsed.
            if len(text) > MEBIBYTE and len(_STRING.sub(b"", text, count=100)) > 1000:
                raise ValueError
            line = Line.from_json(_LINE_DECODER.decode(text.decode()))
            if len(line.header) > MEBIBYTE:
                raise ValueError
        except MALFORMED:
            raise Unreadable(f"line {number} of {name} is malformed") from None
        yield line


def _decode(line: Line, file: str) -> Header:
    try:
        return Header.decode(line.header)
    except ValueError:
        raise Unreadable(f"a header in {file} is malformed") from None


def _refuse_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError
    return fields


_LINE_DECODER = json.JSONDecoder(object_pairs_hook=_refuse_duplicates)
