"""The list on the left of the inbox: tabs, filters and rows, in a fixed number of queries."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Case, Count, Exists, OuterRef, Q, When, Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest

from accounts.models import Agent, User
from approvals.eligibility import may_be_asked
from approvals.forms import TABS, InboxFilterForm
from approvals.models import ApprovalRequest, Cause, Channel, Decision, Status
from approvals.models.requests import RequestQuerySet
from approvals.search import search_requests
from policy import Choice
from risk import Risk

PAGE_SIZE = 50
LAPSED_SHOWN_FOR = timedelta(days=4)
MAX_LAPSED = 5
# An agent with more requests than this in a list keeps a few rows, and the rest fold into one.
FOLD_ABOVE = 10
ROWS_LEFT_UNFOLDED = 3
# A call can be a megabyte, and a row needs none of it.
ROW_COLUMNS = (
    *("agent__name", "run", "tool", "summary", "risk", "revision", "status", "cause", "erased_at"),
    *("created_at", "expires_at", "escalate_at", "escalated_at", "approvals_given", "approvals_needed"),
    *("observed", "handling", "outcome", "follows", "card"),
)


@dataclass(frozen=True)
class Tab:
    name: str
    label: Any
    count: int | None
    query: str


@dataclass(frozen=True)
class Group:
    """One agent's folded requests."""

    follows: ApprovalRequest
    count: int
    high_risk: int
    query: str


def list_inbox(person: User, filters: dict[str, Any], now: datetime) -> dict[str, Any]:
    visible = ApprovalRequest.objects.visible_to(person)
    pending = visible.pending(now)
    waiting = {
        "mine": visible.awaiting(person, now).not_assigned_to_others(person, now),
        "escalated": pending.escalated(now),
        "open": pending,
    }
    is_asked = may_be_asked(person)
    default = "mine" if is_asked and (person.decides or not person.is_auditor) else "open"
    if not is_asked:
        del waiting["mine"]
    tab = filters["tab"] if filters.get("tab") in (*waiting, "history") else default
    # A denied repeat is counted on the request that it repeats.
    settled = visible.exclude(status=Status.PENDING, expires_at__gt=now).filter(repeat_of=None)
    if tab == "history":
        found = settled.order_by("-created_at")
        found = found.with_status(Status(filters["status"]), now) if "status" in filters else found
    else:
        found = waiting[tab].order_by("expires_at")

    page = filters.get("page", 1)
    kept = {name: value for name, value in filters.items() if name in ("q", "risk", "agent")}
    wanted = _narrow(ApprovalRequest.objects.all(), filters)
    found &= wanted
    found, groups = (found, []) if tab == "history" else _fold(found, kept | {"tab": tab})
    found = found.select_related("agent").only(*ROW_COLUMNS)
    if not (rows := _read_page(found, page, now)) and page > 1:  # It has been cleared since it was opened.
        page = max(1, math.ceil(found.count() / PAGE_SIZE))
        rows = _read_page(found, page, now)
    others = {"open": pending, "history": settled} if "q" in filters and not rows else {}
    counts = {name: requests.count() for name, requests in waiting.items()}
    return {
        "tab": tab,
        "is_asked": is_asked,
        "tabs": [
            Tab(name, TABS[name], counts.get(name), _query(kept, tab=name)) for name in (*waiting, "history")
        ],
        "tabs_with_matches": [
            Tab(name, TABS[name], None, _query(kept, tab=name))
            for name, requests in others.items()
            if name != tab and (requests & wanted).exists()
        ],
        "counts": counts,
        "waiting_count": counts.get("mine", 0),
        "rows": rows[:PAGE_SIZE],
        "groups": groups,
        "lapsed": _list_lapsed(visible, person, now) if tab == "mine" and not kept else [],
        "fold_above": FOLD_ABOVE,
        "has_agents": Agent.objects.exists,
        "is_filtered": bool(kept) or "status" in filters,
        "earlier_page": _query(filters, page=page - 1) if page > 1 else None,
        "later_page": _query(filters, page=page + 1) if len(rows) > PAGE_SIZE else None,
    }


def agent_names(person: User) -> list[str]:
    """For the filter. A reviewer is not told of other teams' agents, or of other people's personal ones."""
    agents = Agent.objects.all()
    if not (person.is_supervisor or person.is_auditor):
        shared = Q(personal=False) & (Q(team=None) | Q(team__name__in=person.team_names))
        agents = agents.filter(Q(owner=person) | (shared if person.decides else Q()))
    return list(agents.values_list("name", flat=True))


def query_string(filters: dict[str, Any]) -> str:
    return f"?{urlencode(filters)}" if filters else ""


def _list_lapsed(visible: RequestQuerySet, person: User, now: datetime) -> list[ApprovalRequest]:
    """What this person approved and the agent never used. Without mail or chat, this is how they are told."""
    approvals = Decision.objects.filter(
        request=OuterRef("pk"), revision=OuterRef("revision"), person=person, choice=Choice.APPROVE
    ).exclude(channel=Channel.STANDING_APPROVAL)
    lapsed = visible.filter(status=Status.EXPIRED, cause=Cause.UNUSED, expires_at__gt=now - LAPSED_SHOWN_FOR)
    own = lapsed.filter(Exists(approvals)).select_related("agent").only(*ROW_COLUMNS)
    return list(own.order_by("-expires_at")[:MAX_LAPSED])


def read_query(request: HttpRequest) -> str:
    """The tab, filters and search that a page was opened with, to go back to."""
    return query_string(InboxFilterForm.read(request.GET))


def _read_page(requests: RequestQuerySet, page: int, now: datetime) -> list[ApprovalRequest]:
    """With the first row of the next page, if there is one."""
    return [row.as_of(now) for row in requests[(page - 1) * PAGE_SIZE : page * PAGE_SIZE + 1]]


def _query(filters: dict[str, Any], **changes: Any) -> str:
    return query_string(filters | changes)


def _fold(requests: RequestQuerySet, filters: dict[str, Any]) -> tuple[RequestQuerySet, list[Group]]:
    """Keep one agent's flood from burying the others' requests. It keeps its riskiest and most urgent rows."""
    counts = requests.order_by().values_list("agent", "agent__name")
    by_agent = list(counts.annotate(total=Count("pk"), high=Count("pk", filter=Q(risk=Risk.HIGH))))
    floods = {agent: (name, total, high) for agent, name, total, high in by_agent if total > FOLD_ABOVE}
    if not floods or len(by_agent) == 1:
        return requests, []
    rank = Case(*(When(risk=risk, then=risk.rank) for risk in Risk))
    place = Window(RowNumber(), partition_by="agent", order_by=[rank.desc(), "expires_at"])
    ranked = requests.filter(agent__in=floods).only("agent", "risk", "expires_at").annotate(place=place)
    unfolded = list(ranked.filter(place__lte=ROWS_LEFT_UNFOLDED))
    groups = []
    for agent, (name, total, high) in floods.items():
        if own := [row for row in unfolded if row.agent_id == agent]:  # They may have just been settled.
            high_shown = sum(row.risk == Risk.HIGH for row in own)
            groups.append(Group(own[-1], total - len(own), high - high_shown, _query(filters, agent=name)))
    return requests.filter(~Q(agent__in=floods) | Q(pk__in=[row.pk for row in unfolded])), groups


def _narrow(requests: RequestQuerySet, filters: dict[str, Any]) -> RequestQuerySet:
    if "risk" in filters:
        requests = requests.filter(risk=filters["risk"])
    if "agent" in filters:
        requests = requests.filter(agent__name=filters["agent"])
    return search_requests(requests, filters["q"]) if "q" in filters else requests
