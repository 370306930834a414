"""An approval given under one policy must not get a call past a stricter one."""

from copy import copy
from dataclasses import replace
from datetime import datetime

from django.utils.translation import gettext as _

from approvals.concealment import conceal_judgement
from approvals.hidden_values import open_values, restore_call
from approvals.judging import Judgement, apply_judgement, judge
from approvals.models import ApprovalRequest, Cause, Channel
from approvals.policies import active_policy
from approvals.spending import weigh_purchase
from approvals.terms import Terms
from policy import Choice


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
    terms = Terms.of(approval)
    if terms.chat and not _was_approved_in_chat(approval):
        terms = replace(terms, chat=False)
    return terms.asks_less_than(Terms.of(rejudged))


def _was_approved_in_chat(approval: ApprovalRequest) -> bool:
    given = approval.decisions.filter(revision=approval.revision, choice=Choice.APPROVE)
    return given.filter(channel=Channel.SLACK).exists()


def reason_outdated(approval: ApprovalRequest, now: datetime, *, in_chat: bool = False) -> str | None:
    """Why approving this pending request would be of no use. It is judged again only after a change."""
    name, version, _policy = active_policy(approval.agent.policy)
    if (name, version) == (approval.policy_name, approval.policy_version):
        return None
    concealer = open_values(approval)
    exact = restore_call(approval, concealer) or approval
    current = conceal_judgement(judge(exact, exact.arguments), exact, approval, concealer)
    if is_outdated(approval, current, now):
        return _(
            "The policy has become stricter about this call since it was sent, so an approval could not be used. "
            "Ask the agent to send it again, or reject it."
        )
    if in_chat and not weigh_purchase(approval, current, now).verdict.requirements.chat:
        return _("The policy no longer lets this call be approved in chat. Open it in Sayso.")
    return None
