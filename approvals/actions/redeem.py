"""Using an approval, once, and reporting what came of it."""

import hmac
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from accounts.models import Agent
from approvals import events
from approvals.actions import batches
from approvals.actions.secrets import conceal_words
from approvals.actions.transitions import digest_attempt, find_request, lock_request, mark_redeemed, settle
from approvals.concealment import conceal_as, conceal_judgement, conceal_refused
from approvals.errors import (
    AlreadyRedeemed,
    ArgumentsDiffer,
    FactsChanged,
    NotApproved,
    NotRedeemed,
    OutcomeReported,
    WrongStatus,
)
from approvals.explanations import explain
from approvals.hidden_values import open_values, restore_call
from approvals.judging import Judgement, judge, stretches_to
from approvals.models import ApprovalRequest, Cause, Purchase, Status, Stop
from approvals.models.purchases import to_micros
from approvals.observing import is_always_enforced
from approvals.policy_changes import is_outdated
from audit import log
from core import jsontext
from core.concealing import Concealer
from core.counts import as_measured, at_ceilings, still_hold
from core.db import rows
from policy import Handling
from risk.looks import FILE, LOOKS

REPLAY_WINDOW = timedelta(seconds=60)


class Recheck(NamedTuple):
    judgement: Judgement
    denied: bool
    facts_hold: bool


def redeem_request(
    request_id: UUID,
    *,
    agent: Agent,
    tool: str,
    arguments: dict[str, Any],
    facts: dict[str, Any],
    attempt: str,
) -> ApprovalRequest:
    """Returns only if the caller may run this call now. Every other result is an error, and is logged."""
    # Judged before the locks, and again under them only if it was approved or its agent moved meanwhile.
    seen = find_request(request_id, agent)
    may_run = seen.status == Status.APPROVED or bool(seen.attempt_digest)
    early = _recheck(seen, facts, open_values(seen)) if may_run else None

    def recheck_now(approval: ApprovalRequest, concealer: Concealer) -> Recheck | None:
        is_current = early and early.judgement.name == approval.agent.policy
        return early if is_current else _recheck(approval, facts, concealer)

    def redeem() -> ApprovalRequest:
        approval, now = lock_request(request_id, agent)
        concealer = open_values(approval)
        exact = restore_call(approval, concealer)
        if exact is None and approval.status == Status.APPROVED:
            settle(approval, Status.CANCELLED, Cause.RESTORED, now)  # Only a backup is without them.
            approval.save_progress()
        same_call = exact is not None and tool == exact.tool and jsontext.same(arguments, exact.arguments)
        if same_call and is_replay(approval, attempt, now):
            same_facts = jsontext.same(as_measured(facts), as_measured(concealer.restore(approval.facts)))
            if same_facts or ((recheck := recheck_now(approval, concealer)) and recheck.facts_hold):
                return approval
        usable = approval.status == Status.APPROVED and same_call
        if usable:
            recheck = recheck_now(approval, concealer)
            if recheck and not _cancel_if_void(approval, now, recheck):
                mark_redeemed(approval, attempt, now, conceal_as(approval.facts, facts, concealer))
            approval.save_progress()
            if approval.status == Status.REDEEMED:
                return approval
        refusal = _choose_refusal(approval, just_cancelled=usable)
        # An erased request must not get its content back through a late attempt.
        sent = {"tool": tool, "arguments": arguments, "facts": facts}
        payload = None if approval.erased_at else conceal_refused(sent, approval, concealer)
        events.record(
            events.Event.REDEEM_REFUSED, approval, now, actor=agent.actor, payload=payload, code=refusal.code
        )
        raise refusal

    return batches.write(redeem, agent_id=agent.pk)


def is_replay(approval: ApprovalRequest, attempt: str, now: datetime) -> bool:
    """Whether this is the attempt that won, asking again because it never got the answer.

    An outcome or a stop closes the window for good, by forgetting the attempt.
    """
    recent = approval.redeemed_at is not None and now - approval.redeemed_at < REPLAY_WINDOW
    won = recent and hmac.compare_digest(approval.attempt_digest, digest_attempt(attempt))
    if not won or Stop.covering(approval.agent, approval.run):
        return False
    log.check_head()  # A replay appends nothing, and an older copy of the database may lack what closed it.
    return True


def _recheck(stored: ApprovalRequest, facts: dict[str, Any], concealer: Concealer) -> Recheck | None:
    if (approval := restore_call(stored, concealer)) is None:
        return None
    # The stored arguments are what will run. A condition could tell them from the caller's: 10 from 10.0.
    judgement = judge(approval, approval.arguments)
    verdict = judgement.verdict
    denied = is_always_enforced(verdict) if approval.observed else verdict.handling is Handling.DENY
    # The caller may go up to the ceilings, and an edit or a new policy may have put those out of bounds.
    facts_hold = still_hold(approval.facts, facts) and all(
        stretches_to(approval, verdict, each) for each in (facts, at_ceilings(approval.facts))
    )
    # A reviewer's edit may run a script that nobody has read. A client that looks then asks anew, with its text.
    is_unread = LOOKS in approval.facts and any(look.kind == FILE for look in verdict.wanted)
    return Recheck(
        conceal_judgement(judgement, approval, stored, concealer),
        denied,
        facts_hold and not (is_unread and approval.original_arguments is not None),
    )


def _cancel_if_void(approval: ApprovalRequest, now: datetime, recheck: Recheck) -> bool:
    if stops := Stop.covering(approval.agent, approval.run):
        settle(approval, Status.CANCELLED, Cause.STOPPED, now, reason=stops[0].reason)
    elif not recheck.facts_hold:
        settle(approval, Status.CANCELLED, Cause.FACTS_CHANGED, now)
    elif approval.observed and not approval.agent.is_observed(now):
        settle(approval, Status.CANCELLED, Cause.OBSERVATION_ENDED, now)
    elif (
        recheck.denied
        or not approval.agent.may_act_in(approval.environment)
        or is_outdated(approval, recheck.judgement, now)
    ):
        settle(approval, Status.CANCELLED, Cause.POLICY, now)
    return approval.status == Status.CANCELLED


def _choose_refusal(approval: ApprovalRequest, *, just_cancelled: bool) -> WrongStatus:
    if just_cancelled and approval.cause == Cause.FACTS_CHANGED:
        return FactsChanged(explain(approval), approval)
    if approval.status == Status.REDEEMED:
        return AlreadyRedeemed("This approval has already been used. Do not run the call again.", approval)
    if approval.status == Status.APPROVED:
        return ArgumentsDiffer(
            "This is not the call that was approved. Redeem the request's own tool and arguments, or ask anew.",
            approval,
        )
    return NotApproved(explain(approval), approval)


def report_outcome(request_id: UUID, *, agent: Agent, outcome: dict[str, str]) -> ApprovalRequest:
    return batches.write(partial(_record_outcome, request_id, agent, outcome), agent_id=agent.pk)


def _record_outcome(request_id: UUID, agent: Agent, outcome: dict[str, str]) -> ApprovalRequest:
    approval, now = lock_request(request_id, agent)
    if approval.status != Status.REDEEMED:
        raise NotRedeemed(
            f"This request is {approval.status}. Only one that was redeemed has an outcome.", approval
        )
    if approval.erased_at:
        outcome = {name: value for name, value in outcome.items() if name != "summary"}
    elif "summary" in outcome:
        outcome = outcome | {"summary": conceal_words(approval, outcome["summary"])}
    if approval.outcome is not None:
        if _as_values(approval.outcome) != _as_values(outcome):
            raise OutcomeReported("A different outcome has already been reported, and it stands.")
        return approval
    approval.outcome, approval.attempt_digest = outcome, ""
    rows.update(approval, ("outcome", "attempt_digest"))
    if "cost" in outcome:
        micros = to_micros(Decimal(outcome["cost"]))
        Purchase.objects.filter(request=approval, cost_micros__lt=micros).update(cost_micros=micros)
    events.record(
        events.Event.OUTCOME, approval, now, actor=agent.actor, payload=outcome, status=outcome["status"]
    )
    if not approval.approvals_needed:
        log.skip_wakeup(approval.pk)
    return approval


def _as_values(outcome: dict[str, str]) -> tuple[str, str, Decimal | None]:
    cost = Decimal(outcome["cost"]) if "cost" in outcome else None
    return outcome["status"], outcome.get("summary", ""), cost
