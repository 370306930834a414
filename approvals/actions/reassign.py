"""Moving a waiting request's open seats to other people. The number of places never falls."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from accounts.locks import lock_agent, lock_person
from accounts.models import Agent, Team, User
from approvals import eligibility, events
from approvals.actions.secrets import conceal_words
from approvals.actions.transitions import end_assignment, ensure_pending, lock_request
from approvals.errors import NotEligible
from approvals.models import ApprovalRequest
from approvals.moves import Move
from approvals.seating import find_active_owner
from approvals.seats import Seat
from approvals.shortfalls import find_shortfalls
from audit import clock, log
from audit.entries import SYSTEM
from core.errors import Conflict, Refusal
from core.visible_text import one_line
from policy import Approver, Choice


@log.transaction()
def hand_over_request(
    request_id: UUID, *, actor: User, team: str, seat: int | None = None, reason: str = ""
) -> ApprovalRequest:
    """Give a seat's open places to another team. `seat` is its index, needed if several are open."""
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor)
    ensure_pending(approval)
    if denial := eligibility.reason_cannot_reassign(actor, approval):
        raise NotEligible(denial)
    if not Team.objects.filter(name=team).exists():
        raise Refusal(f"There is no team called “{one_line(team, 80)}”.")
    index, seats = _choose_seat(approval, seat), list(approval.requirements.seats)
    old, count = seats[index], approval.count_open(index)
    if old.belongs_to(team):
        raise Conflict(f"This is already waiting for the {team} team.")
    if len(seats) == 1:
        given = approval.decisions.filter(revision=approval.revision, choice=Choice.APPROVE).order_by("pk")
        old = replace(old, approvers=tuple(given.values_list("person", flat=True)))
    seats[index] = replace(_release(old), teams=(team,), private=False, count=count, approvers=())
    if count < old.count:
        seats.append(replace(old, count=old.count - count))
    _reassign_by(actor, approval, seats, "handed_over", now, reason=reason, team=team)
    return approval


@log.transaction()
def take_over_request(request_id: UUID, *, actor: User, reason: str = "") -> ApprovalRequest:
    """A supervisor takes the owner's seat. They still have to decide."""
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor)
    ensure_pending(approval)
    if denial := eligibility.reason_cannot_take_over(actor, approval):
        raise NotEligible(denial)
    seats = [
        replace(seat, role=Approver.SUPERVISOR, person=actor.pk, approvers=())
        if seat.person is not None and approval.count_open(index)
        else seat
        for index, seat in enumerate(approval.requirements.seats)
    ]
    _reassign_by(actor, approval, seats, "taken_over", now, reason=reason)
    return approval


def repeat_moves(
    approval: ApprovalRequest, moves: Sequence[Move], locked: dict[int, User], now: datetime
) -> None:
    """Make again each move that fits this request's seats, if its supervisor could make it now."""
    for move in moves:
        actor = locked.get(move.supervisor_id)
        if move.before != approval.requirements.seats or not (actor and actor.is_active):
            continue
        (moved := copy(approval)).set_requirements(replace(approval.requirements, seats=move.after))
        leaves_too_few = set(find_shortfalls(moved)) - set(find_shortfalls(approval))
        if not (leaves_too_few or eligibility.reason_cannot_reassign(actor, approval)):
            earlier = str(approval.follows_id)
            _reassign(approval, move.after, now=now, actor=actor.actor, repeated_from=earlier, **move.logged)


def follow_owner(agent: Agent, **_: object) -> None:
    """Answers `owner_changed`: what waits for the agent's owner waits for the new one. The agent is locked."""
    owner, now = find_active_owner(agent), clock.now()
    for approval in ApprovalRequest.objects.pending(now).filter(agent=agent).order_by("created_at"):
        approval.agent = agent
        seats = [
            (replace(seat, person=owner.pk) if owner else _release(seat))
            if seat.role is Approver.OWNER and not seat.approvers
            else seat
            for seat in approval.requirements.seats
        ]
        if tuple(seats) != approval.requirements.seats:
            approval.requirements = replace(approval.requirements, owner=owner.pk if owner else None)
            _reassign(approval, seats, "owner_changed", now, person=agent.owner_id)


def release_seats(person: User, **_: object) -> None:
    """Answers `person_left`: what waits for this person alone falls to reviewers. The person is locked."""
    pending = ApprovalRequest.objects.pending(clock.now())
    theirs = [
        agent_id
        for agent_id, needs in pending.values_list("agent", "requirements").distinct()
        if any(seat.person == person.pk for seat in needs.seats)
    ]
    # Their own agents are locked too, so that a call which is being submitted is not missed.
    agents = {pk: lock_agent(pk) for pk in sorted({*theirs, *person.agents.values_list("pk", flat=True)})}
    now = clock.now()
    for approval in ApprovalRequest.objects.pending(now).filter(agent__in=agents).order_by("created_at"):
        approval.agent = agents[approval.agent_id]
        seats = [
            _release(seat) if seat.person == person.pk and not seat.approvers else seat
            for seat in approval.requirements.seats
        ]
        if tuple(seats) != approval.requirements.seats:
            _reassign(approval, seats, "left", now, person=person.pk)


def _choose_seat(approval: ApprovalRequest, index: int | None) -> int:
    open_seats = {
        number: seat for number, seat in enumerate(approval.requirements.seats) if approval.count_open(number)
    }
    if index is None and len(open_seats) == 1:
        [index] = open_seats
    if index is None or index not in open_seats:
        choices = "; ".join(f"{number} for {seat.describe()}" for number, seat in open_seats.items())
        raise Refusal(f"Say which open `seat` to hand over: {choices}.")
    return index


def _reassign_by(
    actor: User,
    approval: ApprovalRequest,
    seats: Sequence[Seat],
    cause: str,
    now: datetime,
    *,
    reason: str,
    **data: Any,
) -> None:
    known = set(find_shortfalls(approval))
    payload = {"name": actor.username, "reason": conceal_words(approval, reason)}
    _reassign(approval, seats, cause, now, actor=actor.actor, payload=payload, **data)
    if shortfall := next((each for each in find_shortfalls(approval) if each not in known), None):
        raise Conflict(f"That would leave too few people to approve this: {shortfall}")


def _release(seat: Seat) -> Seat:
    return replace(seat, role=Approver.REVIEWER if seat.role is Approver.OWNER else seat.role, person=None)


def _reassign(
    approval: ApprovalRequest,
    seats: Sequence[Seat],
    cause: str,
    now: datetime,
    *,
    actor: str = SYSTEM,
    payload: dict[str, Any] | None = None,
    **data: Any,
) -> None:
    needs = replace(approval.requirements, seats=tuple(seats))
    if approval.supervisor_required and not approval.supervisor_approved:
        needs = needs.with_supervisor()
    approval.set_requirements(needs)
    approval.save_requirements()
    data |= {"cause": cause, "requirements": needs.to_log()}
    events.record(events.Event.REASSIGNED, approval, now, actor=actor, payload=payload, **data)
    if approval.assigned_until:
        end_assignment(approval, now)
