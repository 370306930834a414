"""Prometheus metrics. All come from the database, so every process gives the same answer and a restart loses none."""

import hmac
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from accounts.authentication import bearer_secret
from accounts.models import Agent
from approvals.models import ApprovalRequest, Status
from approvals.models.requests import OPEN
from audit.bookmark import Bookmark
from audit.models import Verification
from notifications.health import measure_health
from sayso.monitoring.counters import read_counters
from sayso.server.problems import problem

RISKS = ("low", "medium", "high")


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return problem(404, "not_found", "Metrics are off. Set SAYSO_METRICS_TOKEN to turn them on.")
    if not hmac.compare_digest((bearer_secret(request) or "").encode(), settings.METRICS_TOKEN.encode()):
        return problem(
            401, "unauthenticated", "Send SAYSO_METRICS_TOKEN in the header Authorization: Bearer."
        )
    try:
        return HttpResponse(generate_latest(_Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    except DatabaseError:
        return problem(503, "unavailable", "Sayso cannot reach its database.")


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        yield _by("version", {version("sayso"): 1}, GaugeMetricFamily, "sayso_build_info", "The release.")
        yield from _queue(now)
        yield from _history()
        yield from _lags(now)
        yield from _verification()


def _queue(now: datetime) -> Iterator[Metric]:
    pending = ApprovalRequest.objects.pending(now)
    depths = dict.fromkeys(RISKS, 0) | dict(pending.order_by().values_list("risk").annotate(Count("pk")))
    yield _by("risk", depths, GaugeMetricFamily, "sayso_pending_requests", "Requests that wait for people.")
    oldest = pending.aggregate(oldest=Min("created_at"))["oldest"] or now
    age = max((now - oldest).total_seconds(), 0)
    yield GaugeMetricFamily("sayso_oldest_pending_seconds", "How long the oldest has waited.", age)
    observed = Agent.objects.filter(is_active=True, observed_until__gt=now).count()
    yield GaugeMetricFamily("sayso_observed_agents", "Agents whose calls go ahead without review.", observed)


def _history() -> Iterator[Metric]:
    tally = read_counters()
    yield _by("type", tally.entries, CounterMetricFamily, "sayso_log_entries", "Entries in the audit log.")
    yield _by(
        "cause", tally.expiries, CounterMetricFamily, "sayso_expiries", "Requests that ran out of time."
    )
    yield HistogramMetricFamily(
        "sayso_decision_seconds",
        "From a request's arrival to its approval or rejection by people.",
        buckets=[(f"{bound}".replace("inf", "+Inf"), count) for bound, count in tally.decided_within.items()],
        sum_value=tally.decision_seconds,
    )


def _lags(now: datetime) -> Iterator[Metric]:
    requests = ApprovalRequest.objects.due(now)
    expiry = requests.filter(status__in=OPEN).aggregate(first=Min("expires_at"))["first"]
    escalating = requests.filter(status=Status.PENDING, escalated_at=None)
    escalation = escalating.aggregate(first=Min("escalate_at"))["first"]
    lag = (now - min(filter(None, (now, expiry, escalation)))).total_seconds()
    yield GaugeMetricFamily("sayso_sweep_lag_seconds", "The age of the oldest unrecorded deadline.", lag)
    delivery = measure_health()
    yield GaugeMetricFamily(
        "sayso_delivery_lag_seconds", "How overdue the oldest unsent notification is.", delivery.lag_seconds
    )
    yield GaugeMetricFamily(
        "sayso_failing_deliveries",
        "Notifications being retried, or given up in the last day.",
        delivery.failing,
    )


def _verification() -> Iterator[Metric]:
    latest = Verification.objects.order_by("id").last()
    yield GaugeMetricFamily(
        "sayso_last_verification_timestamp_seconds",
        "When the log was last verified; 0 if never.",
        latest.finished_at.timestamp() if latest else 0,
    )
    whole_at = place.whole_at if (place := Bookmark.read()) else None
    yield GaugeMetricFamily(
        "sayso_all_verified_since_timestamp_seconds",
        "Every entry and row has been found sound since this moment; 0 if not.",
        whole_at.timestamp() if whole_at else 0,
    )
    if latest:
        yield GaugeMetricFamily(
            "sayso_last_verification_sound", "1 if it was sound, else 0.", int(latest.sound)
        )


def _by(
    label: str,
    values: dict[str, int],
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    help: str,
) -> Metric:
    family = kind(name, help, labels=[label])
    for key, value in sorted(values.items()):
        family.add_metric([key], value)
    return family
