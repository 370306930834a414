"""Row locks. Every write takes them in one order: people, enrolment, agents, requests, then the log's head.

They are all `no_key`: Django's deferred foreign keys lock their targets at commit, after the head, and a
plain FOR UPDATE deadlocks with that.
"""

from collections.abc import Iterable

from accounts.models import Agent, Enrolment, User
from core.db import rows
from core.errors import NotPermitted


def lock_people(ids: Iterable[int]) -> list[User]:
    ids = list(ids)
    return rows.select(User, f"id IN ({rows.placeholders(ids)}) ORDER BY id", *ids, lock=True) if ids else []


def lock_person(person: User) -> User:
    """The person as they stand now. Until the transaction ends, nobody can take their roles away."""
    [current] = lock_people([person.pk])
    if not current.is_active:
        raise NotPermitted("This account has been deactivated.")
    return current


def lock_with_admins(person: User, actor: User | None) -> User:
    """The person as they stand now. Every admin is locked too, or two could each remove the other."""
    locked = lock_admins(person, actor)
    return locked[locked.index(person)]


def lock_admins(*others: User | None) -> list[User]:
    admins = User.objects.filter(is_admin=True, is_active=True).values_list("pk", flat=True)
    return lock_people({*admins, *(other.pk for other in others if other)})


def lock_enrolment() -> Enrolment | None:
    """So that no machine joins a trial that is just being ended."""
    return Enrolment.objects.select_for_update(no_key=True).first()


def lock_agent(agent_id: int) -> Agent:
    return rows.get(Agent, agent_id, lock=True, related=("team",))


def lock_all_agents() -> list[Agent]:
    return list(Agent.objects.select_for_update(no_key=True).order_by("pk"))
