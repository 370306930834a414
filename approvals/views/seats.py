"""Who a waiting request still needs, and what this person may do to change that."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Team, User
from approvals import eligibility
from approvals.models import ApprovalRequest
from approvals.shortfalls import find_shortfalls
from policy import Approver


@dataclass(frozen=True)
class SeatRow:
    index: int
    label: str
    open: int
    approvers: list[User]
    candidates: list[str]


def describe_seats(approval: ApprovalRequest, person: User, approvers: list[User]) -> dict[str, Any]:
    candidates = {
        each: eligibility.find_seats(each, approval)
        for each in eligibility.possible_approvers(approval)
        if each not in approvers and not eligibility.reason_cannot_approve(each, approval)
    }
    needs, rows = approval.requirements, []
    for index, seat in enumerate(needs.seats):
        names = [
            _("%(name)s (standing in)") % {"name": each}
            if seat.role is Approver.OWNER and seat.person != each.pk
            else str(each)
            for each, seats in candidates.items()
            if index in seats
        ]
        seated = [each for each in approvers if len(needs.seats) == 1 or each.pk in seat.approvers]
        rows.append(SeatRow(index, seat.describe(), approval.count_open(index), seated, names))
    may_reassign = not eligibility.reason_cannot_reassign(person, approval)
    still_needed = approval.approvals_needed - approval.approvals_given
    return {
        "seats": rows,
        "open_seats": [row for row in rows if row.open],
        "candidates": rows[0].candidates if len(rows) == 1 else list(candidates),
        "still_needed": still_needed,
        "too_few": len(candidates) < still_needed or (len(rows) > 1 and any(find_shortfalls(approval))),
        "other_teams": _list_other_teams(approval) if may_reassign else [],
        "may_take_over": not eligibility.reason_cannot_take_over(person, approval),
    }


def _list_other_teams(approval: ApprovalRequest) -> list[str]:
    """The teams to which some open seat could be handed."""
    seats = [seat for index, seat in enumerate(approval.requirements.seats) if approval.count_open(index)]
    names = Team.objects.values_list("name", flat=True)
    return [name for name in names if not all(seat.belongs_to(name) for seat in seats)]
