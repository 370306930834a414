"""Who decides a call whose handling is `ask`: whoever is at the host's own prompt, or else the agent's owner."""

from dataclasses import replace

from accounts.models import Agent
from approvals.models import ApprovalRequest
from approvals.seating import find_active_owner
from policy import Approver, Handling, Verdict


def leave_to_terminal(approval: ApprovalRequest, verdict: Verdict) -> Verdict:
    """The verdict as it is, unless the terminal may decide.

    A purchase may not, since a No is never reported and its cost would count as spent.
    """
    can_ask = approval.agent.personal and approval.facts.get("can_ask") is True
    if verdict.asks and can_ask and not (approval.observed or verdict.purchase):
        return replace(verdict, handling=Handling.ASK)
    return verdict


def fall_back_to_owner(agent: Agent, verdict: Verdict) -> Verdict:
    """A shared agent's owner gains no say by it: one who could not approve the call leaves it to those who can."""
    if not verdict.asks or verdict.handling is not Handling.REVIEW:
        return verdict
    needs = verdict.requirements
    if not agent.personal:
        owner = find_active_owner(agent)
        if not (owner and owner.decides and {*owner.team_names} >= {*(needs.teams or agent.team_names)}):
            return verdict
    return replace(verdict, requirements=replace(needs, role=Approver.OWNER))
