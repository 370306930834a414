"""Composes an export: the log's own files, what its requests depend on, the table and the report."""

from collections import defaultdict
from collections.abc import Iterator

from accounts.events import actor_of
from accounts.models import DEFAULT_POLICY, User
from approvals.events import Event
from approvals.hidden_values import read_sensitive
from approvals.models import ApprovalRequest
from audit.entries import Header
from audit.exports import format
from audit.exports.archive import stream_zip
from audit.exports.writing import ExportWriter
from audit.filters import Filter
from audit.models import Entry
from audit.reading import batched, find_histories, read_headers, walk
from audit.seq_set import SeqSet
from audit.verification import Progress
from compliance.approvers import PROVABLE, selects
from compliance.exports import requests_csv, sensitive
from compliance.exports.report import Report
from compliance.requests import about_requests, narrow_by_content
from compliance.verification.replay import PREFIX, SUBMITTED
from compliance.verification.replay_context import (
    ABSENCE_TYPES,
    AGENT_TYPES,
    OBSERVATION_TYPES,
    PERSON_TYPES,
    REGISTERED_TYPES,
    STANDING_TYPES,
    USER_CREATED,
    agent_in,
    person_in,
    stand_in_of,
)
from core.errors import Refusal

REQUESTS_AT_ONCE = 200


class ExportBuilder:
    """Making one records the export. Iterating over it gives the bytes of the zip."""

    def __init__(
        self,
        filter: Filter,
        *,
        content: bool = True,
        with_sensitive: bool = False,
        actor: User | None,
        earlier: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        if with_sensitive and not content:
            raise Refusal("An export cannot both leave out the content and add sensitive values. Choose one.")
        self._with_sensitive = with_sensitive
        self.draft = ExportWriter(
            about_requests(filter),
            content=content,
            actor=actor_of(actor),
            earlier=earlier,
            data={sensitive.ASKED: True} if with_sensitive else None,
        )
        self.report = Report(self.draft, by=actor.username if actor else "")
        self._progress = progress or (lambda done, total: None)
        self._submissions = SeqSet()

    @property
    def file_name(self) -> str:
        return f"sayso-evidence-{self.draft.exported.time:%Y-%m-%d-%H%M%S}.zip"

    def __iter__(self) -> Iterator[bytes]:
        files = {
            format.CHECKPOINT: [self.draft.note.encode()],
            format.MANIFEST: self.draft.write_manifest(),
            format.ENTRIES: self.draft.write_entries(self._select_requests),
            requests_csv.TABLE: self._write_table(),
            format.RELATED: self.draft.write_related(),
            requests_csv.REPORT: self.report.write(),
        }
        if self._with_sensitive:
            files[sensitive.FILE] = self._write_sensitive()
        return stream_zip(files, made_at=self.draft.exported.time)

    def _select_requests(self, written: int, matched: list[Header]) -> None:
        filter = self.draft.filter
        steps = [header for header in matched if header.type.startswith(PREFIX) and selects(filter, header)]
        if filter.criteria.keys() - PROVABLE:
            requests = ApprovalRequest.objects.filter(pk__in={header.tags["request"] for header in steps})
            found = set(
                map(str, narrow_by_content(requests, filter, indexed=False).values_list("pk", flat=True))
            )
            steps = [header for header in steps if header.tags["request"] in found]
        firsts = {header.tags["request"]: header.seq for header in steps if header.type == SUBMITTED}
        earlier = {header.tags["request"] for header in steps} - firsts.keys()
        for seq, request in find_histories(earlier, type_prefix=PREFIX):
            firsts.setdefault(request, seq)
        self._submissions.update(firsts.values())
        # The entries and the table take about as long as each other.
        self._progress(50 * written // (self.draft.end - self.draft.start), 100)

    def _write_table(self) -> Iterator[bytes]:
        yield requests_csv.heading()
        support, total = _Support(self.draft), len(self._submissions)
        for requests in self._list_requests():
            for row in self._build_rows(requests, support):
                self.report.add(row)
                yield row.encode()
            self._progress(50 + 49 * self.report.total // total, 100)

    def _write_sensitive(self) -> Iterator[bytes]:
        for requests in self._list_requests():
            found = ApprovalRequest.objects.filter(pk__in=requests).exclude(sensitive="")
            for approval in found.only("sensitive").order_by("created_at").iterator(20):
                yield sensitive.encode_line(approval.pk, read_sensitive(approval))

    def _list_requests(self) -> Iterator[list[str]]:
        for seqs in batched(self._submissions, REQUESTS_AT_ONCE):
            yield list(Entry.objects.filter(seq__in=seqs).order_by("seq").values_list("request", flat=True))

    def _build_rows(self, requests: list[str], support: "_Support") -> list[requests_csv.Row]:
        rows = {request: requests_csv.Row(content=self.draft.content) for request in requests}
        seqs = (seq for seq, _ in find_histories(requests, type_prefix=PREFIX) if seq < self.draft.end)
        for headers in batched(read_headers(seqs)):
            for record in self.draft.read(headers):
                support.relate(record.header)
                rows[record.header.tags["request"]].add(record.header, record.read_payload(), support.names)
        return list(rows.values())


class _Support:
    """The entries that requests depend on, such as those of policy versions, people and standing approvals."""

    def __init__(self, draft: ExportWriter) -> None:
        self._draft = draft
        self.names: dict[str, str] = {}
        self._unrelated: dict[str, list[int]] = defaultdict(list)
        for type in (Event.POLICY_ACTIVATED, *REGISTERED_TYPES):
            for header in walk(Entry.objects.filter(type=type, seq__lt=draft.end)):
                self._unrelated[_subject_of(header)].append(header.seq)

    def relate(self, header: Header) -> None:
        standing = (f"standing:{number}" for number in header.data.get("standing_approvals", ()))
        absent = f"user:{header.data.get('stands_in_for')}"
        for subject in (header.actor, absent, _policy_in(header), *standing, *_list_settings(header)):
            if seqs := self._unrelated.pop(subject, None):
                for record in self._draft.read(list(read_headers(sorted(seqs)))):
                    if record.header.type == USER_CREATED and (name := requests_csv.name_in(record)):
                        self.names[subject] = name


def _list_settings(header: Header) -> list[str]:
    """What shows an agent's policy and owner, whether it is personal, and that somebody had left."""
    if header.type == SUBMITTED:
        return [f"settings:{header.tags['agent']}"]
    if header.type != Event.REASSIGNED or header.data["cause"] not in ("owner_changed", "left"):
        return []
    return [f"user:{header.data['person']}"]


def _subject_of(header: Header) -> str:
    if header.type in PERSON_TYPES:
        return person_in(header)
    if header.type in ABSENCE_TYPES:
        return stand_in_of(header)
    if header.type in AGENT_TYPES:
        return f"settings:{header.tags['agent']}"
    if header.type in OBSERVATION_TYPES:
        return agent_in(header)
    if header.type in STANDING_TYPES:
        return f"standing:{header.data['standing_approval']}"
    return _policy_in(header)


def _policy_in(header: Header) -> str:
    return f"policy:{header.data.get('policy_name', DEFAULT_POLICY)}:{header.data.get('policy')}"
