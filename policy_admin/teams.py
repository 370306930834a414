"""Points out the teams that a policy names and that do not exist."""

from accounts.models import Team
from approvals.teams import list_mentions
from policy import Policy, Problem
from policy.loading.problems import suggest


def find_unknown_teams(policy: Policy, text: str) -> list[Problem]:
    """These do not stop a policy from loading, because its teams may be added afterwards."""
    known = list(Team.objects.values_list("name", flat=True))
    unknown = [mention for mention in list_mentions(policy) if mention.team not in known]
    if not unknown:
        return []
    from policy.loading.reading import read_yaml  # Slow to import.

    reading = read_yaml(text)
    return [
        Problem(
            reading.find_line(path),
            f"There is no team called {team!r}, which {by} names, so nobody can approve as its member. "
            + (suggest(team, known) if known else "Add it under Settings, Teams."),
        )
        for team, by, path in unknown
    ]
