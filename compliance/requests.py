"""The requests that a filter finds, each with who approved it and how."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet, TextField, UUIDField, Value
from django.db.models.functions import Cast, NullIf, Replace
from django.utils import timezone

from approvals.models import ApprovalRequest, Cause, Status
from approvals.models.requests import RequestQuerySet
from approvals.search import search_requests
from approvals.views.inbox_list import ROW_COLUMNS
from audit.entries import Header
from audit.exports.format import MALFORMED
from audit.filters import Filter
from audit.models import Entry
from audit.reading import find_histories, matching
from compliance.approvers import APPROVED, DECIDED, PROVABLE, Approval, How, read_approval
from core.errors import Refusal

_COLUMNS = {"agent": "agent__name", "request": "pk"} | {
    name: name for name in ("run", "risk", "environment", "tool")
}
_BY_PEOPLE = Q(type=DECIDED, header__contains='"decision":"approve"')
_BY_STANDING_APPROVAL = Q(header__contains='"channel":"standing_approval"')
# `read_approval`, as queries. An agent's tags cannot pass for these, since a header escapes their quotes.
_APPROVALS = {
    How.PERSON: _BY_PEOPLE & ~_BY_STANDING_APPROVAL,
    How.STAND_IN: _BY_PEOPLE & Q(header__contains='"stands_in_for":'),
    How.SLACK: _BY_PEOPLE & Q(header__contains='"channel":"slack"'),
    How.STANDING_APPROVAL: _BY_PEOPLE & _BY_STANDING_APPROVAL,
    How.COPY: Q(type=APPROVED, header__contains='"ground":"copy"'),
    **{
        how: Q(type=APPROVED, header__contains=f'"cause":"{how}"')
        for how in (How.POLICY, How.TERMINAL, How.OBSERVED)
    },
}


@dataclass(frozen=True)
class Listed:
    request: ApprovalRequest
    approvals: list[Approval]
    rejected_by: str | None

    @property
    def ran(self) -> bool | None:
        """None if it was left to the terminal, whose answer is known only from an outcome."""
        if self.request.cause == Cause.TERMINAL and not self.request.outcome:
            return None
        return self.request.status == Status.REDEEMED

    @property
    def actors(self) -> list[str]:
        people = (actor for each in self.approvals for actor in (each.actor, each.stands_in_for))
        return [actor for actor in (*people, self.rejected_by) if actor]


class RequestPage(NamedTuple):
    rows: list[Listed]
    next_before: UUID | None


def about_requests(filter: Filter) -> Filter:
    """Only the last of several approvers is the actor of `request.approved`, but each of them approved."""
    terms = dict(filter.terms)
    if "actor" in terms and (terms.get("type") == APPROVED or "how" in filter.criteria):
        terms.pop("type", None)
        return replace(filter, criteria={**filter.criteria, "approved_by": terms.pop("actor")}, terms=terms)
    return filter


def find_requests(filter: Filter, **search: Any) -> RequestQuerySet:
    """The period is about when it was asked, unless the filter names a step such as an approval."""
    filter = about_requests(filter)
    terms, criteria = filter.terms, filter.criteria
    found = ApprovalRequest.objects.filter(
        **{_COLUMNS[name]: terms[name] for name in terms.keys() & _COLUMNS}
    )
    steps = {name: terms[name] for name in terms.keys() - _COLUMNS}
    if PROVABLE & criteria.keys():
        entries = matching(replace(filter, terms=steps))
        found = found.filter(
            pk__in=_ids_in(_approving(entries, criteria.get("approved_by"), criteria.get("how")))
        )
    elif steps:
        found = found.filter(pk__in=_ids_in(matching(replace(filter, terms=steps))))
    else:
        period = {"created_at__gte": filter.since, "created_at__lt": filter.until}
        found = found.filter(**{name: moment for name, moment in period.items() if moment})
    return narrow_by_content(found, filter, **search)


def narrow_by_content(requests: RequestQuerySet, filter: Filter, **search: Any) -> RequestQuerySet:
    """Apply the criteria that headers cannot answer."""
    if status := filter.criteria.get("status"):
        requests = requests.with_status(Status(status), timezone.now())
    return search_requests(requests, filter.criteria["q"], **search) if "q" in filter.criteria else requests


def approved_by(actor: str) -> Any:
    """For a query of entries: the requests that this person approved."""
    return _approving(Entry.objects.all(), actor, None).values("request")


def list_requests(filter: Filter, *, before: UUID | None, limit: int) -> RequestPage:
    """Newest first."""
    found = find_requests(filter).order_by("-created_at", "-pk")
    if before:
        if not (
            last := ApprovalRequest.objects.filter(pk=before).values_list("created_at", flat=True).first()
        ):
            raise Refusal("That page follows a request that does not exist. Start from the first page.")
        found = found.filter(created_at__lte=last).exclude(created_at=last, pk__gte=before)
    columns = (*ROW_COLUMNS, "environment", "on_behalf_of", "policy_name", "redeemed_at")
    requests = list(found.select_related("agent").only(*columns)[: limit + 1])
    return RequestPage(
        describe_requests(requests[:limit]), requests[limit - 1].pk if requests[limit:] else None
    )


def describe_requests(requests: Sequence[ApprovalRequest]) -> list[Listed]:
    approvals: dict[str, list[Approval]] = defaultdict(list)
    rejecters, now = {}, timezone.now()
    for text in _read_decisions(str(request.pk) for request in requests):
        with suppress(*MALFORMED):  # The list is where an auditor starts when the log is damaged.
            header = Header.decode(text, strict=False)
            if approval := read_approval(header):
                approvals[header.tags["request"]].append(approval)
            elif header.data.get("decision") == "reject":
                rejecters[header.tags["request"]] = header.actor
    return [
        Listed(each.as_of(now), approvals[str(each.pk)], rejecters.get(str(each.pk))) for each in requests
    ]


def _read_decisions(ids: Iterable[str]) -> Iterable[str]:
    ids = list(ids)
    seqs = [seq for type in (DECIDED, APPROVED) for seq, _ in find_histories(ids, type_prefix=type)]
    return Entry.objects.filter(seq__in=seqs).order_by("seq").values_list("header", flat=True)


def _approving(entries: QuerySet[Entry], actor: str | None, how: str | None) -> QuerySet[Entry]:
    entries = entries.filter(_APPROVALS[How(how)]) if how else entries
    return entries.filter(_BY_PEOPLE, actor=actor) if actor else entries


def _ids_in(entries: QuerySet[Entry]) -> Any:
    if connection.features.has_native_uuid_field:
        return entries.values(id=Cast(NullIf("request", Value(""), output_field=TextField()), UUIDField()))
    return entries.values(id=Replace("request", Value("-"), output_field=UUIDField()))
