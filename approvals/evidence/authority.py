"""Compares the tables that say who may act (people, agents, keys and stops) with the log."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from accounts.events import Event as AccountEvent
from accounts.models import Agent, Key, User
from approvals.events import Event
from approvals.models import Stop
from audit import log
from audit.entries import Header
from audit.errors import LogError, Unsound
from audit.models import Entry
from audit.reading import walk

_TYPES = (
    *(AccountEvent.USER_CREATED, AccountEvent.USER_CHANGED),
    *(AccountEvent.AGENT_CREATED, AccountEvent.AGENT_CHANGED),
    *(AccountEvent.KEY_CREATED, AccountEvent.KEY_REVOKED),
    *(Event.STOPPED, Event.RESUMED),
)


class _Row(NamedTuple):
    subject: str
    name: str
    values: dict[str, Any]


def compare_authority() -> None:
    """Raise LogError at the first difference."""
    latest: dict[str, Header] = {}
    position = _catch_up(latest, 0)
    with log.transaction():
        log.lock_head()  # No change can commit without it, so the tables and the log stand at one moment.
        _catch_up(latest, position)
        stored = list(_read_rows())
    for subject, name, values in stored:
        known_as = f"{subject} ({name})" if name else subject
        if (header := latest.pop(subject, None)) is None:
            raise LogError(f"The {known_as} is in the database, but the log never made it.")
        logged = {"name": header.tags.get("agent"), **header.data}
        for field, value in values.items():
            if value != logged[field]:
                raise Unsound(header.seq, f"the {known_as} differs from it in `{field}`")
    for subject, header in latest.items():
        raise Unsound(header.seq, f"the {subject} is missing from the database")


def _catch_up(latest: dict[str, Header], position: int) -> int:
    for header in walk(Entry.objects.filter(type__in=_TYPES), start=position):
        if header.type == Event.RESUMED:
            latest.pop(_subject_of(header), None)
        else:
            latest[_subject_of(header)] = header
        position = header.seq + 1
    return position


def _subject_of(header: Header) -> str:
    match header.type.partition(".")[0]:
        case "user":
            return f"account user:{header.data['user']}"
        case "stop":
            return _name_stop(header.tags.get("agent", ""), header.tags.get("run", ""))
        case kind:
            return f"{kind} {header.data[kind]}"


def _name_stop(agent: str, run: str) -> str:
    return f"stop of {'agent ' + agent if agent else 'everything'}{', run ' + run if run else ''}"


def _read_rows() -> Iterator[_Row]:
    for person in User.objects.with_teams():
        yield _Row(f"account {person.actor}", person.username, person.describe())
    for agent in Agent.objects.select_related("team"):
        yield _Row(f"agent {agent.pk}", agent.name, {"name": agent.name, **agent.describe()})
    for key in Key.objects.select_related("agent", "user"):
        yield _Row(f"key {key.pk}", f"held by {key.holder}", key.describe())
    for agent_name, run in Stop.objects.values_list("agent__name", "run"):
        yield _Row(_name_stop(agent_name, run), "", {})
