"""Says at once when there are too few people for a request's seats, since it could then only expire."""

from collections.abc import Iterator

from approvals.eligibility import find_approver_ids
from approvals.models import ApprovalRequest
from approvals.seats import Seat, count_unfilled, split_groups


def find_shortfalls(approval: ApprovalRequest) -> Iterator[str]:
    for group in split_groups(approval.requirements.seats):
        size = sum(seat.count for seat in group)
        # A seat with as many candidates as the group has places is never the one that goes short.
        found = [{*find_approver_ids(approval, seat, up_to=size), *seat.approvers} for seat in group]
        short = [(seat, len(ids)) for seat, ids in zip(group, found, strict=True) if len(ids) < seat.count]
        for seat, count in short:
            yield _describe(approval, seat, count)
        newcomers = set[int]().union(*found).difference(*(seat.approvers for seat in group))
        people = [{index for index, ids in enumerate(found) if each in ids} for each in newcomers]
        if not short and (missing := count_unfilled(group, newcomers=people)):
            seats = " and ".join(seat.describe() for seat in group)
            yield f"it needs {seats}, each a different person, and {missing} of the {size} would be missing."


def _describe(approval: ApprovalRequest, seat: Seat, count: int) -> str:
    kind = ("independent " if approval.requirements.independent else "") + seat.role.value
    teams = f" in {' and '.join(seat.teams)}" if seat.teams else ""
    there = "there is none" if count == 0 else f"there {'is' if count == 1 else 'are'} only {count}"
    private = " The agent is personal, so only supervisors and its owner count." * (
        seat.private and approval.agent.personal
    )
    return f"it needs {seat.count} {kind}{'s' * (seat.count > 1)}{teams}, and {there}.{private}"
