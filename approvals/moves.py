"""The hand-overs and take-overs of a request, as the log has them."""

from dataclasses import replace
from typing import Any, NamedTuple

from approvals.events import Event
from approvals.models import ApprovalRequest
from approvals.requirements import read_logged_seats
from approvals.seats import Seat
from audit.models import Entry

_CAUSES = ("handed_over", "taken_over")


class Move(NamedTuple):
    supervisor_id: int
    before: tuple[Seat, ...]
    after: tuple[Seat, ...]
    """Both are as if nobody had approved."""
    logged: dict[str, Any]
    """Its `cause`, and a hand-over's `team`."""
    follows_escalation: bool
    """A supervisor was required by then, which may have added a seat."""


def list_moves(approval: ApprovalRequest) -> list[Move]:
    """Those of its current revision, oldest first."""
    moves: list[Move] = []
    before: tuple[Seat, ...] = ()
    escalated = False
    types = (Event.SUBMITTED, Event.DECIDED, Event.ESCALATED, Event.REASSIGNED)
    for entry in Entry.objects.filter(request=str(approval.pk), type__in=types).order_by("seq"):
        data = entry.decoded.data
        escalated |= bool(data.get("supervisor_required"))
        if "requirements" not in data or data["revision"] != approval.revision:
            continue
        after = tuple(replace(seat, approvers=()) for seat in read_logged_seats(data["requirements"]))
        if data.get("cause") in _CAUSES:
            logged = {name: data[name] for name in ("cause", "team") if name in data}
            supervisor_id = int(entry.decoded.actor.removeprefix("user:"))
            moves.append(Move(supervisor_id, before, after, logged, escalated))
        before = after
    return moves
