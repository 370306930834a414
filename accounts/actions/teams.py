from collections.abc import Iterable

from accounts.actions.checks import ensure_admin, ensure_valid
from accounts.events import Event, actor_of
from accounts.models import Team, User
from audit import log


@log.transaction()
def find_or_add_teams(names: Iterable[str], *, actor: User | None) -> list[Team]:
    ensure_admin(actor)
    unique = dict.fromkeys(name.strip().lower() for name in names)
    return [Team.objects.filter(name=name).first() or _add_team(name, actor) for name in unique]


def _add_team(name: str, actor: User | None) -> Team:
    team = Team(name=name)
    ensure_valid(team)
    team.save()
    log.record(Event.TEAM_CREATED, actor=actor_of(actor), tags={"team": name})
    return team
