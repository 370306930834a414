"""An approval given under one policy must not get a call past a stricter one."""

from copy import copy
from datetime import datetime

from approvals.judging import Judgement, apply_judgement
from approvals.models import ApprovalRequest, Cause
from approvals.spending import weigh_purchase
from approvals.terms import Terms


def is_outdated(approval: ApprovalRequest, current: Judgement, now: datetime) -> bool:
    """Whether the agent's policy has changed, and asks more of this call. The caller has locked the agent."""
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
