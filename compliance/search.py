"""Turns what somebody typed into a filter, the same way for the page, the API and the command line."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from accounts.models import Agent, User
from approvals.models import Status
from audit.filters import CRITERIA, Filter
from audit.models import Entry
from audit.reading import matching
from compliance.approvers import APPROVED, How
from compliance.requests import approved_by
from core.dates import read_date
from core.errors import Refusal
from risk import Risk

FIELDS = (
    "since",
    "until",
    "person",
    "agent",
    "tool",
    "risk",
    "type",
    "request",
    "run",
    "environment",
    "team",
    *CRITERIA,
)
MAX_LENGTH = 500
CHOICES: dict[str, list[str]] = {
    "risk": [risk.value for risk in Risk],
    "how": [how.value for how in How],
    "status": Status.values,
}

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


class BadTerm(Refusal):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field, self.problem = field, problem


class Page(NamedTuple):
    entries: list[Entry]
    next_before: int | None


def build_filter(typed: Mapping[str, str | None], *, zone: tzinfo, now: datetime | None = None) -> Filter:
    """A name that nobody has is refused: an export of nothing would look like evidence that nothing happened."""
    given = {name: text for name in FIELDS if (text := (typed.get(name) or "").strip())}
    now, period, terms = now or timezone.now(), {}, {}
    for name, text in given.items():
        try:
            if len(text) > MAX_LENGTH or re.search("[\0\ud800-\udfff]", text):
                raise Refusal("That is too long, or is not text.")
            if name in ("since", "until"):
                stretch = read_date(text, zone=zone, now=now)
                period[name] = stretch.start if name == "since" else stretch.end
            else:
                terms["actor" if name == "person" else name] = _read_term(name, text)
        except Refusal as refusal:
            raise BadTerm(name, str(refusal)) from None
    if len(period) == 2 and period["until"] <= period["since"]:
        raise BadTerm("until", "The period ends before it begins.")
    criteria = {name: terms.pop(name) for name in CRITERIA if name in terms}
    if "approved_by" in criteria and "actor" in terms:
        raise BadTerm("person", "Give either who approved, or a person who acted in any way.")
    if "type" in terms and criteria.keys() & {"approved_by", "how"}:
        raise BadTerm("type", "Give either who approved and how, or a type of entry.")
    return Filter(period.get("since"), period.get("until"), terms, criteria=criteria)


def ensure_logged(filter: Filter) -> None:
    """Refuse a mistyped name, where an empty answer would be taken for evidence."""
    for name in ("tool", "run", "environment", "team", "type"):
        if name in filter.terms and not matching(Filter(terms={name: filter.terms[name]})).exists():
            raise BadTerm(
                name, f"The log has no {name} called {filter.terms[name]!r}.{_suggest(name, filter)}"
            )


def describe_filter(filter: Filter) -> str:
    return filter.describe(name_actors([*filter.terms.values(), *filter.criteria.values()]))


def search(filter: Filter, *, before: int | None, limit: int) -> Page:
    """Newest first."""
    terms = dict(filter.terms)
    # Only the last of several approvers is the actor of this entry.
    approver = terms.pop("actor", None) if terms.get("type") == APPROVED else None
    found = matching(replace(filter, terms=terms)).defer("subtrees").order_by("-seq")
    if approver:
        found = found.filter(request__in=approved_by(approver))
    entries = list((found if before is None else found.filter(seq__lt=before))[: limit + 1])
    return Page(entries[:limit], entries[limit - 1].seq if len(entries) > limit else None)


def name_actors(actors: Iterable[str]) -> dict[str, str]:
    """Today's name for each `user:ID` and `agent:ID`."""
    names = {actor: actor for actor in actors}
    ids = [int(id) for actor in names if (id := actor.partition(":")[2]).isdecimal() and len(id) < 19]
    people = {person.actor: person.username for person in User.objects.filter(pk__in=ids)}
    return names | people | {agent.actor: agent.name for agent in Agent.objects.filter(pk__in=ids)}


def _suggest(name: str, filter: Filter) -> str:
    alike = Entry.objects.filter(**{f"{name}__icontains": filter.terms[name]}).values_list(name, flat=True)
    return "".join(f" Did you mean {value!r}?" for value in alike[:1])


def _read_term(name: str, text: str) -> str:
    match name:
        case "person" | "approved_by":
            if person := User.objects.named(text):
                return person.actor
            raise Refusal(f"Nobody has the user name {text!r}.")
        case "agent":
            if agent := Agent.objects.filter(name__iexact=text).first():
                return agent.name
            raise Refusal(f"There is no agent called {text!r}.")
        case "request":
            found = _UUID.search(text)
            if found and Entry.objects.filter(request=(id := str(UUID(found[0])))).exists():
                return id
            raise Refusal("The log has no such request. Give its whole id, or the address of its page.")
        case _ if name in CHOICES and text.lower() not in CHOICES[name]:
            raise Refusal(f"Expected one of: {', '.join(CHOICES[name])}.")
    return text.lower() if name in (*CHOICES, "type", "team") else text
