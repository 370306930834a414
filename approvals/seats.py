"""A seat says who may give some of a request's approvals. Within a group of seats, one person fills only one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from approvals.cover import stands_in_for
from approvals.matching import count_matched
from policy import Approver


@dataclass(frozen=True, slots=True, kw_only=True)
class Seat:
    """Places for `count` different people of one kind, such as two supervisors from finance."""

    role: Approver = Approver.REVIEWER
    teams: tuple[str, ...] = ()
    """Whoever fills it belongs to all of them. If it is one `person`'s, it falls to them when that person leaves."""
    escalate_to: tuple[str, ...] = ()
    """Once the request is escalated, a supervisor who belongs to all of them may fill it too."""
    count: int = 1
    """Zero if the call needs no review. The rest still says who may see it."""
    person: int | None = None
    """Whose alone it is: the owner's, or that of the supervisor who took it over."""
    private: bool = False
    """It is only for supervisors and the agent's owner, if they have its role and teams."""
    group: int = 0
    """Each rule's seats are a group. A person counts once in every group."""
    approvers: tuple[int, ...] = ()
    """Those who have approved and could fill it. A request's only seat keeps none, since a count will do."""

    @property
    def is_shared(self) -> bool:
        """Whether its teams, or all reviewers if it has none, see the request."""
        return self.person is None and not self.private

    def belongs_to(self, team: str) -> bool:
        """Whether handing it to this team would change nothing."""
        return self.is_shared and self.teams == (team,)

    def reason_cannot_fill(self, person: User, *, escalated: bool, owns: bool) -> str | None:
        if (
            escalated
            and self.escalate_to
            and person.is_supervisor
            and {*person.team_names} >= {*self.escalate_to}
        ):
            return None
        if self.role is Approver.OWNER:
            is_theirs = self.person == person.pk or stands_in_for(person, self.person)
            return None if is_theirs else _("This is for the agent's owner to decide.")
        if not person.decides:
            return _("Deciding needs the reviewer or supervisor role.")
        if not person.is_supervisor and (self.role is Approver.SUPERVISOR or (self.private and not owns)):
            return _("This needs the supervisor role.")
        if self.person is not None:
            return None if self.person == person.pk else _("Another supervisor has taken this over.")
        if self.teams and (missing := set(self.teams) - set(person.team_names)):
            return _("This needs a member of the %(team)s team.") % {"team": min(missing)}
        return None

    def implies(self, other: Self) -> bool:
        """Whether whoever could fill it could also fill the other."""
        if self.escalate_to and not (other.escalate_to and {*self.escalate_to} >= {*other.escalate_to}):
            return False
        if Approver.OWNER in (self.role, other.role):
            return self.role is other.role
        return self.role.rank >= other.role.rank and {*self.teams} >= {*other.teams}

    def describe(self, count: int | None = None) -> str:
        """Such as “2 supervisors in support”."""
        count = self.count if count is None else count
        if self.role is Approver.OWNER:
            return _("the agent's owner")
        if self.person is not None:
            return _("the supervisor who took it over")
        if self.role is Approver.SUPERVISOR:
            who = ngettext("%(count)d supervisor", "%(count)d supervisors", count) % {"count": count}
        else:
            who = ngettext("%(count)d reviewer", "%(count)d reviewers", count) % {"count": count}
        return (
            _("%(who)s in %(teams)s") % {"who": who, "teams": " and ".join(self.teams)} if self.teams else who
        )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        lists = {name: tuple(data.get(name, ())) for name in ("teams", "escalate_to", "approvers")}
        return cls(**{**data, **lists, "role": Approver(data["role"])})


def split_groups(seats: Sequence[Seat]) -> list[list[Seat]]:
    return [
        [seat for seat in seats if seat.group == group] for group in sorted({seat.group for seat in seats})
    ]


def count_unfilled(group: Sequence[Seat], *, newcomers: Sequence[set[int]] = ()) -> int:
    """How many more people it needs, with its approvers and these newcomers seated in the best way."""
    approvers = {person for seat in group for person in seat.approvers}
    people = [{index for index, seat in enumerate(group) if each in seat.approvers} for each in approvers]
    places = [seat.count for seat in group]
    return sum(places) - count_matched(places, [*people, *newcomers])


def group_implies(group: Sequence[Seat], other: Sequence[Seat]) -> bool:
    """Whether the people who fill this group always fill the other too."""
    people = [
        {index for index, wanted in enumerate(other) if seat.implies(wanted)}
        for seat in group
        for _place in range(seat.count)
    ]
    return not count_unfilled(other, newcomers=people)
