"""Where policies and requests name teams. A call that waits for a team which is not there can only expire."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.utils import timezone

from accounts.models import Team
from accounts.policy_names import list_policy_names
from approvals.models import ApprovalRequest
from approvals.policies import active_policy
from policy import Approvers, Policy
from risk import Risk


class Mention(NamedTuple):
    team: str
    by: str
    path: tuple[str | int, ...]
    """Where it is in the policy file."""


def list_uses(team: Team, **kwargs: Any) -> list[str]:
    """Answers `accounts.actions.teams.uses_wanted`."""
    uses = [
        f"{each.by} of the {name} policy"
        for name in list_policy_names()
        for each in list_mentions(active_policy(name).policy)
        if each.team == team.name
    ]
    pending = ApprovalRequest.objects.pending(timezone.now())
    in_use = pending.values_list("requirements", flat=True).distinct()
    if any(team.name in (*seat.teams, *seat.escalate_to) for needs in in_use for seat in needs.seats):
        uses.append("pending requests")
    return uses


def list_mentions(policy: Policy) -> Iterator[Mention]:
    for key, name in (("team", "teams"), ("escalate_to", "escalate_to")):
        for risk, tier in policy.tiers.items():
            inherited = getattr(policy.tiers[Risk.MEDIUM].requirements, name) if risk is Risk.LOW else ()
            for team in getattr(tier.requirements, name):
                if team not in inherited:
                    yield Mention(team, f"the {risk} tier", ("tiers", risk.value, key))
        for index, rule in enumerate(policy.rules):
            for team in rule.settings.requirements.get(name, ()):
                yield Mention(team, f"the rule {rule.name}", ("rules", index, key))
    for risk, tier in policy.tiers.items():
        if (
            risk is not Risk.LOW
            or tier.requirements.approvers != policy.tiers[Risk.MEDIUM].requirements.approvers
        ):
            yield from _list_seated(tier.requirements.approvers, f"the {risk} tier", ("tiers", risk.value))
    for index, rule in enumerate(policy.rules):
        groups = rule.settings.requirements.get("approvers", ())
        yield from _list_seated(groups, f"the rule {rule.name}", ("rules", index))


def _list_seated(
    groups: Iterable[Iterable[Approvers]], by: str, path: tuple[str | int, ...]
) -> Iterator[Mention]:
    for team in dict.fromkeys(team for group in groups for seat in group for team in seat.teams):
        yield Mention(team, by, (*path, "approvers"))
