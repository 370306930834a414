"""The replay's own reading of seats: who could fill which, whether all are filled, and how they may be moved."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Any

Needs = dict[str, Any]
Seat = dict[str, Any]

SAFEGUARDS = ("independent", "excluded", "confirm", "browser_only", "chat")


@dataclass(frozen=True)
class Decider:
    """A person as they stood when they decided."""

    id: int
    roles: frozenset[str]
    teams: frozenset[str]
    escalated: bool
    stands_in_for: frozenset[int]


def list_seats(needs: Needs) -> list[Seat]:
    only = {name: needs[name] for name in ("role", "teams", "escalate_to")} | {"count": needs["approvals"]}
    return [{"person": None, "private": False, "group": 0} | seat for seat in needs.get("seats", [only])]


def find_seat_fault(person: Decider, seat: Seat, needs: Needs) -> str | None:
    """Why they could not fill it."""
    is_supervisor = "supervisor" in person.roles
    steps_in = person.escalated and is_supervisor and set() < set(seat["escalate_to"]) <= person.teams
    if seat["role"] == "owner":
        return (
            None if steps_in or seat["person"] in (person.id, *person.stands_in_for) else "was not the owner"
        )
    if not person.roles & {"supervisor", seat["role"]}:
        return f"lacked the {seat['role']} role"
    if seat["private"] and not (is_supervisor or person.id == needs["owner"]):
        return "was neither a supervisor nor the owner of the personal agent"
    if seat["person"] is not None and not (steps_in or seat["person"] == person.id):
        return "had not taken it over"
    if seat["person"] is None and not (steps_in or set(seat["teams"]) <= person.teams):
        return f"was not in the teams {seat['teams']}"
    return "was not independent" if person.id in needs["excluded"] else None


def are_filled(needs: Needs, approvers: list[Decider]) -> bool:
    """By Hall's theorem, they are if every set of one group's seats has as many candidates as places."""
    seats = list_seats(needs)
    for number in {seat["group"] for seat in seats}:
        group = [
            (seat["count"], {each.id for each in approvers if not find_seat_fault(each, seat, needs)})
            for seat in seats
            if seat["group"] == number
        ]
        # Seats with the same candidates count as one, which keeps the number of sets small.
        places: Counter[frozenset[int]] = Counter()
        for count, ids in group:
            places[frozenset(ids)] += count
        if len(places) > 20:
            raise ValueError
        for size in range(1, len(places) + 1):
            for chosen in combinations(places, size):
                if len(frozenset[int]().union(*chosen)) < sum(places[ids] for ids in chosen):
                    return False
    return True


def compare_places(before: Needs, after: Needs) -> tuple[list[Seat], list[Seat]] | None:
    """The places that went, and those that came for them. None if a place or a safeguard was lost."""
    old, new = _count_places(before), _count_places(after)
    groups = {seat["group"] for seat in list_seats(before)}
    gone, come = ([dict(terms) for terms in each.elements()] for each in (old - new, new - old))
    come = [seat for seat in come if seat["group"] in groups]  # A further group only asks more.
    same_groups = sorted(seat["group"] for seat in gone) == sorted(seat["group"] for seat in come)
    same_safeguards = all(before.get(name) == after.get(name) for name in SAFEGUARDS)
    return (gone, come) if same_groups and same_safeguards else None


def _count_places(needs: Needs) -> Counter[tuple[tuple[str, Any], ...]]:
    places: Counter[tuple[tuple[str, Any], ...]] = Counter()
    for seat in list_seats(needs):
        terms = [(name, seat[name]) for name in ("role", "person", "private", "group")]
        terms += [(name, tuple(seat[name])) for name in ("teams", "escalate_to")]
        if seat["count"] > 99:
            raise ValueError
        places[tuple(terms)] += seat["count"]
    return places
