"""What this app writes to the log. docs/audit-format.md lists each type's `data`."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

from approvals.models import ApprovalRequest
from audit import log
from audit.entries import SYSTEM, format_time


class Event(StrEnum):
    SUBMITTED = "request.submitted"
    DECIDED = "request.decided"
    APPROVED = "request.approved"
    REJECTED = "request.rejected"
    DENIED = "request.denied"
    ESCALATED = "request.escalated"
    ANSWERED = "request.answered"
    FOLLOWED_UP = "request.followed_up"
    UNASSIGNED = "request.unassigned"
    COLLECTED = "request.collected"
    EXTENDED = "request.extended"
    REASSIGNED = "request.reassigned"
    EXPIRED = "request.expired"
    CANCELLED = "request.cancelled"
    REDEEMED = "request.redeemed"
    REDEEM_REFUSED = "request.redeem_refused"
    OUTCOME = "request.outcome"
    COOLDOWN_LIFTED = "cooldown.lifted"
    COOLDOWN_SHORTENED = "cooldown.shortened"
    STANDING_GRANTED = "standing_approval.granted"
    STANDING_REVOKED = "standing_approval.revoked"
    ABSENCE_STARTED = "absence.started"
    ABSENCE_ENDED = "absence.ended"
    REVEALED = "values.revealed"
    STOPPED = "stop.started"
    RESUMED = "stop.lifted"
    INSTRUCTION_SENT = "instruction.sent"
    INSTRUCTION_ACKNOWLEDGED = "instruction.acknowledged"
    POLICY_ACTIVATED = "policy.activated"
    MEDIA_ORIGINS_CHANGED = "media_origins.changed"


def record(
    event: Event,
    approval: ApprovalRequest,
    now: datetime,
    *,
    actor: str = SYSTEM,
    payload: Mapping[str, Any] | None = None,
    **data: Any,
) -> None:
    """Log something that happened to a request. `now` is the clock reading that the checks used."""
    data = {"revision": approval.revision, "checked": format_time(now), **data}
    log.record(event, actor=actor, tags=tags_of(approval), data=data, payload=payload)


def tags_of(approval: ApprovalRequest) -> dict[str, str]:
    return {
        "request": str(approval.pk),
        "agent": approval.agent.name,
        "run": approval.run,
        "risk": approval.risk,
        "environment": approval.environment,
        "tool": approval.tool,
        "team": ",".join(approval.requirements.teams),
    }


def describe_verdict(approval: ApprovalRequest) -> dict[str, Any]:
    """What a revision needs, as header data: the replay checks every approval against it."""
    return {
        "policy": approval.policy_version,
        "policy_name": approval.policy_name,
        "handling": approval.handling,
        "requirements": approval.requirements.to_log(),
    }
