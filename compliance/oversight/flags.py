"""Signs that approval has become a formality. Each is a reason to look, and proves nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from approvals.models import Cause, Status
from compliance.oversight.period import ASKED_A_PERSON, DecisionRow, Period
from policy import Choice

HASTY_SECONDS = 2
MIN_APPROVALS = 20
MIN_REPEATS = 5
MIN_HELD = 5
OUTCOME_PATIENCE = timedelta(hours=1)


class Case(NamedTuple):
    subject: str
    number: int
    out_of: int | None
    requests: "Sequence[UUID] | QuerySet[Any, UUID]"
    """The ids of those that `number` counts, newest first."""


class Flag(NamedTuple):
    name: str
    title: str
    advice: str
    cases: list[Case]


def raise_flags(period: Period) -> list[Flag]:
    """Every flag, with or without cases, the largest case first."""
    return [
        Flag(
            "hasty",
            _("Approvals in under two seconds"),
            _("Nobody reads a call that fast. Look for a script that holds a personal token."),
            _ranked(_hasty(period)),
        ),
        Flag(
            "never-rejecting",
            _("Reviewers who never reject"),
            _("They approved every call unchanged. If the calls are all safe, let the policy allow them."),
            _ranked(_always_approving(period)),
        ),
        Flag(
            "retrying",
            _("Agents that keep retrying"),
            _("They sent calls again that a person had turned down. Check that refusals reach the model."),
            _ranked(_retrying(period)),
        ),
        Flag(
            "expiring",
            _("Rules that mostly expire"),
            _("Nobody answered in time. Lengthen the timeout, or notify the right people."),
            _ranked(_expiring(period)),
        ),
        Flag(
            "no-outcome",
            _("Approvals with no outcome"),
            _("These agents used an approval over an hour ago and never said what came of it."),
            _ranked(_silent(period)),
        ),
    ]


def _ranked(cases: Iterator[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: (-case.number, case.subject))


def _hasty(period: Period) -> Iterator[Case]:
    approvals = [say for say in period.says if say.choice == Choice.APPROVE]
    approved = _group_requests(approvals)
    for person, ids in _group_requests(say for say in approvals if say.seconds < HASTY_SECONDS).items():
        yield Case(person, len(ids), len(approved[person]), ids)


def _always_approving(period: Period) -> Iterator[Case]:
    critics = {say.person for say in period.says if say.choice != Choice.APPROVE}
    for person, ids in _group_requests(say for say in period.says if say.person not in critics).items():
        if len(ids) >= MIN_APPROVALS:
            yield Case(person, len(ids), len(ids), ids)


def _retrying(period: Period) -> Iterator[Case]:
    for case in _count_by(period.requests.filter(repeats := Q(cause=Cause.REPEAT)), "agent__name", repeats):
        if case.number >= MIN_REPEATS:
            yield case._replace(out_of=None)


def _expiring(period: Period) -> Iterator[Case]:
    over = period.requests.filter(ASKED_A_PERSON, ~Q(status=Status.PENDING) | period.timed_out)
    for case in _count_by(over, "rule", period.timed_out):
        if MIN_HELD <= (case.out_of or 0) < 2 * case.number:
            yield case._replace(subject=case.subject or _("No rule: held for their risk"))


def _silent(period: Period) -> Iterator[Case]:
    used = period.requests.filter(redeemed_at__lt=period.now - OUTCOME_PATIENCE)
    used = used.exclude(cause__in=(Cause.POLICY, Cause.TERMINAL))  # A No in the terminal has no outcome.
    return (case for case in _count_by(used, "agent__name", Q(outcome__isnull=True)) if case.number)


def _group_requests(says: Iterable[DecisionRow]) -> dict[str, list[UUID]]:
    by_person = defaultdict(list)
    for person, request in dict.fromkeys((say.person, say.request) for say in says):
        by_person[person].append(request)
    return by_person


def _count_by(requests: Any, column: str, flagged: Q) -> Iterator[Case]:
    counts = requests.values_list(column).annotate(number=Count("pk", filter=flagged), total=Count("pk"))
    ids = requests.filter(flagged).order_by("-created_at", "pk").values_list("pk", flat=True)
    return (
        Case(subject, number, total, ids.filter(**{column: subject})) for subject, number, total in counts
    )
