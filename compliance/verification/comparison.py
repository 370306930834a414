"""Replays the live log and compares the other tables with it, since they are what pages show and the gate acts on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q

from accounts.locks import lock_agent
from approvals.events import Event
from approvals.hidden_values import digest_sensitive
from approvals.models import OPEN, ApprovalRequest, Cooldown, Decision, Purchase, SearchText, StandingApproval
from approvals.search import build_text
from audit import log
from audit.columns import Columns, describe_row, find_difference
from audit.entries import Header
from audit.errors import Unsound
from audit.models import Entry
from audit.reading import batched, count_entries, find_histories, read_headers, walk
from audit.seq_set import SeqSet
from audit.tables import compare_tables
from audit.verification import Progress
from compliance.verification.expected import id_in, work_out
from compliance.verification.live_context import LiveContext
from compliance.verification.replay import PREFIX, SUBMITTED, Replay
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


def compare_with_log(*, progress: Progress | None = None) -> None:
    """Raise LogError at the first difference. Safe beside writers: a difference is confirmed under their lock."""
    compare_tables()
    compare_submitted(range(count_entries()), progress=progress)
    find_unlogged(None, None)


def compare_submitted(seqs: range, *, progress: Progress | None = None) -> None:
    """The requests that these entries submitted, each with its whole history."""
    submissions, context = Entry.objects.filter(type=SUBMITTED, seq__lt=seqs.stop), LiveContext()
    for batch in batched(walk(submissions, start=seqs.start), REQUESTS_AT_ONCE):
        _compare(batch, context)
        if progress:
            progress(batch[-1].seq + 1, seqs.stop)


def compare_recent(seqs: range) -> None:
    """The requests that these entries are about, and those that the gate could still act on."""
    submissions, context = SeqSet(), LiveContext()
    open_ids = ApprovalRequest.objects.filter(status__in=OPEN).order_by().values_list("pk", flat=True)
    for ids in batched(list(open_ids), REQUESTS_AT_ONCE):
        submissions.update(_find_submissions(ids))
    for part in batched(seqs):
        named = Entry.objects.filter(seq__range=(part[0], part[-1])).values_list("request", flat=True)
        submissions.update(seq for seq, _ in find_histories(set(named) - {""}, type_prefix=SUBMITTED))
    for batch in batched(read_headers(submissions), REQUESTS_AT_ONCE):
        _compare(batch, context)


def find_unlogged(first: UUID | None, end: UUID | None) -> None:
    """Rows that no entry made, among the request ids from `first` up to `end`. None leaves that side open."""
    ids = ApprovalRequest.objects.order_by("pk").values_list("pk", flat=True)
    batch = list(ids.filter(_between("pk", gte=first, lt=end))[:REQUESTS_AT_ONCE])
    while batch:
        _find_submissions(batch)
        batch = list(ids.filter(_between("pk", gt=batch[-1], lt=end))[:REQUESTS_AT_ONCE])
    _find_stray_parts(_between("request", gte=first, lt=end))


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


def _compare(submissions: list[Header], context: LiveContext) -> None:
    submitted = {header.tags["request"]: header for header in submissions}
    for id, _ in list(_find_differences(list(submitted), context)):
        _confirm_difference(submitted[id], context)


def _confirm_difference(submitted: Header, context: LiveContext) -> None:
    with log.transaction():
        if agent_id := id_in(submitted.actor):
            lock_agent(agent_id)
        for _, difference in _find_differences([submitted.tags["request"]], context):
            raise difference


def _find_differences(ids: list[str], context: LiveContext) -> Iterator[tuple[str, Unsound]]:
    replays = {id: Replay(context) for id in ids}
    histories: dict[str, list[Header]] = {id: [] for id in ids}
    seqs = [seq for seq, _ in find_histories(ids, type_prefix="")]
    context.read_new_entries()
    for header in read_headers(seqs):
        if header.type.startswith(PREFIX):
            replays[header.tags["request"]].apply(header)
        if header.type != Event.REDEEM_REFUSED:  # An agent can cause any number of these.
            histories[header.tags["request"]].append(header)
    repeats = _count_repeats(ids)
    for batch in batched(ids, ROWS_AT_ONCE):
        rows, parts = ApprovalRequest.objects.select_related("agent").in_bulk(batch), _read_parts(batch)
        for id, expected in work_out(chain.from_iterable(histories[id] for id in batch)).items():
            expected.columns["repeats"] = repeats.get(UUID(id), 0)
            for grant in expected.columns["standing_approvals"]:
                grant["uses"] = len(context.list_uses(grant["id"]))
            first = replays[id].submitted.seq
            if (row := rows.get(UUID(id))) is None:
                yield id, Unsound(first, f"request {id} is missing from the database")
                continue
            expected.columns["search_text"] = [Columns(request=id, text=build_text(row))]
            if name := find_difference(describe_request(row, parts), expected.columns):
                yield id, Unsound(first, f"request {id} in the database differs from its entries in `{name}`")


def _count_repeats(ids: list[str]) -> dict[UUID, int]:
    """The table has an index for this, which the log lacks. Each of these rows is compared in its own turn."""
    repeats = ApprovalRequest.objects.filter(repeat_of__in=[UUID(id) for id in ids]).order_by()
    return dict(repeats.values_list("repeat_of").annotate(Count("pk")))


def _read_parts(ids: list[str]) -> Parts:
    parts: Parts = defaultdict(list)
    for name, model in PARTS.items():
        for row in model.objects.filter(request__in=ids).order_by("pk"):
            parts[row.request_id, name].append(describe_row(row))
    return parts


def _find_submissions(rows: list[UUID]) -> list[int]:
    names = set(map(str, rows))
    found = find_histories(names, type_prefix=SUBMITTED)
    for id in names - {request for _, request in found}:
        raise LogError(f"Request {id} is in the database, but the log never received it.")
    return [seq for seq, _ in found]


def _between(column: str, **bounds: UUID | None) -> Q:
    return Q(**{f"{column}__{lookup}": id for lookup, id in bounds.items() if id is not None})


def _find_stray_parts(ids: Q) -> None:
    """Whoever writes to the database can switch its foreign keys off."""
    has_request = Exists(ApprovalRequest.objects.filter(pk=OuterRef("request")))
    for model in PARTS.values():
        for id in model.objects.filter(ids, ~has_request).values_list("request", flat=True)[:1]:
            kind = model._meta.verbose_name
            raise LogError(f"A {kind} is in the database for request {id}, which the log never received.")
