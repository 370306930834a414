"""Verifies an export offline: its entries, the approval process that they record, and its table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from audit.chain import Record
from audit.entries import Header, format_time
from audit.errors import Unsound
from audit.exports import format
from audit.exports.archive import Unreadable, open_zip
from audit.exports.verifying import ExportVerifier
from audit.signed_notes import VerifierKey
from compliance.approvers import PROVABLE, selects
from compliance.exports import requests_csv, sensitive
from compliance.verification.replay import FIXED_TAGS, PREFIX, Replay
from compliance.verification.replay_context import USER_CREATED, ReplayContext, person_in
from core import jsontext
from core.counts import still_hold
from core.errors import LogError

FILES = (
    format.CHECKPOINT,
    format.MANIFEST,
    format.ENTRIES,
    format.RELATED,
    requests_csv.TABLE,
    requests_csv.REPORT,
)


@dataclass(frozen=True)
class Verified:
    entries: int
    requests: int
    ran: int
    facts: dict[str, str]
    unchecked: list[str]


def verify_export(
    path: Path,
    key: VerifierKey,
    *,
    earlier: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Verified:
    """Raises LogError, naming the first bad entry. `earlier` is a checkpoint that the log must extend."""
    with open_zip(path, FILES, optional=[sensitive.FILE]) as archive:
        export = ExportVerifier(archive, key, earlier=earlier)
        if sensitive.FILE in archive and not export.exported.data.get(sensitive.ASKED):
            raise Unreadable(f"it holds an extra file, {sensitive.FILE!r}")
        requests, fault = _Requests(export, archive.lines(requests_csv.TABLE)), None
        for record in export.records(progress):
            # Held back, because an entry that was tampered with upsets these checks before the chain shows it.
            fault = fault or requests.find_fault(record)
        if fault:
            raise fault
        requests.finish()
    entries = export.manifest.end - export.manifest.start
    unchecked = _list_unchecked(export)
    if export.exported.data.get(sensitive.ASKED):
        unchecked.append(f"{sensitive.FILE}: the log holds only the placeholders of sensitive values")
    return Verified(entries, requests.count, requests.ran, _describe(export), unchecked)


@dataclass
class _Open:
    """A request whose row has begun and not yet ended."""

    line: bytes
    number: int
    last: int
    row: requests_csv.Row
    replay: Replay
    shown: bytes | None = None
    facts: dict[str, Any] | None = None
    matched: bool = False


class _Requests:
    """Reads the table in step with the entries, so that only requests in flight are held in memory."""

    def __init__(self, export: ExportVerifier, lines: Iterator[bytes]) -> None:
        self._export, self._filter, self._lines = export, export.manifest.filter, lines
        self._context = ReplayContext()
        self._names: dict[str, str] = {}
        self._open: dict[str, _Open] = {}
        # Under a filter that matches only some of a request's entries, a row cut short would pass unnoticed.
        self._remembers = bool(set(self._filter.terms) - {"request", *FIXED_TAGS} or self._filter.criteria)
        self._is_provable = self._filter.criteria.keys() <= PROVABLE
        self._closed: set[str] = set()
        self.count = self.ran = 0
        if next(lines, None) != requests_csv.heading(export.manifest.version):
            raise LogError(
                f"{requests_csv.TABLE} was altered: its heading is wrong. Saving it from a spreadsheet does that."
            )
        self._advance()

    def find_fault(self, record: Record) -> LogError | None:
        try:
            self._read(record)
        except LogError as error:
            return error
        except (*format.MALFORMED, ArithmeticError):
            return Unsound(record.header.seq, "its data or its payload is not what Sayso writes")
        return None

    def finish(self) -> None:
        for request in self._open.values():
            raise Unsound(
                request.last,
                f"line {request.number} of {requests_csv.TABLE} ends on it, but its request does not",
            )
        if self._line:
            raise LogError(
                f"{requests_csv.TABLE} was altered: no request in the export begins as line {self.count + 2} says."
            )

    def _advance(self) -> None:
        self._line = next(self._lines, b"")
        self._bounds = requests_csv.read_bounds(self._line)

    def _read(self, record: Record) -> None:
        header = record.header
        self._context.note(header)
        if header.type == USER_CREATED and (name := requests_csv.name_in(record)):
            self._names[person_in(header)] = name
        if not header.type.startswith(PREFIX) or header.seq >= self._export.manifest.end:
            return
        id = header.tags["request"]
        if self._bounds and self._bounds[0] == header.seq and id not in self._open:
            self.count += 1
            row = requests_csv.Row(
                content=self._export.manifest.content, version=self._export.manifest.version
            )
            self._open[id] = _Open(self._line, self.count + 1, self._bounds[1], row, Replay(self._context))
            self._advance()
        if request := self._open.get(id):
            self._follow(request, record)
            if header.seq == request.last:
                self._close(id)
        elif id in self._closed or (self._is_provable and selects(self._filter, header)):
            raise Unsound(header.seq, f"{requests_csv.TABLE} leaves it out, so that file was altered")

    def _follow(self, request: _Open, record: Record) -> None:
        header, payload = record.header, record.read_payload()
        self._export.expect_payload(record)
        request.replay.apply(header)
        _check_call(request, header, payload)
        _check_facts(request, header, payload)
        request.row.add(header, payload, self._names)
        request.matched = request.matched or selects(self._filter, header)

    def _close(self, id: str) -> None:
        request = self._open.pop(id)
        if request.row.encode() != request.line or not request.matched:
            raise Unsound(
                request.replay.submitted.seq,
                f"line {request.number} of {requests_csv.TABLE} does not say what the entries of request {id} do",
            )
        self.ran += bool(request.row.cells["ran_at"])
        if self._remembers:
            self._closed.add(id)


def _check_call(request: _Open, header: Header, payload: dict[str, Any] | None) -> None:
    """Where the content is there, the arguments that ran must be those that the approvers were shown."""
    if header is request.replay.verdict:
        request.shown = _digest(payload) if payload else None
    elif header.type == "request.redeemed" and payload:
        id, submitted = header.tags["request"], request.replay.submitted
        if "arguments" not in payload:
            if any(header.data[name] != submitted.data[name] for name in ("checked", "revision")):
                raise Unsound(header.seq, f"request {id} ran later, and the log does not say with what")
        elif request.shown not in (None, _digest(payload)):
            raise Unsound(header.seq, f"request {id} ran with arguments that were not approved")


def _check_facts(request: _Open, header: Header, payload: dict[str, Any] | None) -> None:
    if payload and header.type == "request.submitted":
        request.facts = payload.get("facts", {})
    elif payload and header.type == "request.redeemed" and request.facts is not None:
        used = payload.get("facts", request.facts)
        if not still_hold(request.facts, used):
            raise Unsound(header.seq, f"request {header.tags['request']} ran on facts that were not approved")


def _digest(payload: dict[str, Any]) -> bytes:
    return sha256(jsontext.canonical(payload["arguments"]).encode()).digest()


def _describe(export: ExportVerifier) -> dict[str, str]:
    manifest, made = export.manifest, export.exported
    erased = f", but for {export.missing.erased:,} erased payloads" if export.missing.erased else ""
    facts = {
        "Log": f"{export.checkpoint.origin}, signed at {export.checkpoint.size:,} entries",
        "Exported": f"{format_time(made.time)} by {made.actor}",
        "Scope": manifest.filter.describe(),
        "Content": f"complete{erased}" if manifest.content else "left out",
    }
    if export.restores:
        places = ", ".join(f"entry {seq}" for seq in export.restores)
        facts["Restored"] = f"from a backup at {places}; what happened after that backup is lost"
    if steps := export.clock_steps:
        more = f" and {len(steps) - 1:,} later ones" if steps[1:] else ""
        facts["Clock"] = f"went back at entry {steps[0]}{more}, so the times on one side of that are wrong"
    if earlier := export.earlier:
        restored = (
            ""
            if earlier.origin == export.checkpoint.origin
            else f", made as {earlier.origin} before a restore"
        )
        facts["Extends"] = f"the checkpoint of {earlier.size:,} entries{restored}"
    return facts


def _list_unchecked(export: ExportVerifier) -> list[str]:
    filter = export.manifest.filter
    doubts = {
        f"{requests_csv.REPORT}, which is for reading only": True,
        "whether the log was cut short or rewritten beforehand: give an earlier --checkpoint": not export.earlier,
        "whether every related entry from before the period is included": export.manifest.start > 0,
        "the arguments that ran, where content is left out or erased": (
            not export.manifest.content or export.missing.erased > 0
        ),
        "the process of requests that the filter does not match": bool(filter.terms or filter.criteria),
        "whether it holds every request with that text or status, which cannot be proved offline": not (
            filter.criteria.keys() <= PROVABLE
        ),
    }
    return [doubt for doubt, applies in doubts.items() if applies]
