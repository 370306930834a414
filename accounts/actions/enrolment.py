"""Whether people may enrol their own machines, and what those machines get."""

from collections.abc import Callable

from accounts.actions.checks import ensure_admin
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_admins
from accounts.models import Enrolment, User
from accounts.policy_names import ensure_policy_exists
from audit import log

Check = Callable[[Enrolment | None], None]


@log.transaction()
def open_enrolment(*, policy: str, team: str | None, check: Check | None = None, actor: User | None) -> None:
    """Machines that are enrolled already keep their policy and team."""
    before = _lock(check, actor)
    ensure_policy_exists(policy)
    after = Enrolment(policy=policy, team=find_or_add_teams([team], actor=actor)[0] if team else None)
    if before is None or before.describe() != after.describe():
        after.save()
        log.record(Event.ENROLMENT_OPENED, actor=actor_of(actor), data=after.describe())


@log.transaction()
def close_enrolment(*, check: Check | None = None, actor: User | None) -> None:
    """Machines that are enrolled already go on working."""
    if enrolment := _lock(check, actor):
        enrolment.delete()
        log.record(Event.ENROLMENT_CLOSED, actor=actor_of(actor))


def _lock(check: Check | None, actor: User | None) -> Enrolment | None:
    lock_admins(actor)  # While it is off, there is no row to lock.
    ensure_admin(actor)
    enrolment = Enrolment.current()
    if check:
        check(enrolment)
    return enrolment
