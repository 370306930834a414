"""Approve, reject, edit, and ask the agent."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from accounts.locks import lock_person
from accounts.models import User
from approvals import eligibility
from approvals.actions import batches, cooldowns
from approvals.actions.decision_records import CONFIRMATION, DecisionInput, record_decision, save_decision
from approvals.actions.expire import read_request
from approvals.actions.revisions import adopt_judgement, record_revision
from approvals.actions.secrets import conceal_words, keep_secrets
from approvals.actions.standing import Grant, grant_standing_approval
from approvals.actions.transitions import (
    ensure_pending,
    find_agent_id,
    lock_request,
    mark_approved,
    mark_escalated,
    settle,
)
from approvals.cover import stands_in_for
from approvals.edits import Edit, judge_edit
from approvals.errors import (
    AlreadyDecided,
    ConfirmationRequired,
    DecisionNotAllowed,
    NotEligible,
    OverBudget,
    PolicyChanged,
    StaleRevision,
)
from approvals.events import Event
from approvals.hidden_values import encrypt_values, show_to_decider
from approvals.judging import Judgement, describe_finding
from approvals.models import ApprovalRequest, Cause, Channel, Purchase, Remark, Status
from approvals.policies import active_policy
from approvals.policy_changes import reason_outdated
from approvals.spending import OVER_BUDGET, find_overspend, save_purchase, weigh_purchase
from audit import log
from core import jsontext
from core.db import rows
from core.errors import Refusal
from core.placeholders import Hidden
from policy import Approver, Choice, Handling


def approve_request(
    request_id: UUID, decision: DecisionInput, *, revision: int, grant: Grant | None = None
) -> ApprovalRequest:
    approve = partial(_approve, request_id, decision, revision, grant)
    return batches.write(approve, agent_id=find_agent_id(request_id), people=[decision.person.pk])


def _approve(
    request_id: UUID, decision: DecisionInput, revision: int, grant: Grant | None
) -> ApprovalRequest:
    approval, decision, now = _lock_for_decision(request_id, decision, revision)
    _ensure_authority(approval, decision, Choice.APPROVE)
    if eligibility.has_approved(decision.person, approval):
        raise AlreadyDecided("You have already approved this. It needs somebody else as well.")
    if denial := eligibility.reason_cannot_approve(decision.person, approval):
        raise NotEligible(denial)
    if denial := reason_outdated(approval, now, in_chat=decision.via.channel == Channel.SLACK):
        raise PolicyChanged(denial)
    _check_budget_again(approval, decision, now)
    if approval.requirements.confirm and not decision.is_confirmed:
        raise ConfirmationRequired(f"Approving this call needs the word {CONFIRMATION}, in capitals.")
    _count_approval(approval, decision, now)
    if grant:
        grant_standing_approval(approval, grant, decision.person, now)
    approval.save_progress()
    return approval


def reject_request(
    request_id: UUID, decision: DecisionInput, *, revision: int, allow_retry: bool = False
) -> ApprovalRequest:
    reject = partial(_reject, request_id, decision, revision, allow_retry=allow_retry)
    return batches.write(reject, agent_id=find_agent_id(request_id), people=[decision.person.pk])


def _reject(
    request_id: UUID, decision: DecisionInput, revision: int, *, allow_retry: bool
) -> ApprovalRequest:
    approval, decision, now = _lock_for_decision(request_id, decision, revision)
    if denial := eligibility.reason_cannot_decide(decision.person, approval):
        raise NotEligible(denial)
    cooldown = (
        None if allow_retry else cooldowns.start_cooldown(approval, Choice.REJECT, decision.reason, now)
    )
    record_decision(
        approval, decision, Choice.REJECT, now, stored={"cooldown": cooldown}, allow_retry=allow_retry
    )
    settle(approval, Status.REJECTED, Cause.PERSON, now, actor=decision.person.actor, reason=decision.reason)
    approval.assessment = replace(approval.assessment, allow_retry=allow_retry)
    approval.save_progress()
    return approval


@log.transaction()
def ask_agent(request_id: UUID, question: DecisionInput, *, revision: int) -> ApprovalRequest:
    """End the request with a question for the model, in `question.reason`. The call may come back at once."""
    approval, question, now = _lock_for_decision(request_id, question, revision)
    if denial := eligibility.reason_cannot_decide(question.person, approval):
        raise NotEligible(denial)
    if not question.reason.strip():
        raise Refusal("The question is empty. Say what you want to know.")
    record_decision(approval, question, Remark.ASK, now)
    settle(approval, Status.CANCELLED, Cause.ASKED, now, actor=question.person.actor, reason=question.reason)
    approval.save_progress()
    return approval


def edit_request(
    request_id: UUID,
    decision: DecisionInput,
    *,
    revision: int,
    arguments: dict[str, Any],
    allow_retry: bool = False,
) -> ApprovalRequest:
    seen = read_request(request_id, viewer=decision.person)
    ensure_pending(seen)
    _ensure_revision(seen, revision)
    # Before the lock too, or what is refused would tell anybody whether they had guessed a hidden value.
    _ensure_authority(seen, decision, Choice.EDIT)
    edit = judge_edit(seen, arguments, decision.person)
    with log.transaction():
        approval, decision, now = _lock_for_decision(request_id, decision, revision)
        _ensure_authority(approval, decision, Choice.EDIT)
        offered = approval.requirements.offered
        if Choice.APPROVE not in offered and jsontext.same(edit.arguments, approval.arguments):
            raise DecisionNotAllowed(
                "The policy does not offer “approve” for this call. Change it or reject it."
            )
        if approval.agent.policy != edit.judgement.name:  # It was moved before the lock was taken.
            edit = judge_edit(approval, arguments, decision.person)
        judgement = _weigh_edit(approval, edit.judgement, now)
        keep_secrets(approval.pk, edit.concealer.of_kind(Hidden.SECRET))
        decision = replace(decision, reason=edit.concealer.hide_quoted(decision.reason))
        save_decision(approval, decision, Choice.EDIT, now)
        cooldown = (
            None if allow_retry else cooldowns.start_cooldown(approval, Choice.EDIT, decision.reason, now)
        )
        _revise(approval, edit, judgement)
        stored = {"cooldown": cooldown, "call_digest": cooldowns.exempt_current_call(approval)}
        save_purchase(approval, judgement)
        approval.comment = decision.reason
        data = decision.data(Choice.EDIT)
        record_revision(
            Event.DECIDED,
            approval,
            judgement,
            now,
            actor=decision.person.actor,
            payload=decision.payload,
            stored=stored,
            **data,
        )
        if edit_would_count(approval, decision):
            _count_approval(approval, replace(decision, reason=""), now)
        approval.save()
    return approval


def preview_edit(approval: ApprovalRequest, arguments: dict[str, Any], editor: User) -> ApprovalRequest:
    """Turn this copy into the revision that the edit would make, saving nothing. Returns it as the editor sees it."""
    edit = judge_edit(approval, arguments, editor)
    if jsontext.same(edit.arguments, approval.arguments):
        raise Refusal("The edit changes nothing. Approve the request instead.")
    _revise(approval, edit, _weigh_edit(approval, edit.judgement, timezone.now()))
    return show_to_decider(approval, edit.concealer.values)  # The edit may take the request to another team.


def edit_would_count(approval: ApprovalRequest, decision: DecisionInput) -> bool:
    """Whether making this revision also approves it."""
    needs = approval.requirements
    offered = Choice.APPROVE in needs.offered or Choice.EDIT in needs.offered
    denial = eligibility.reason_cannot_approve(
        decision.person, approval
    ) or eligibility.reason_channel_refused(decision.via, approval)
    return offered and not denial and (decision.is_confirmed or not needs.confirm)


class BatchResult(NamedTuple):
    id: UUID
    status: str | None
    refusal: Refusal | None


def decide_batch(
    choice: Choice, decision: DecisionInput, requests: Iterable[tuple[UUID, int]]
) -> list[BatchResult]:
    """Each request is decided on its own, so one refusal does not undo the rest. CONFIRM is never passed on."""
    decide = approve_request if choice is Choice.APPROVE else reject_request
    decision, results = replace(decision, confirm=""), []
    for request_id, revision in requests:
        try:
            results.append(
                BatchResult(request_id, decide(request_id, decision, revision=revision).status, None)
            )
        except Refusal as refusal:
            seen = ApprovalRequest.objects.visible_to(decision.person).filter(pk=request_id)
            results.append(BatchResult(request_id, seen.values_list("status", flat=True).first(), refusal))
    return results


def _lock_for_decision(
    request_id: UUID, decision: DecisionInput, revision: int
) -> tuple[ApprovalRequest, DecisionInput, datetime]:
    decision = replace(decision, person=lock_person(decision.person))
    decision.person.hold_teams()
    approval, now = lock_request(request_id, decision.person)
    ensure_pending(approval)
    _ensure_revision(approval, revision)
    return approval, replace(decision, reason=conceal_words(approval, decision.reason, for_agent=True)), now


def _ensure_revision(approval: ApprovalRequest, revision: int) -> None:
    if revision != approval.revision:
        raise StaleRevision(
            f"You saw revision {revision}, but the request is at revision {approval.revision}. Read it again."
        )


def _ensure_authority(approval: ApprovalRequest, decision: DecisionInput, choice: Choice) -> None:
    if denial := eligibility.reason_lacks_authority(decision.person, approval):
        raise NotEligible(denial)
    if denial := eligibility.reason_channel_refused(decision.via, approval):
        raise NotEligible(denial)
    if choice not in approval.requirements.offered:
        raise DecisionNotAllowed(f"The policy does not offer “{choice}” for this call.")


def _check_budget_again(approval: ApprovalRequest, decision: DecisionInput, now: datetime) -> None:
    """Other purchases may have been approved while this one waited."""
    purchase = rows.first(Purchase, "request_id = %s", approval.pk)
    if purchase is None or any(finding["code"] == OVER_BUDGET for finding in approval.findings):
        return
    if finding := find_overspend(approval, purchase.cost, active_policy(approval.agent.policy).policy, now):
        approval.findings.append(describe_finding(finding))
        approval.supervisor_required = True
        mark_escalated(approval, "over_budget", now, payload={"findings": [describe_finding(finding)]})
        approval.save_progress()
        if eligibility.reason_cannot_approve(decision.person, approval):
            raise OverBudget(f"{finding.message} That needs the supervisor role.")
        if decision.via.channel in (Channel.BROWSER, Channel.SLACK):  # What they were shown did not say so.
            raise OverBudget(f"{finding.message} Approve it again to pass the limit.")


def _count_approval(approval: ApprovalRequest, decision: DecisionInput, now: datetime) -> None:
    record_decision(approval, decision, Choice.APPROVE, now, **_take_seat(approval, decision))
    approval.approvals_given += 1
    approval.supervisor_approved |= decision.person.is_supervisor
    approval.comment = decision.reason or approval.comment
    if approval.approvals_given >= approval.approvals_needed:
        mark_approved(approval, Cause.PERSON, now, actor=decision.person.actor)


def _take_seat(approval: ApprovalRequest, decision: DecisionInput) -> dict[str, Any]:
    """Returns what the decision's entry must say of it."""
    person, needs = decision.person, approval.requirements
    owner = next((seat.person for seat in needs.seats if seat.role is Approver.OWNER), None)
    data: dict[str, Any] = {"stands_in_for": owner} if owner and stands_in_for(person, owner) else {}
    if len(needs.seats) > 1:
        if not (seats := eligibility.find_seats(person, approval)):
            raise NotEligible("You no longer stand in for the agent's owner.")
        approval.set_requirements(needs.with_approver(person.pk, seats))
        approval.save_requirements()
        data |= {"seats": seats, "approvals": approval.approvals_needed}
    return data


def _weigh_edit(approval: ApprovalRequest, judgement: Judgement, now: datetime) -> Judgement:
    verdict = judgement.verdict
    if verdict.handling is Handling.DENY:
        reasons = [finding.message for finding in verdict.findings[:3]]
        raise DecisionNotAllowed(
            " ".join(["The policy denies the edited call.", *reasons, verdict.message]).strip()
        )
    return weigh_purchase(approval, judgement.held(), now)


def _revise(approval: ApprovalRequest, edit: Edit, judgement: Judgement) -> None:
    if approval.original_arguments is None:
        approval.original_arguments = approval.arguments
    approval.arguments = edit.arguments
    approval.sensitive = encrypt_values(
        Hidden.SENSITIVE, edit.concealer.of_kind(Hidden.SENSITIVE), approval.pk
    )
    approval.revision += 1
    approval.approvals_given, approval.supervisor_approved = 0, False
    adopt_judgement(approval, judgement)
