"""What each open page is told. It is read and drawn once for all of them, in a fixed number of queries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import Agent, User
from approvals.eligibility import can_see, can_watch, reason_cannot_approve
from approvals.events import Event
from approvals.models import ApprovalRequest, Decision, Status
from audit.follower import Notice
from core.db import rows
from policy import Choice

MAX_ROWS = 50
EVERY_AGENT = "*"


@dataclass(frozen=True)
class Change:
    approval: ApprovalRequest
    approver_ids: set[int]
    html: str

    def describe_for(self, person: User) -> dict[str, Any]:
        """The row, and which of this person's tabs it now belongs in."""
        approval, tabs = self.approval, []
        if approval.status == Status.PENDING:
            is_mine = person.pk not in self.approver_ids and not reason_cannot_approve(person, approval)
            is_mine = is_mine and not approval.is_assigned_to_other(person, timezone.now())
            tabs = ["open", *["escalated"] * bool(approval.escalated_at), *["mine"] * is_mine]
        return {"id": str(approval.pk), "tabs": tabs, "html": self.html}


@dataclass(frozen=True)
class Update:
    changes: list[Change]
    agents: list[Agent]
    for_everyone: bool
    """Whether pages must look again for something that has no row: it names nothing, so it gives nothing away."""

    def rows_for(self, person: User) -> list[dict[str, Any]]:
        return [change.describe_for(person) for change in self.changes if can_see(person, change.approval)]

    def concerns_watcher(self, person: User, agent_name: str) -> bool:
        return any(
            agent_name in (agent.name, EVERY_AGENT) and can_watch(person, agent) for agent in self.agents
        )


def read_update(notices: Sequence[Notice], watched_agents: Collection[str]) -> Update:
    changed = _read_held(list({UUID(notice.request) for notice in notices if notice.request}))
    watched = {notice.agent for notice in notices} - {""}
    if EVERY_AGENT not in watched_agents:
        watched &= set(watched_agents)
    everything_stopped = any(
        each.type in (Event.STOPPED, Event.RESUMED) and not each.agent for each in notices
    )
    # An edit or a reassignment can move a request to other people, and those who lost it must see it go.
    moved = any(approval.is_edited and approval.requirements.audience for approval in changed) or any(
        each.type == Event.REASSIGNED for each in notices
    )
    too_many = len(changed) > MAX_ROWS
    return Update(
        changes=[] if too_many else _draw(changed),
        agents=list(Agent.objects.filter(name__in=watched)) if watched else [],
        for_everyone=everything_stopped or moved or too_many,
    )


def _read_held(ids: list[UUID]) -> list[ApprovalRequest]:
    """A denied repeat stands for the request that it repeats, which shows the count."""
    if not ids:
        return []
    shown = f"SELECT coalesce(repeat_of_id, id) FROM approvals_approvalrequest WHERE id IN ({rows.placeholders(ids)})"
    condition = f"id IN ({shown}) AND approvals_needed > 0 AND NOT observed AND status != 'denied' LIMIT %s"
    if held := rows.select(ApprovalRequest, condition, *ids, MAX_ROWS + 1):
        agent_ids = list({approval.agent_id for approval in held})
        agents = {
            each.pk: each
            for each in rows.select(Agent, f"id IN ({rows.placeholders(agent_ids)})", *agent_ids)
        }
        for approval in held:
            approval.agent = agents[approval.agent_id]
    return held


def _draw(approvals: list[ApprovalRequest]) -> list[Change]:
    now, changes = timezone.now(), []
    pending = [approval for approval in approvals if approval.as_of(now).status == Status.PENDING]
    begun = [approval for approval in pending if approval.approvals_given]
    if begun:
        prefetch_related_objects(begun, Prefetch("decisions", Decision.objects.filter(choice=Choice.APPROVE)))
    for approval in approvals:
        decisions = approval.decisions.all() if approval in begun else ()
        approver_ids = {each.person_id for each in decisions if each.revision == approval.revision}
        html = render_to_string("approvals/inbox/row.html", {"row": approval}) if approval in pending else ""
        changes.append(Change(approval, approver_ids, html))
    return changes
