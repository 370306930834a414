from collections.abc import Iterable

from accounts.actions.checks import ensure_admin, save_valid
from accounts.events import Event, actor_of
from accounts.models import Invitation, Team, User
from audit import log
from audit.errors import Conflict


@log.transaction()
def find_or_add_teams(names: Iterable[str], *, actor: User | None) -> list[Team]:
    ensure_admin(actor)
    unique = dict.fromkeys(name.strip().lower() for name in names)
    return [_find_team(name) or add_team(name, actor=actor) for name in unique]


@log.transaction()
def add_team(name: str, *, actor: User | None) -> Team:
    ensure_admin(actor)
    team = Team(name=name.strip().lower())
    save_valid(team)
    log.record(Event.TEAM_CREATED, actor=actor_of(actor), tags={"team": team.name})
    return team


@log.transaction()
def remove_team(team: Team, *, actor: User | None) -> None:
    """Only an unused team, so that nobody's teams change without an entry of their own."""
    ensure_admin(actor)
    if not (locked := Team.objects.select_for_update(no_key=True).filter(pk=team.pk).first()):
        return
    if locked.members.exists() or locked.agents.exists() or Invitation.objects.filter(teams=team).exists():
        raise Conflict(f"The {team} team has people, agents or invitations. Take them out of it first.")
    locked.delete()
    log.record(Event.TEAM_REMOVED, actor=actor_of(actor), tags={"team": team.name})


def _find_team(name: str) -> Team | None:
    return Team.objects.filter(name=name).first() if name.isprintable() else None
