"""What an agent's runs have done. A run has no row of its own: it is the requests that name it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Count, Max, QuerySet

from accounts.models import Agent, User
from approvals.eligibility import can_see
from approvals.events import Event
from approvals.models import ApprovalRequest, Status
from approvals.models.purchases import from_micros
from approvals.spending import spent
from approvals.views.inbox_list import ROW_COLUMNS
from audit.models import Entry, Payload

RUNS_PER_PAGE = 30
MAX_CALLS = 200
CALLS_SEARCHED = 5000


@dataclass(frozen=True)
class Run:
    name: str
    last_call: datetime | None
    calls: int
    waiting: int
    spent: Decimal
    stopped: bool


def list_runs(agent: Agent, now: datetime, *, search: str, page: int) -> tuple[list[Run], bool]:
    """A page of runs, and whether more follow. Those that wait or are stopped come first, then the latest."""
    requests = agent.requests.exclude(run="").filter(run__icontains=search)
    stopped = set(agent.stops.exclude(run="").filter(run__icontains=search).values_list("run", flat=True))
    pending = requests.pending(now).order_by("-created_at").values_list("run", flat=True)
    end = page * RUNS_PER_PAGE
    found = list(dict.fromkeys([*pending, *sorted(stopped), *_find_latest(requests, end + 1)]))
    names = found[end - RUNS_PER_PAGE : end]

    listed = agent.requests.filter(run__in=names)
    last_calls = dict(listed.values_list("run").annotate(Max("created_at")))
    calls = dict(listed.values_list("run").annotate(Count("pk")))
    waiting = dict(listed.pending(now).values_list("run").annotate(Count("pk")))
    micros: Counter[str] = Counter()
    bought = listed.live(now).exclude(status=Status.PENDING).filter(purchase__isnull=False)
    for name, cost in bought.values_list("run", "purchase__cost_micros"):
        micros[name] += cost
    return [
        Run(
            name,
            last_calls.get(name),
            calls.get(name, 0),
            waiting.get(name, 0),
            from_micros(micros[name]),
            name in stopped,
        )
        for name in names
    ], len(found) > end


def _find_latest(requests: QuerySet[ApprovalRequest], count: int) -> list[str]:
    """The newest calls usually name enough runs, which saves grouping them all."""
    newest = list(requests.order_by("-created_at").values_list("run", flat=True)[:CALLS_SEARCHED])
    if len(names := list(dict.fromkeys(newest))) >= count or len(newest) < CALLS_SEARCHED:
        return names[:count]
    by_run = requests.values_list("run").annotate(last=Max("created_at")).order_by("-last")
    return [name for name, _last in by_run[:count]]


def read_run(agent: Agent, run: str, person: User, now: datetime) -> dict[str, Any]:
    """The run's calls, instructions and stops, newest first. An owner sees only the calls that their roles allow."""
    requests = ApprovalRequest.objects.filter(agent=agent, run=run)
    latest = (
        requests.select_related("agent")
        .only(*ROW_COLUMNS, "requirements")
        .order_by("-created_at")[:MAX_CALLS]
    )
    calls = [{"time": each.created_at, "call": each.as_of(now)} for each in latest if can_see(person, each)]
    instructions = (
        agent.instructions.filter(run=run).select_related("author").order_by("-created_at")[:MAX_CALLS]
    )
    moments: list[dict[str, Any]] = [
        *calls,
        *({"time": each.created_at, "instruction": each} for each in instructions),
    ]
    moments += _read_stops(agent, run, since=min((each["time"] for each in moments), default=now))
    count = requests.count()
    return {
        "moments": sorted(moments, key=lambda moment: moment["time"], reverse=True),
        "call_count": count,
        "unlisted_count": count - len(calls),
        "spent": spent(requests, now),
    }


def _read_stops(agent: Agent, run: str, since: datetime) -> list[dict[str, Any]]:
    """Each stop and resume of this run, and those of its agent or of everything while it has been going."""
    controls = Entry.objects.filter(type__in=[Event.STOPPED, Event.RESUMED])
    wider = controls.filter(agent__in=["", agent.name], run="", time__gte=since)
    entries = list((controls.filter(agent=agent.name, run=run) | wider).order_by("-seq")[:MAX_CALLS])
    payloads = Payload.objects.in_bulk([entry.seq for entry in entries])
    return [
        {
            "time": entry.time,
            "control": entry,
            "is_stop": entry.type == Event.STOPPED,
            "said": payloads[entry.seq].content if entry.seq in payloads else {},
        }
        for entry in entries
    ]
