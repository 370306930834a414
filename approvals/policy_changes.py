"""An approval given under one policy must not get a call past a stricter one."""

from copy import copy
from datetime import datetime

from django.utils.translation import gettext as _

from approvals.concealment import conceal_judgement
from approvals.hidden_values import open_values, restore_call
from approvals.judging import Judgement, apply_judgement, judge
from approvals.models import ApprovalRequest, Cause
from approvals.policies import active_policy
from approvals.spending import weigh_purchase
from approvals.terms import Terms


def is_outdated(approval: ApprovalRequest, current: Judgement, now: datetime) -> bool:
    """Whether the agent's policy has changed, and asks more of this call. Only under the agent's lock is that final."""
    if approval.observed or (current.name, current.version) == (
        approval.policy_name,
        approval.policy_version,
    ):
        return False
    current = weigh_purchase(approval, current, now)
    apply_judgement(rejudged := copy(approval), current)
    if approval.cause == Cause.STANDING_APPROVAL and rejudged.approvals_needed and not current.verdict.scope:
        return True
    return Terms.of(approval).asks_less_than(Terms.of(rejudged))


def reason_outdated(approval: ApprovalRequest, now: datetime) -> str | None:
    """Why approving this pending request would be of no use. It is judged again only after a change."""
    name, version, _policy = active_policy(approval.agent.policy)
    if (name, version) == (approval.policy_name, approval.policy_version):
        return None
    concealer = open_values(approval)
    exact = restore_call(approval, concealer) or approval
    current = conceal_judgement(judge(exact, exact.arguments), exact, approval, concealer)
    if not is_outdated(approval, current, now):
        return None
    return _(
        "The policy has become stricter about this call since it was sent, so an approval could not be used. "
        "Ask the agent to send it again, or reject it."
    )
