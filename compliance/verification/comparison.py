"""Replays the live log and compares the other tables with it, since they are what pages show and the gate acts on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any
from uuid import UUID

from django.db.models import Exists, Max, OuterRef

from accounts.locks import lock_agent
from approvals.events import Event
from approvals.hidden_values import digest_sensitive
from approvals.models import ApprovalRequest, Cooldown, Decision, Purchase, SearchText, StandingApproval
from approvals.search import build_text
from audit import log
from audit.columns import Columns, describe_row, find_difference
from audit.entries import Header
from audit.errors import Unsound
from audit.models import Entry
from audit.reading import batched, find_histories, read_headers, walk
from audit.tables import compare_tables
from compliance.verification.expected import id_in, work_out
from compliance.verification.replay import PREFIX, SUBMITTED, Replay
from compliance.verification.replay_context import REGISTERED_TYPES, ReplayContext
from core import jsontext
from core.errors import LogError

REQUESTS_AT_ONCE = 200
ROWS_AT_ONCE = 20  # Arguments can be large.
PARTS: dict[str, Any] = {
    "decisions": Decision,
    "cooldowns": Cooldown,
    "standing_approvals": StandingApproval,
    "purchase": Purchase,
    "search_text": SearchText,
}
"""The tables whose rows belong to a request."""

Parts = dict[tuple[UUID, str], list[Columns]]


def compare_with_log() -> None:
    """Raise LogError at the first difference. Safe beside writers: a difference is confirmed under their lock."""
    compare_tables()
    context = _LiveContext()
    for batch in batched(walk(Entry.objects.filter(type=SUBMITTED)), REQUESTS_AT_ONCE):
        submitted = {header.tags["request"]: header for header in batch}
        for id, _ in list(_find_differences(list(submitted), context)):
            _confirm_difference(submitted[id], context)
    _find_unlogged_requests()
    _find_stray_parts()


def describe_request(row: ApprovalRequest, parts: Parts) -> Columns:
    assessment = Columns(
        {name: getattr(row.assessment, name) for name in ("message", "allow_retry", "repeats")},
        content=row.assessment.digest(),
    )
    requirements = Columns(row.requirements.to_json())
    requirements["seats"] = list(map(Columns, requirements["seats"]))
    offered = requirements.pop("offered")  # Logged apart from the rest, in the payload.
    outcome = row.outcome and Columns({"status": None, "summary": None, "cost": None} | row.outcome)
    described = describe_row(
        row,
        assessment=assessment,
        card=row.card.to_json(),
        sensitive=digest_sensitive(row),
        outcome=outcome,
        requirements=requirements,
        offered=offered,
        team_keys=jsontext.canonical(row.team_keys),  # PostgreSQL reorders the keys.
    )
    described.update({name: parts.get((row.pk, name), []) for name in PARTS})
    described["purchase"] = next(iter(described["purchase"]), None)
    return described


class _LiveContext(ReplayContext):
    """Also counts what one request's entries do to the rows of another."""

    def __init__(self) -> None:
        super().__init__()
        self._position = 0
        self._repeats: Counter[str] = Counter()
        self._uses: Counter[int] = Counter()

    def read_new_entries(self) -> None:
        end = Entry.objects.aggregate(last=Max("seq", default=-1))["last"] + 1
        entries = Entry.objects.filter(seq__lt=end)
        for header in walk(entries.filter(type__in=REGISTERED_TYPES), start=self._position):
            self.note(header)
        for header in self._walk_naming(Event.DENIED, "repeat_of", end):
            self._repeats[header.data["repeat_of"]] += 1
        for header in self._walk_naming(Event.DECIDED, "standing_approvals", end):
            self._uses.update(header.data["standing_approvals"])
        self._position = end

    def add_counts(self, columns: dict[str, Any]) -> None:
        columns["repeats"] = self._repeats[columns["id"]]
        for grant in columns["standing_approvals"]:
            grant["uses"] = self._uses[grant["id"]]

    def _walk_naming(self, type: Event, key: str, end: int) -> Iterator[Header]:
        likely = Entry.objects.filter(type=type, seq__lt=end, header__contains=f'"{key}":')
        return (header for header in walk(likely, start=self._position) if key in header.data)


def _confirm_difference(submitted: Header, context: _LiveContext) -> None:
    with log.transaction():
        if agent_id := id_in(submitted.actor):
            lock_agent(agent_id)
        for _, difference in _find_differences([submitted.tags["request"]], context):
            raise difference


def _find_differences(ids: list[str], context: _LiveContext) -> Iterator[tuple[str, Unsound]]:
    replays = {id: Replay(context) for id in ids}
    histories: dict[str, list[Header]] = {id: [] for id in ids}
    seqs = [seq for seq, _ in find_histories(ids, type_prefix="")]
    context.read_new_entries()
    for header in read_headers(seqs):
        if header.type.startswith(PREFIX):
            replays[header.tags["request"]].apply(header)
        if header.type != Event.REDEEM_REFUSED:  # An agent can cause any number of these.
            histories[header.tags["request"]].append(header)
    for batch in batched(ids, ROWS_AT_ONCE):
        rows, parts = ApprovalRequest.objects.select_related("agent").in_bulk(batch), _read_parts(batch)
        for id, expected in work_out(chain.from_iterable(histories[id] for id in batch)).items():
            context.add_counts(expected.columns)
            first = replays[id].submitted.seq
            if (row := rows.get(UUID(id))) is None:
                yield id, Unsound(first, f"request {id} is missing from the database")
                continue
            expected.columns["search_text"] = [Columns(request=id, text=build_text(row))]
            if name := find_difference(describe_request(row, parts), expected.columns):
                yield id, Unsound(first, f"request {id} in the database differs from its entries in `{name}`")


def _read_parts(ids: list[str]) -> Parts:
    parts: Parts = defaultdict(list)
    for name, model in PARTS.items():
        for row in model.objects.filter(request__in=ids).order_by("pk"):
            parts[row.request_id, name].append(describe_row(row))
    return parts


def _find_unlogged_requests() -> None:
    ids = ApprovalRequest.objects.order_by("pk").values_list("pk", flat=True)
    batch = list(ids[:REQUESTS_AT_ONCE])
    while batch:
        names = set(map(str, batch))
        for id in names - {request for _, request in find_histories(names, type_prefix=SUBMITTED)}:
            raise LogError(f"Request {id} is in the database, but the log never received it.")
        batch = list(ids.filter(pk__gt=batch[-1])[:REQUESTS_AT_ONCE])


def _find_stray_parts() -> None:
    """Whoever writes to the database can switch its foreign keys off."""
    has_request = Exists(ApprovalRequest.objects.filter(pk=OuterRef("request")))
    for model in PARTS.values():
        for id in model.objects.filter(~has_request).values_list("request", flat=True)[:1]:
            kind = model._meta.verbose_name
            raise LogError(f"A {kind} is in the database for request {id}, which the log never received.")
