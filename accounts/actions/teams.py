from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.dispatch import Signal

from accounts.actions.checks import ensure_admin, save_valid
from accounts.events import Event, actor_of
from accounts.models import Enrolment, Invitation, Team, User
from audit import log
from core.errors import Conflict

# Other apps refer to a team by its name. Each receiver is given `team`, and returns a phrase for each use of it.
uses_wanted = Signal()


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
    """Only an unused team, so that nobody's teams change unlogged, and nothing waits for a team that is gone."""
    ensure_admin(actor)
    if not (locked := Team.objects.select_for_update(no_key=True).filter(pk=team.pk).first()):
        return
    if uses := _list_uses(locked):
        raise Conflict(f"The {team} team cannot be removed while it is in use by: {'; '.join(uses)}.")
    locked.delete()
    log.record(Event.TEAM_REMOVED, actor=actor_of(actor), tags={"team": team.name})


def _list_uses(team: Team) -> list[str]:
    own = {
        "people": team.members.exists(),
        "agents": team.agents.exists(),
        "invitations": Invitation.objects.filter(teams=team).exists(),
        "enrolment": Enrolment.objects.filter(team=team).exists(),
        "SAYSO_OIDC_GROUPS": settings.OIDC and team.name in settings.OIDC.teams,
    }
    answers: list[tuple[Any, Any]] = uses_wanted.send(Team, team=team)
    others = [use for _, uses in answers for use in uses]
    return [*(use for use, found in own.items() if found), *dict.fromkeys(others)]


def _find_team(name: str) -> Team | None:
    return Team.objects.filter(name=name).first() if name.isprintable() else None
