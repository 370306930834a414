"""Compares what two policies ask of one call. Backtests and redeeming both go by this."""

from dataclasses import dataclass, replace
from typing import Self

from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest
from approvals.seats import Seat, group_implies, split_groups
from policy import Choice, Handling


@dataclass(frozen=True, slots=True)
class Terms:
    """How a call is handled and, if that is by review, what it needs. Timeouts only deny, so they are left out."""

    handling: Handling
    seats: tuple[Seat, ...] = ()
    safeguards: frozenset[str] = frozenset()
    withheld: frozenset[str] = frozenset()
    """The decisions that are not offered."""
    chat: bool = False

    @classmethod
    def of(cls, approval: ApprovalRequest) -> Self:
        handling, needs = Handling(approval.handling), approval.requirements
        if handling is not Handling.REVIEW:
            return cls(handling)
        return cls(
            handling,
            seats=tuple(replace(seat, person=None, private=False) for seat in needs.seats),
            safeguards=frozenset(
                name for name in ("confirm", "independent", "browser_only") if getattr(needs, name)
            ),
            withheld=frozenset(choice.value for choice in Choice if choice not in needs.offered),
            chat=needs.chat,
        )

    def asks_less_than(self, other: Self) -> bool:
        """In any one respect, whatever it asks in the others."""
        if self.handling is not other.handling:
            return self.handling.rank < other.handling.rank
        if self.chat and not other.chat:
            return True
        asks_fewer = not all(
            any(group_implies(own, group) for own in split_groups(self.seats))
            for group in split_groups(other.seats)
        )
        return bool(asks_fewer or other.safeguards - self.safeguards or other.withheld - self.withheld)

    def __str__(self) -> str:
        if self.handling is not Handling.REVIEW:
            return self.handling.value
        if len(self.seats) == 1:
            [seat] = self.seats
            who = seat.role.value if seat.count == 1 else f"{seat.count} {seat.role.value}s"
            teams = [_("team %(team)s") % {"team": team} for team in seat.teams]
        else:
            who, teams = " + ".join(seat.describe() for seat in self.seats), []
        escalate_to = sorted({team for seat in self.seats for team in seat.escalate_to})
        parts = [who, *sorted(self.safeguards), *["chat"] * self.chat, *teams]
        parts += [_("escalates to %(team)s") % {"team": team} for team in escalate_to]
        parts += [_("no %(decision)s") % {"decision": choice} for choice in sorted(self.withheld)]
        return f"{self.handling.value} ({', '.join(parts)})"
