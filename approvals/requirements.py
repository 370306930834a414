"""What it takes to approve one revision of a request. The checks, the inbox and the log all read this value."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from django.utils.translation import gettext as _

from accounts.models import User
from policy import Approver, Choice


@dataclass(frozen=True, slots=True, kw_only=True)
class Seat:
    """Places for `count` different people of one kind, such as two supervisors from finance."""

    role: Approver = Approver.REVIEWER
    teams: tuple[str, ...] = ()
    """Whoever fills it belongs to all of them."""
    escalate_to: tuple[str, ...] = ()
    """Once the request is escalated, a supervisor who belongs to all of them may fill it too."""
    count: int = 1
    """Zero if the call needs no review. The teams still say who may see it."""

    def reason_cannot_approve(self, person: User, *, escalated: bool) -> str | None:
        """Why this person, who has a role that decides, cannot fill it."""
        if self.role is Approver.SUPERVISOR and not person.is_supervisor:
            return _("This needs the supervisor role.")
        if not self.teams:
            return None
        own = set(person.team_names)
        stands_in = escalated and person.is_supervisor and self.escalate_to and own >= set(self.escalate_to)
        if (missing := set(self.teams) - own) and not stands_in:
            return _("This needs a member of the %(team)s team.") % {"team": min(missing)}
        return None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        teams = {name: tuple(data[name]) for name in ("teams", "escalate_to")}
        return cls(**{**data, **teams, "role": Approver(data["role"])})


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequirements:
    """The policy's `Requirements`, applied to one agent's call. With no seats, nobody can approve."""

    seats: tuple[Seat, ...] = ()
    independent: bool = False
    excluded: tuple[int, ...] = ()
    """Ids of the people who are not independent. A new address or owner does not clear them."""
    confirm: bool = False
    browser_only: bool = False
    offered: tuple[Choice, ...] = ()

    @property
    def approvals(self) -> int:
        return sum(seat.count for seat in self.seats)

    @property
    def teams(self) -> list[str]:
        return sorted({team for seat in self.seats for team in seat.teams})

    @property
    def escalate_to(self) -> list[str]:
        return sorted({team for seat in self.seats for team in seat.escalate_to})

    @property
    def only_seat(self) -> Seat:
        """For whatever cannot express a second seat, as the log cannot. It raises rather than leave one out."""
        [seat] = self.seats
        return seat

    def reason_cannot_approve(self, person: User, *, escalated: bool, interested: bool = False) -> str | None:
        """Why this person can fill no seat. `interested` says that the agent is theirs or acts for them."""
        denials = [seat.reason_cannot_approve(person, escalated=escalated) for seat in self.seats]
        if all(denials):
            return denials[0] if denials else _("Nobody can approve this.")
        if self.independent and (interested or person.pk in self.excluded):
            return _("This needs an independent approver, and the agent is yours or acts for you.")
        return None

    def to_log(self) -> dict[str, Any]:
        """The `requirements` of docs/audit-format.md."""
        seat = self.only_seat
        return {
            "role": seat.role.value,
            "teams": list(seat.teams),
            "escalate_to": list(seat.escalate_to),
            "approvals": seat.count,
            "independent": self.independent,
            "excluded": list(self.excluded),
            "confirm": self.confirm,
            "browser_only": self.browser_only,
        }

    def to_json(self) -> dict[str, Any]:
        return _read_fields(self) | {"seats": [_read_fields(seat) for seat in self.seats]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        lists: dict[str, Any] = {
            "seats": tuple(map(Seat.from_json, data["seats"])),
            "excluded": tuple(data["excluded"]),
            "offered": tuple(map(Choice, data["offered"])),
        }
        return cls(**{**data, **lists})


def _read_fields(value: Seat | ApprovalRequirements) -> dict[str, Any]:
    # `asdict` copies deeply, which is slow for the path of every call.
    return {field.name: getattr(value, field.name) for field in fields(value)}
