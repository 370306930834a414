"""Turns what the policy asks for into the seats of one agent's call."""

from dataclasses import replace

from accounts.models import Agent, User
from accounts.oidc.links import has_left
from approvals.requirements import ApprovalRequirements
from approvals.seats import Seat, count_unfilled, group_implies
from core.db import rows
from policy import Approver, Approvers, Handling, Verdict


def build_requirements(agent: Agent, verdict: Verdict, *, excluded: tuple[int, ...]) -> ApprovalRequirements:
    needs = verdict.requirements
    owner = find_active_owner(agent) if needs.needs_owner else None
    groups = [[_build_seat(each, agent, owner, verdict.handling) for each in group] for group in needs.groups]
    if len(groups) > 1:
        groups = _drop_implied(groups)
        if owner:
            groups = _join_owner(groups, owner, independent=needs.independent)
    seats = [replace(seat, group=number) for number, group in enumerate(groups) for seat in group]
    if verdict.handling is not Handling.REVIEW:
        seats = [replace(seat, count=0) for seat in seats]
    return ApprovalRequirements(
        seats=tuple(seats),
        owner=agent.owner_id if owner or agent.personal else None,
        independent=needs.independent,
        excluded=excluded if needs.independent else (),
        confirm=needs.confirm,
        browser_only=needs.browser_only,
        chat=needs.chat,
        offered=needs.decisions,
    )


def find_active_owner(agent: Agent) -> User | None:
    """Ask under the agent's lock, which a person's deactivation takes too."""
    owner = rows.get(User, agent.owner_id) if agent.owner_id else None
    return None if owner is None or has_left(owner) else owner


def _build_seat(wanted: Approvers, agent: Agent, owner: User | None, handling: Handling) -> Seat:
    seat = Seat(
        role=wanted.role,
        teams=tuple(sorted(wanted.teams or agent.team_names)),
        escalate_to=tuple(sorted(wanted.escalate_to)),
        count=wanted.count,
    )
    if wanted.role is not Approver.OWNER:
        is_sent_to_team = wanted.teams and handling in (Handling.REVIEW, Handling.NOTIFY)
        return replace(seat, private=agent.personal and not is_sent_to_team)
    if owner:
        return replace(seat, person=owner.pk)
    return replace(seat, role=Approver.REVIEWER, private=agent.personal and handling is not Handling.REVIEW)


def _drop_implied(groups: list[list[Seat]]) -> list[list[Seat]]:
    kept: list[list[Seat]] = []
    for group in groups:
        if not any(group_implies(other, group) for other in kept):
            kept = [*(other for other in kept if not group_implies(group, other)), group]
    return kept


def _join_owner(groups: list[list[Seat]], owner: User, *, independent: bool) -> list[list[Seat]]:
    """Where the owner can fill none of another rule's seats, the call takes one person more than that rule does.

    The owner's seat then joins that group, so that a stand-in or a supervisor who takes it over cannot count twice.
    """

    def admits_owner(seat: Seat) -> bool:
        is_ruled_out = independent and seat.role is not Approver.OWNER
        return not (is_ruled_out or seat.reason_cannot_fill(owner, escalated=False, owns=True))

    closed = [group for group in groups if not any(map(admits_owner, group))]
    seat = next(seat for group in groups for seat in group if seat.role is Approver.OWNER)
    if not closed:
        return groups
    largest = max(closed, key=count_unfilled)
    return [[seat, *group] if group is largest else group for group in groups if group != [seat]]
