"""Keeps and logs one person's decision."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from accounts.models import User
from approvals import events
from approvals.eligibility import Via
from approvals.models import ApprovalRequest, Decision, Remark
from audit.columns import STORED
from core.db import rows
from policy import Choice

CONFIRMATION = "CONFIRM"


@dataclass(frozen=True, slots=True)
class DecisionInput:
    """Who decides, through which channel, and what they typed. Once it is accepted, a `Decision` row keeps it."""

    person: User
    via: Via
    reason: str = ""
    confirm: str = ""

    @property
    def is_confirmed(self) -> bool:
        return self.confirm == CONFIRMATION

    @property
    def payload(self) -> dict[str, Any]:
        return {"name": self.person.username, "reason": self.reason}

    def data(self, choice: Choice | Remark) -> dict[str, Any]:
        """Who they were when they decided, which is what the replay judges them by."""
        return {
            "decision": choice,
            "channel": self.via.channel,
            "roles": self.person.roles,
            "teams": self.person.team_names,
            "confirmed": self.is_confirmed,
            "authenticated_recently": self.via.authenticated_recently,
        }


def save_decision(
    approval: ApprovalRequest, decision: DecisionInput, choice: Choice | Remark, now: datetime
) -> None:
    row = Decision(
        request_id=approval.pk,
        person=decision.person,
        choice=choice,
        revision=approval.revision,
        channel=decision.via.channel,
        created_at=now,
    )
    rows.insert(row)


def record_decision(
    approval: ApprovalRequest,
    decision: DecisionInput,
    choice: Choice | Remark,
    now: datetime,
    *,
    stored: dict[str, Any] | None = None,
    **data: Any,
) -> None:
    save_decision(approval, decision, choice, now)
    data |= decision.data(choice)
    payload = decision.payload | ({STORED: stored} if stored else {})
    events.record(events.Event.DECIDED, approval, now, actor=decision.person.actor, payload=payload, **data)
