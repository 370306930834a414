"""What an agent's runs have done. A run has no row of its own: it is the requests that name it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Count

from accounts.models import Agent, User
from approvals.eligibility import can_see
from approvals.models import ApprovalRequest, Status
from approvals.models.purchases import from_micros
from approvals.spending import spent
from approvals.views.inbox_list import ROW_COLUMNS

MAX_RUNS = 30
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


def list_runs(agent: Agent, now: datetime) -> list[Run]:
    """The latest runs, and every stopped one, so that it can always be found and resumed."""
    requests = ApprovalRequest.objects.filter(agent=agent)
    last_calls: dict[str, datetime | None] = {}
    for name, time in requests.order_by("-created_at").values_list("run", "created_at")[:CALLS_SEARCHED]:
        if name and len(last_calls) < MAX_RUNS:
            last_calls.setdefault(name, time)
    stopped = set(agent.stops.exclude(run="").values_list("run", flat=True))
    last_calls |= dict.fromkeys(sorted(stopped - set(last_calls)))

    listed = requests.filter(run__in=last_calls)
    calls = dict(listed.values_list("run").annotate(Count("pk")))
    waiting = dict(listed.pending(now).values_list("run").annotate(Count("pk")))
    micros: Counter[str] = Counter()
    bought = listed.live(now).exclude(status=Status.PENDING).filter(purchase__isnull=False)
    for name, cost in bought.values_list("run", "purchase__cost_micros"):
        micros[name] += cost
    return [
        Run(name, time, calls.get(name, 0), waiting.get(name, 0), from_micros(micros[name]), name in stopped)
        for name, time in last_calls.items()
    ]


def read_run(agent: Agent, run: str, person: User, now: datetime) -> dict[str, Any]:
    """The run's calls and instructions, newest first. An owner is shown only the calls that their roles allow."""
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
    count = requests.count()
    return {
        "moments": sorted(moments, key=lambda moment: moment["time"], reverse=True),
        "call_count": count,
        "unlisted_count": count - len(calls),
        "spent": spent(requests, now),
    }
