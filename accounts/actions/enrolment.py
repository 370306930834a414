"""Whether people may enrol their own machines, and what those machines get."""

from collections.abc import Callable
from datetime import datetime

from accounts.actions.checks import ensure_admin
from accounts.actions.observation import end_observation, find_deadline, observe_until
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_admins, lock_agent, lock_enrolment
from accounts.models import Agent, Enrolment, User
from accounts.policy_names import ensure_policy_exists
from audit import clock, log

Check = Callable[[Enrolment | None], None]


@log.transaction()
def open_enrolment(
    *,
    policy: str,
    team: str | None,
    observe_days: int | None = None,
    check: Check | None = None,
    actor: User | None,
) -> None:
    """Machines that are enrolled already keep their policy and team.

    `observe_days` sets the trial's end, also for the machines that are in it. 0 ends it, and None leaves it.
    """
    current = _lock(check, actor)
    ensure_policy_exists(policy)
    before, enrolment = current and current.describe(), current or Enrolment()
    enrolment.policy, enrolment.team = policy, find_or_add_teams([team], actor=actor)[0] if team else None
    now, on_trial = clock.now(), []
    if observe_days is not None:
        on_trial = _lock_machines_on_trial(enrolment.observed_until, now)
        enrolment.observed_until = find_deadline(observe_days, now) if observe_days else None
    if enrolment.describe() != before:
        _save(enrolment, actor)
    for agent in on_trial:
        if enrolment.observed_until:
            observe_until(agent, enrolment.observed_until, now, actor=actor)
        else:
            end_observation(agent, "person", now, actor=actor)


def end_trial() -> None:
    """No more machines join it. The caller ends the observation of those that have."""
    if (enrolment := lock_enrolment()) and enrolment.observed_until:
        enrolment.observed_until = None
        _save(enrolment, None)


@log.transaction()
def close_enrolment(*, check: Check | None = None, actor: User | None) -> None:
    """Machines that are enrolled already go on working."""
    if enrolment := _lock(check, actor):
        enrolment.delete()
        log.record(Event.ENROLMENT_CLOSED, actor=actor_of(actor))


def _lock(check: Check | None, actor: User | None) -> Enrolment | None:
    lock_admins(actor)  # While it is off, there is no row to lock.
    ensure_admin(actor)
    enrolment = lock_enrolment()
    if check:
        check(enrolment)
    return enrolment


def _lock_machines_on_trial(deadline: datetime | None, now: datetime) -> list[Agent]:
    """One that an admin has given an end of its own is no longer in the trial."""
    if deadline is None or deadline <= now:
        return []
    found = Agent.objects.filter(personal=True, is_active=True, observed_until=deadline).order_by("pk")
    locked = map(lock_agent, found.values_list("pk", flat=True))
    return [agent for agent in locked if agent.observed_until == deadline]


def _save(enrolment: Enrolment, actor: User | None) -> None:
    enrolment.save()
    log.record(Event.ENROLMENT_OPENED, actor=actor_of(actor), data=enrolment.describe())
