"""Where policies and requests name teams. A call that waits for a team which is not there can only expire."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils import timezone

from accounts.models import Team
from approvals.models import ApprovalRequest
from approvals.policies import active_policy
from policy import Policy, Problem
from policy.loading.problems import suggest
from risk import Risk


class Mention(NamedTuple):
    team: str
    by: str
    path: tuple[str | int, ...]
    """Where it is in the policy file."""


def find_unknown_teams(policy: Policy, text: str) -> list[Problem]:
    """These do not stop a policy from loading, because its teams may be added afterwards."""
    known = list(Team.objects.values_list("name", flat=True))
    unknown = [mention for mention in _list_mentions(policy) if mention.team not in known]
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


def list_uses(team: Team, **kwargs: Any) -> list[str]:
    """Answers `accounts.actions.teams.uses_wanted`."""
    mentions = _list_mentions(active_policy().policy)
    uses = [f"{each.by} of the active policy" for each in mentions if each.team == team.name]
    pending = ApprovalRequest.objects.pending(timezone.now())
    in_use = pending.values_list("requirements", flat=True).distinct()
    if any(team.name in (*needs.teams, *needs.escalate_to) for needs in in_use):
        uses.append("pending requests")
    return uses


def _list_mentions(policy: Policy) -> Iterator[Mention]:
    for key, name in (("team", "teams"), ("escalate_to", "escalate_to")):
        for risk, tier in policy.tiers.items():
            inherited = getattr(policy.tiers[Risk.MEDIUM].requirements, name) if risk is Risk.LOW else ()
            for team in getattr(tier.requirements, name):
                if team not in inherited:
                    yield Mention(team, f"the {risk} tier", ("tiers", risk.value, key))
        for index, rule in enumerate(policy.rules):
            for team in rule.settings.requirements.get(name, ()):
                yield Mention(team, f"the rule {rule.name}", ("rules", index, key))
