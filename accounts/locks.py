"""Row locks. Every write takes them in one order: people, enrolment, agents, requests, then the log's head.

They are all `no_key`: Django's deferred foreign keys lock their targets at commit, after the head, and a
plain FOR UPDATE deadlocks with that.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from accounts.models import Agent, Enrolment, User
from core.db import rows
from core.errors import NotPermitted


class Held(NamedTuple):
    people: dict[int, User]
    agents: dict[int, Agent]

    def covers(self, people: Iterable[int], agent_id: int) -> bool:
        return agent_id in self.agents and all(id in self.people for id in people)


_held: ContextVar[Held | None] = ContextVar("held", default=None)


@contextmanager
def lock_those_free(people: Collection[int], agents: Collection[int]) -> Iterator[Held]:
    """Waits for nobody, so it cannot deadlock. Inside, `lock_people` and `lock_agent` give these rows and no others."""
    held = Held(
        _lock(User, people, rows.Lock.SKIP_TAKEN),
        _lock(Agent, agents, rows.Lock.SKIP_TAKEN, related=("team",)),
    )
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def lock_people(ids: Iterable[int]) -> list[User]:
    ids = sorted(set(ids))
    if held := _held.get():
        return [held.people[id] for id in ids]
    return list(_lock(User, ids, rows.Lock.WAIT).values())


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
    held = _held.get()
    return (held.agents if held else _lock(Agent, [agent_id], rows.Lock.WAIT, related=("team",)))[agent_id]


def lock_all_agents() -> list[Agent]:
    return list(Agent.objects.select_for_update(no_key=True).order_by("pk"))


def _lock(
    model: type[rows.Row], ids: Collection[int], lock: rows.Lock, *, related: rows.Keys = ()
) -> dict[int, rows.Row]:
    if not ids:
        return {}
    condition = f"id IN ({rows.placeholders(list(ids))}) ORDER BY id"
    return {row.pk: row for row in rows.select(model, condition, *ids, lock=lock, related=related)}
