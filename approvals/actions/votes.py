"""Keeps and logs one person's decision."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from accounts.models import User
from approvals import events
from approvals.eligibility import Via
from approvals.models import ApprovalRequest, Decision
from audit import rows
from audit.columns import STORED
from policy import Choice

CONFIRMATION = "CONFIRM"


@dataclass(frozen=True, slots=True)
class Vote:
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

    def data(self, choice: Choice) -> dict[str, Any]:
        """Who they were when they decided, which is what the replay judges them by."""
        return {
            "decision": choice,
            "channel": self.via.channel,
            "roles": self.person.roles,
            "teams": self.person.team_names,
            "confirmed": self.is_confirmed,
            "authenticated_recently": self.via.authenticated_recently,
        }


def save_vote(approval: ApprovalRequest, vote: Vote, choice: Choice, now: datetime) -> None:
    decision = Decision(
        request_id=approval.pk,
        person=vote.person,
        choice=choice,
        revision=approval.revision,
        channel=vote.via.channel,
        created_at=now,
    )
    rows.insert(decision)


def record_vote(
    approval: ApprovalRequest,
    vote: Vote,
    choice: Choice,
    now: datetime,
    *,
    stored: dict[str, Any] | None = None,
    **data: Any,
) -> None:
    save_vote(approval, vote, choice, now)
    data |= vote.data(choice)
    payload = vote.payload | ({STORED: stored} if stored else {})
    events.record(events.Event.DECIDED, approval, now, actor=vote.person.actor, payload=payload, **data)
