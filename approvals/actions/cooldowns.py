"""A call that a person turned down does not keep coming back."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F

from accounts.locks import lock_person
from accounts.models import User
from approvals import events
from approvals.actions.transitions import lock_request, settle
from approvals.eligibility import find_role_obstacle
from approvals.errors import NotEligible
from approvals.judging import digest_request
from approvals.models import ApprovalRequest, Cause, Cooldown, Status
from approvals.policies import active_policy
from audit import log, rows
from policy import Choice


def start_cooldown(approval: ApprovalRequest, choice: Choice, reason: str, now: datetime) -> None:
    if seconds := active_policy().policy.repeat_cooldown_seconds:
        ends_at = now + timedelta(seconds=seconds)
        approval.cooldowns.create(
            call_digest=digest_request(approval), choice=choice, reason=reason, ends_at=ends_at
        )


def exempt_current_call(approval: ApprovalRequest) -> None:
    """An edit may lead back to a call that an earlier edit led away from."""
    approval.cooldowns.filter(call_digest=digest_request(approval)).delete()


def deny_repeat(approval: ApprovalRequest, call_digest: str, now: datetime) -> None:
    if cooldown := rows.first(Cooldown, "call_digest = %s AND ends_at > %s ORDER BY id", call_digest, now):
        ApprovalRequest.objects.filter(pk=cooldown.request_id).update(repeats=F("repeats") + 1)
        approval.repeat_of_id = cooldown.request_id
        approval.assessment["repeats"] = cooldown.choice
        first = str(cooldown.request_id)
        settle(approval, Status.DENIED, Cause.REPEAT, now, reason=cooldown.reason, repeat_of=first)


@log.transaction()
def lift_cooldown(request_id: UUID, *, actor: User) -> ApprovalRequest:
    """Let the agent ask again for what this request was turned down for, or denied as a repeat of."""
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor)
    if obstacle := find_role_obstacle(actor):
        raise NotEligible(obstacle)
    # Two identical requests may each have been turned down, and either cooldown would go on denying the call.
    started = Cooldown.objects.filter(request=approval.repeat_of_id or approval.pk)
    running = Cooldown.objects.filter(call_digest__in=started.values("call_digest"), ends_at__gt=now)
    origins = list(ApprovalRequest.objects.filter(pk__in=running.values("request")).select_related("agent"))
    running.update(ends_at=now)
    for origin in origins:
        origin.assessment["allow_retry"] = True
        origin.save(update_fields=["assessment"])
        events.record(events.Event.COOLDOWN_LIFTED, origin, now, actor=actor.actor)
    return next((origin for origin in origins if origin == approval), approval)
