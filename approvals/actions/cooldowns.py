"""A call that a person turned down does not keep coming back."""

from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, QuerySet

from accounts.locks import lock_person
from accounts.models import User
from approvals import events
from approvals.actions.transitions import lock_request, settle
from approvals.eligibility import reason_cannot_decide
from approvals.errors import NotEligible
from approvals.judging import digest_request
from approvals.models import ApprovalRequest, Cause, Cooldown, Status
from approvals.policies import active_policy
from audit import log
from audit.clock import ClockStep
from audit.columns import STORED, Columns, read_columns
from audit.entries import format_time
from core.db import rows
from policy import Choice


def start_cooldown(approval: ApprovalRequest, choice: Choice, reason: str, now: datetime) -> Columns | None:
    """Returns what the decision's entry must say of it, if the policy has cooldowns."""
    if not (seconds := active_policy(approval.agent.policy).policy.repeat_cooldown_seconds):
        return None
    ends_at = now + timedelta(seconds=seconds)
    cooldown = approval.cooldowns.create(
        call_digest=digest_request(approval), choice=choice, reason=reason, ends_at=ends_at
    )
    return read_columns(cooldown, "call_digest", "ends_at")


def exempt_current_call(approval: ApprovalRequest) -> str:
    """An edit may lead back to a call that an earlier edit led away from. Returns that call's digest."""
    call_digest = digest_request(approval)
    approval.cooldowns.filter(call_digest=call_digest).delete()
    return call_digest


def shorten_cooldowns(step: ClockStep) -> None:
    """After the clock went back, each keeps the time that it had left. The caller has locked every agent."""
    running = Cooldown.objects.filter(ends_at__gt=step.now)
    for origin in _find_origins(running):
        events.record(events.Event.COOLDOWN_SHORTENED, origin, step.now, was=format_time(step.was))
    running.update(ends_at=F("ends_at") - step.length)


def deny_repeat(approval: ApprovalRequest, call_digest: str, now: datetime) -> None:
    if cooldown := rows.first(Cooldown, "call_digest = %s AND ends_at > %s ORDER BY id", call_digest, now):
        ApprovalRequest.objects.filter(pk=cooldown.request_id).update(repeats=F("repeats") + 1)
        approval.repeat_of_id = cooldown.request_id
        approval.assessment = replace(approval.assessment, repeats=Choice(cooldown.choice))
        data = {"repeat_of": str(cooldown.request_id), "after": cooldown.choice}
        settle(approval, Status.DENIED, Cause.REPEAT, now, reason=cooldown.reason, **data)


@log.transaction()
def lift_cooldown(request_id: UUID, *, actor: User) -> ApprovalRequest:
    """Let the agent ask again for what this request was turned down for, or denied as a repeat of."""
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor)
    if denial := reason_cannot_decide(actor, approval):
        raise NotEligible(denial)
    # Two identical requests may each have been turned down, and either cooldown would go on denying the call.
    started = Cooldown.objects.filter(request=approval.repeat_of_id or approval.pk)
    running = Cooldown.objects.filter(call_digest__in=started.values("call_digest"), ends_at__gt=now)
    origins = _find_origins(running)
    payload = {STORED: {"call_digests": sorted(set(running.values_list("call_digest", flat=True)))}}
    running.update(ends_at=now)
    for origin in origins:
        origin.assessment = replace(origin.assessment, allow_retry=True)
        origin.save(update_fields=["assessment"])
        events.record(events.Event.COOLDOWN_LIFTED, origin, now, actor=actor.actor, payload=payload)
    return next((origin for origin in origins if origin == approval), approval)


def _find_origins(cooldowns: QuerySet[Cooldown]) -> list[ApprovalRequest]:
    return list(ApprovalRequest.objects.filter(pk__in=cooldowns.values("request")).select_related("agent"))
