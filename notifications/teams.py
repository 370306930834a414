from typing import Any

from accounts.models import Team
from notifications.models import Destination


def list_uses(team: Team, **kwargs: Any) -> list[str]:
    """Answers `accounts.actions.teams.uses_wanted`. A paused destination counts, since it can be resumed."""
    destinations = Destination.objects.values_list("name", "teams").order_by("name")
    return [f"the destination {name}" for name, teams in destinations if team.name in teams]
