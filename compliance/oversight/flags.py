"""Signs that approval has become a formality. Each is a reason to look, and proves nothing."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from approvals.models import Cause, Status
from compliance.oversight.period import ASKED_A_PERSON, Period
from policy import Choice

HASTY_SECONDS = 2
MIN_APPROVALS = 20
MIN_REPEATS = 5
MIN_HELD = 5
OUTCOME_PATIENCE = timedelta(hours=1)


class Case(NamedTuple):
    subject: str
    number: int
    out_of: int | None = None


class Flag(NamedTuple):
    title: str
    advice: str
    cases: list[Case]
    about: str = ""
    """The audit search's field for a case's subject."""


def raise_flags(period: Period) -> list[Flag]:
    """Every flag, with or without cases, the largest case first."""
    return [
        Flag(
            _("Approvals in under two seconds"),
            _("Nobody reads a call that fast. Look for a script that holds a personal token."),
            _ranked(_hasty(period)),
            "person",
        ),
        Flag(
            _("Reviewers who never reject"),
            _("They approved every call unchanged. If the calls are all safe, let the policy allow them."),
            _ranked(_always_approving(period)),
            "person",
        ),
        Flag(
            _("Agents that keep retrying"),
            _("They sent calls again that a person had turned down. Check that refusals reach the model."),
            _ranked(_retrying(period)),
            "agent",
        ),
        Flag(
            _("Rules that mostly expire"),
            _("Nobody answered in time. Lengthen the timeout, or notify the right people."),
            _ranked(_expiring(period)),
        ),
        Flag(
            _("Approvals with no outcome"),
            _("These agents used an approval over an hour ago and never said what came of it."),
            _ranked(_silent(period)),
            "agent",
        ),
    ]


def _ranked(cases: Iterator[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: (-case.number, case.subject))


def _hasty(period: Period) -> Iterator[Case]:
    approvals = [say for say in period.says if say.choice == Choice.APPROVE]
    totals = Counter(say.person for say in approvals)
    for person, number in Counter(say.person for say in approvals if say.seconds < HASTY_SECONDS).items():
        yield Case(person, number, totals[person])


def _always_approving(period: Period) -> Iterator[Case]:
    critics = {say.person for say in period.says if say.choice != Choice.APPROVE}
    for person, number in Counter(say.person for say in period.says if say.person not in critics).items():
        if number >= MIN_APPROVALS:
            yield Case(person, number, number)


def _retrying(period: Period) -> Iterator[Case]:
    repeats = (
        period.requests.filter(cause=Cause.REPEAT).values_list("agent__name").annotate(number=Count("pk"))
    )
    return (Case(*row) for row in repeats.filter(number__gte=MIN_REPEATS))


def _expiring(period: Period) -> Iterator[Case]:
    over = period.requests.filter(ASKED_A_PERSON, ~Q(status=Status.PENDING) | period.timed_out)
    for rule, number, total in _count_by(over, "rule", period.timed_out):
        if total >= MIN_HELD and 2 * number > total:
            yield Case(rule or _("No rule: held for their risk"), number, total)


def _silent(period: Period) -> Iterator[Case]:
    used = period.requests.filter(redeemed_at__lt=period.now - OUTCOME_PATIENCE)
    used = used.exclude(cause__in=(Cause.POLICY, Cause.TERMINAL))  # A No in the terminal has no outcome.
    return (Case(*row) for row in _count_by(used, "agent__name", Q(outcome__isnull=True)) if row[1])


def _count_by(requests: Any, column: str, flagged: Q) -> list[tuple[str, int, int]]:
    return list(requests.values_list(column).annotate(number=Count("pk", filter=flagged), total=Count("pk")))
