from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from accounts.locks import lock_agent, lock_people
from accounts.models import Agent
from approvals import events
from approvals.actions import batches, cooldowns, standing
from approvals.actions.follow_ups import find_movers, find_returned, follow_up
from approvals.actions.redeem import is_replay
from approvals.actions.revisions import adopt_judgement, record_revision
from approvals.actions.secrets import keep_secrets
from approvals.actions.transitions import apply_deadlines, mark_approved, mark_redeemed, settle
from approvals.concealment import conceal_request, is_sent_again
from approvals.conversation import mask_conversation
from approvals.errors import IdempotencyConflict, TooManyPending, WouldBeHeld
from approvals.hidden_values import Values
from approvals.judging import Judgement, judge, stretches_to
from approvals.models import ApprovalRequest, Cause, Status, Stop
from approvals.observing import is_always_enforced
from approvals.policies import active_policy
from approvals.spending import save_purchase, weigh_purchase
from approvals.terminal import leave_to_terminal
from audit import clock, log
from audit.columns import read_columns
from audit.entries import format_time
from core import jsontext, keys
from core.concealing import Concealer
from core.counts import Count, as_measured, at_ceilings, replace_counts
from core.db import rows
from core.errors import NotPermitted
from core.placeholders import Hidden
from policy import Handling, Requirements, Verdict
from risk import Finding, Look, Risk

# Rating takes time in proportion to a call's length, and a stop denies the call whatever its rating.
ALWAYS_RATED_CHARACTERS = 1000
UNRATED = Verdict(
    Risk.HIGH,
    Handling.DENY,
    Requirements(),
    (Finding("not-rated", Risk.HIGH, "This call was not rated, because its work was stopped."),),
)


@dataclass(frozen=True, kw_only=True)
class Submission:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    reason: str = ""
    impact: str = ""
    context: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    attachments: list[dict[str, str]] = field(default_factory=list)
    environment: str = ""
    run: str = ""
    on_behalf_of: str = ""
    risk: str = ""
    timeout_seconds: int | None = None
    attempt: str = ""
    unless_held: bool = False
    idempotency_key: str = ""
    can_look: frozenset[str] = frozenset()
    """The kinds of look that the caller offers to take."""


class LookFirst(Exception):
    """Nothing was stored. The caller should measure these subjects, and submit again with the answers."""

    def __init__(self, looks: list[Look]) -> None:
        self.subjects: dict[str, list[str]] = {}
        for kind, subject in looks:
            self.subjects.setdefault(kind, []).append(subject)


class _PolicyReplaced(Exception):
    """The agent was given another policy while its call was being judged."""


class Receipt(NamedTuple):
    approval: ApprovalRequest
    created: bool
    proceed: bool
    hidden: Values
    """What the submitted call holds, which is more than is still kept of an earlier request."""


def submit_request(submission: Submission, *, agent: Agent) -> Receipt:
    while True:
        try:
            return _judge_and_store(submission, agent)
        except _PolicyReplaced:
            agent = Agent.objects.get(pk=agent.pk)


def _judge_and_store(submission: Submission, agent: Agent) -> Receipt:
    approval = draft_request(submission, agent)
    is_long = len(jsontext.dumps([approval.arguments, approval.facts])) > ALWAYS_RATED_CHARACTERS
    if is_long and Stop.covering(agent, approval.run):
        with log.transaction():
            if Stop.covering(lock_agent(agent.pk), approval.run):  # It may just have been resumed.
                return _store(approval, submission, Judgement(*active_policy(agent.policy), UNRATED))
    judgement = judge(approval, approval.arguments)
    wanted = [look for look in judgement.verdict.wanted if look.kind in submission.can_look]
    if wanted and judgement.verdict.risk is not Risk.FORBIDDEN:
        raise LookFirst(wanted)
    if not stretches_to(approval, judgement.verdict, at_ceilings(approval.facts)):
        approval.facts = replace_counts(
            approval.facts, lambda count: count._replace(ceiling=count.measured).to_json()
        )
    return _store(approval, submission, judgement)


def _store(draft: ApprovalRequest, submission: Submission, judgement: Judgement) -> Receipt:
    judgement, concealer = conceal_request(draft, judgement)
    people = _find_people_involved(draft, judgement)
    return batches.write(
        lambda: _admit(copy(draft), submission, judgement, concealer, people),
        agent_id=draft.agent_id,
        people=people,
    )


def _admit(
    approval: ApprovalRequest,
    submission: Submission,
    judgement: Judgement,
    concealer: Concealer,
    people_ids: set[int],
) -> Receipt:
    people = {person.pk: person for person in lock_people(people_ids)}
    approval.agent = lock_agent(approval.agent_id)
    if approval.agent.policy != judgement.name:
        raise _PolicyReplaced
    now = clock.now()
    if earlier := find_earlier(approval):
        apply_deadlines(earlier, now)
        replay = is_replay(earlier, submission.attempt, now) and jsontext.same(
            as_measured(earlier.facts), as_measured(approval.facts)
        )
        return Receipt(earlier, created=False, proceed=replay, hidden=concealer.values)

    judgement = weigh_purchase(approval, judgement, now)
    approval.observed = _is_observed(approval.agent, judgement, now)
    is_held = judgement.verdict.handling is Handling.REVIEW and not approval.observed
    returned = find_returned(approval, judgement.call_digest, now) if is_held else None
    # With an attempt, it is redeemed at once. A reviewer who has asked about the call gets it back.
    if judgement.verdict.asks and submission.attempt and not returned:
        judgement = replace(judgement, verdict=leave_to_terminal(approval, judgement.verdict))
    open_request(approval, submission, judgement, now)
    if _deny(approval, judgement, now):
        approval.observed = False
    elif approval.observed:
        mark_approved(approval, Cause.OBSERVED, now)
    elif judgement.verdict.handling is Handling.ASK:
        mark_approved(approval, Cause.TERMINAL, now)
    elif judgement.verdict.handling is not Handling.REVIEW:
        mark_approved(approval, Cause.POLICY, now)
    elif (returned and returned.is_same_call) or not standing.use_standing_approvals(
        approval, judgement.verdict, people, now
    ):
        ensure_room(approval.agent, now)
        if submission.unless_held:
            raise WouldBeHeld("This call would wait for a person. Send it again without `unless_held`.")
        if returned:
            follow_up(approval, returned, people, now)
    proceed = approval.status == Status.APPROVED and bool(submission.attempt)
    if proceed:
        mark_redeemed(approval, submission.attempt, now)
    rows.insert(approval)
    keep_secrets(approval.pk, concealer.of_kind(Hidden.SECRET), is_new=True)
    save_purchase(approval, judgement)
    if approval.status != Status.PENDING:
        log.skip_wakeup(approval.pk)
    return Receipt(approval, created=True, proceed=proceed, hidden=concealer.values)


def _find_people_involved(approval: ApprovalRequest, judgement: Judgement) -> set[int]:
    """Those whose earlier word may act on this call. People are locked before agents, so this comes first."""
    now = timezone.now()
    # If observe mode ends before the lock is taken, the call waits even if a standing approval covers it.
    if _is_observed(approval.agent, judgement, now):
        return set()
    ids = standing.find_granters(approval, judgement.verdict)
    if judgement.verdict.handling is Handling.REVIEW:
        ids |= find_movers(approval, judgement.call_digest, now)
    return ids


def _is_observed(agent: Agent, judgement: Judgement, now: datetime) -> bool:
    return agent.is_observed(now) and not is_always_enforced(judgement.verdict)


def draft_request(submission: Submission, agent: Agent) -> ApprovalRequest:
    approval = ApprovalRequest(
        agent=agent,
        run=submission.run,
        environment=submission.environment or agent.default_environment,
        tool=submission.tool,
        arguments=submission.arguments,
        facts=replace_counts(submission.facts, Count.to_json),
        context=mask_conversation(submission.context),
        attachments=submission.attachments,
        reason=submission.reason,
        impact=submission.impact,
        on_behalf_of=submission.on_behalf_of,
        declared_risk=submission.risk,
    )
    if submission.idempotency_key:
        call = jsontext.canonical([approval.tool, approval.environment, approval.arguments])
        approval.idempotency_digest = keys.digest("idempotency key", submission.idempotency_key)
        approval.submitted_digest = keys.digest("submitted call", call)
    return approval


def find_earlier(approval: ApprovalRequest) -> ApprovalRequest | None:
    if not approval.idempotency_digest:
        return None
    # The last comparison is the condition of the index, which SQLite uses only if it is named.
    condition = "agent_id = %s AND idempotency_digest = %s AND idempotency_digest > ''"
    if (
        earlier := rows.first(ApprovalRequest, condition, approval.agent_id, approval.idempotency_digest)
    ) is None:
        return None
    earlier.agent = approval.agent
    if not is_sent_again(earlier, approval):
        raise IdempotencyConflict(
            "This Idempotency-Key was used for another question. Give each question its own."
            if earlier.is_question
            else "This Idempotency-Key was used for another tool, environment or arguments. Give each call its own.",
            earlier,
        )
    return earlier


def open_request(
    approval: ApprovalRequest, submission: Submission, judgement: Judgement, now: datetime
) -> None:
    if not approval.agent.is_active:  # Its key was checked before its lock was taken.
        raise NotPermitted("This agent has just been deactivated.")
    needs = judgement.verdict.requirements
    approval.owner_id = approval.agent.owner_id
    approval.created_at = now
    approval.timeout_seconds = min(needs.timeout_seconds, submission.timeout_seconds or needs.timeout_seconds)
    approval.expires_at = now + timedelta(seconds=approval.timeout_seconds)
    if needs.escalate_after_seconds is not None:
        approval.escalate_at = now + timedelta(seconds=needs.escalate_after_seconds)
    adopt_judgement(approval, judgement)
    sent = ("tool", "reason", "impact", "context", "facts", "attachments", "on_behalf_of", "declared_risk")
    record_revision(
        events.Event.SUBMITTED,
        approval,
        judgement,
        now,
        actor=approval.agent.actor,
        payload={name: value for name in sent if (value := getattr(approval, name))},
        stored=read_columns(
            approval, "timeout_seconds", "escalate_at", "owner", "idempotency_digest", "submitted_digest"
        ),
        deadline=format_time(approval.expires_at),
    )


def _deny(approval: ApprovalRequest, judgement: Judgement, now: datetime) -> bool:
    verdict = judgement.verdict
    if stops := Stop.covering(approval.agent, approval.run):
        settle(approval, Status.DENIED, Cause.STOPPED, now, reason=stops[0].reason)
    elif not approval.agent.may_act_in(approval.environment):
        settle(approval, Status.DENIED, Cause.ENVIRONMENT, now)
    elif verdict.handling is Handling.DENY and not approval.observed:
        settle(
            approval, Status.DENIED, Cause.FORBIDDEN if verdict.risk is Risk.FORBIDDEN else Cause.POLICY, now
        )
    else:
        cooldowns.deny_repeat(approval, judgement.call_digest, now)
    return approval.status == Status.DENIED


def ensure_room(agent: Agent, now: datetime) -> None:
    sql = "SELECT count(*) FROM approvals_approvalrequest WHERE agent_id = %s AND status = %s AND expires_at > %s"
    [(pending,)] = rows.query(sql, agent.pk, Status.PENDING.value, now)
    if pending >= settings.MAX_PENDING_PER_AGENT:
        raise TooManyPending(
            f"This agent already has {settings.MAX_PENDING_PER_AGENT} pending requests. "
            "Wait for some to be decided, or cancel them."
        )
