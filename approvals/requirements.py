"""What it takes to approve one revision of a request. The checks, the inbox and the log all read this value."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from accounts.models import User
from approvals.seats import Seat, count_unfilled, split_groups
from policy import Approver, Choice

# The keys of an audience that are not teams. No team's name has a colon.
ALL_REVIEWERS = "role:reviewer"
SUPERVISORS = "role:supervisor"


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequirements:
    """The policy's `Requirements`, applied to one agent's call. With no seats, nobody can approve."""

    seats: tuple[Seat, ...] = ()
    owner: int | None = None
    """The agent's owner, if they see it whatever their roles: it was put to them, or the agent is personal."""
    independent: bool = False
    """It holds for every seat but the owner's."""
    excluded: tuple[int, ...] = ()
    """Ids of the people who are not independent. A new address or owner does not clear them."""
    confirm: bool = False
    browser_only: bool = False
    chat: bool = False
    offered: tuple[Choice, ...] = ()

    @property
    def approvals(self) -> int:
        """Those given, and the fewest more that could complete it."""
        if len(self.seats) == 1:
            return self.seats[0].count
        given = {person for seat in self.seats for person in seat.approvers}
        return len(given) + max(map(count_unfilled, split_groups(self.seats)), default=0)

    @property
    def role(self) -> Approver:
        """The highest that any seat needs."""
        return max((seat.role for seat in self.seats), key=lambda role: role.rank, default=Approver.REVIEWER)

    @property
    def teams(self) -> list[str]:
        return sorted({team for seat in self.seats if seat.person is None for team in seat.teams})

    @property
    def escalate_to(self) -> list[str]:
        return sorted({team for seat in self.seats for team in seat.escalate_to})

    @property
    def is_owners_alone(self) -> bool:
        return [seat.role for seat in self.seats] == [Approver.OWNER]

    @property
    def audience(self) -> list[str]:
        """Who sees it besides supervisors and auditors. Empty for every reviewer and nobody else."""
        shared = (seat for seat in self.seats if seat.is_shared)
        keys = {key for seat in shared for key in seat.teams or [ALL_REVIEWERS]}
        if self.owner is not None:
            keys.add(f"user:{self.owner}")
        for seat in self.seats:
            if seat.role is Approver.OWNER and seat.count:
                keys |= {f"user:{seat.person}", stand_in_key(seat.person)}
        if not self.seats or keys == {ALL_REVIEWERS}:
            return []
        return sorted(keys) or [SUPERVISORS]

    def count_open(self, index: int) -> int:
        """How many more approvals this seat can take. An approver who could fill another seat makes way."""
        seat = self.seats[index]
        indexes = [number for number, each in enumerate(self.seats) if each.group == seat.group]
        group = [self.seats[number] for number in indexes]
        return count_unfilled(group) - count_unfilled(group, newcomers=[{indexes.index(index)}] * seat.count)

    def find_seats(self, person: User, *, escalated: bool, interested: bool = False) -> list[int]:
        """The indexes of those that this person could fill, open or not."""
        denials = self._list_denials(person, escalated=escalated, interested=interested)
        return [index for index, denial in enumerate(denials) if not denial]

    def is_put_to(self, person: User) -> bool:
        """Whether they decide it as the owner, for which they need no role."""
        owners = (seat for seat in self.seats if seat.role is Approver.OWNER)
        return any(not seat.reason_cannot_fill(person, escalated=False, owns=False) for seat in owners)

    def reason_lacks_authority(
        self, person: User, *, escalated: bool, interested: bool = False
    ) -> str | None:
        """Why this person can fill no seat. `interested` says that the agent is theirs or acts for them."""
        denials = self._list_denials(person, escalated=escalated, interested=interested)
        if not all(denials):
            return None
        if len(set(denials)) > 1:
            return _("You can fill none of its seats. It needs %(who)s.") % {"who": self.describe_open()}
        return denials[0] if denials else _("Nobody can approve this.")

    def reason_cannot_approve(self, person: User, *, escalated: bool, interested: bool = False) -> str | None:
        """Why this person can fill no open seat."""
        if denial := self.reason_lacks_authority(person, escalated=escalated, interested=interested):
            return denial
        if len(self.seats) == 1:
            return None
        if any(map(self.count_open, self.find_seats(person, escalated=escalated, interested=interested))):
            return None
        return _("Your approval would add nothing: your seat is filled. It still needs %(who)s.") % {
            "who": self.describe_open()
        }

    def _list_denials(self, person: User, *, escalated: bool, interested: bool) -> list[str | None]:
        conflict = None
        if self.independent and (interested or person.pk in self.excluded):
            conflict = _("This needs an independent approver, and the agent is yours or acts for you.")
        return [
            seat.reason_cannot_fill(person, escalated=escalated, owns=person.pk == self.owner)
            or (None if seat.role is Approver.OWNER else conflict)
            for seat in self.seats
        ]

    def describe_open(self) -> str:
        """Such as “the agent's owner and 1 supervisor in security”."""
        counts = [self.count_open(index) for index in range(len(self.seats))]
        parts = [seat.describe(count) for seat, count in zip(self.seats, counts, strict=True) if count]
        is_choice = sum(counts) > sum(map(count_unfilled, split_groups(self.seats)))
        return get_text_list(list(dict.fromkeys(parts)), _("or") if is_choice else _("and"))

    def with_approver(self, person_id: int, indexes: list[int]) -> Self:
        seats = (
            replace(seat, approvers=(*seat.approvers, person_id)) if index in indexes else seat
            for index, seat in enumerate(self.seats)
        )
        return replace(self, seats=tuple(seats))

    def with_supervisor(self) -> Self:
        """Make sure of a supervisor's approval. One seat that is not the owner's just keeps its last place for it."""
        if len(self.seats) == 1 and not self.is_owners_alone:
            return self
        if self.role is Approver.SUPERVISOR:
            return self
        group = max(seat.group for seat in self.seats) + 1
        return replace(self, seats=(*self.seats, Seat(role=Approver.SUPERVISOR, private=True, group=group)))

    def to_log(self) -> dict[str, Any]:
        """The `requirements` of docs/audit-format.md."""
        logged = {
            "role": self.role.value,
            "teams": self.teams,
            "escalate_to": self.escalate_to,
            "approvals": self.approvals,
            "independent": self.independent,
            "excluded": list(self.excluded),
            "confirm": self.confirm,
            "browser_only": self.browser_only,
            **({"chat": True} if self.chat else {}),
        }
        if len(self.seats) == 1 and self.seats[0].is_shared and self.owner is None:
            return logged
        seats = [_read_fields(seat) for seat in self.seats]
        return logged | {"seats": seats, "owner": self.owner, "audience": self.audience}

    def to_json(self) -> dict[str, Any]:
        return _read_fields(self) | {"seats": [_read_fields(seat) for seat in self.seats]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        lists: dict[str, Any] = {
            "seats": tuple(map(Seat.from_json, data.get("seats", ()))),
            "excluded": tuple(data.get("excluded", ())),
            "offered": tuple(map(Choice, data.get("offered", ()))),
        }
        return cls(**{**data, **lists})


def read_logged_seats(logged: Mapping[str, Any]) -> list[Seat]:
    """From what `to_log` wrote."""
    only = {name: logged[name] for name in ("role", "teams", "escalate_to")} | {"count": logged["approvals"]}
    return [Seat.from_json(seat) for seat in logged.get("seats", [only])]


def list_audience_keys(person: User) -> list[str]:
    """A request is theirs to see if its audience has any of these."""
    return [f"user:{person.pk}", *([ALL_REVIEWERS, *person.team_names] if person.decides else [])]


def stand_in_key(owner_id: int | None) -> str:
    """Their stand-in sees the request too, unless it was settled before they went away."""
    return f"stand-in:{owner_id}"


def _read_fields(value: Seat | ApprovalRequirements) -> dict[str, Any]:
    # `asdict` copies deeply, which is slow for the path of every call.
    return {field.name: getattr(value, field.name) for field in fields(value)}
