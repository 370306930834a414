"""What the API returns. The typed dictionaries are also its OpenAPI description."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from django.db.models import prefetch_related_objects

from accounts.models import Agent, User
from approvals.exchanges import list_exchanges
from approvals.explanations import explain
from approvals.hidden_values import Values, read_instruction, show_to
from approvals.judging import describe_finding
from approvals.models import ApprovalRequest, Cause, Instruction, StandingApproval, Status, Stop
from audit.entries import format_time
from core.db import rows
from policy import Approver, Choice, Handling, Verdict
from risk import Risk


class Finding(TypedDict):
    code: str
    risk: Risk
    message: str


class InstructionObject(TypedDict):
    id: UUID
    text: str
    author: str
    created_at: datetime


class Approvals(TypedDict):
    have: int
    need: int


class ReportedOutcome(TypedDict):
    status: Literal["succeeded", "failed"]
    summary: NotRequired[str]
    cost: NotRequired[str]


class AttachmentLink(TypedDict):
    name: str
    media_type: NotRequired[str]
    url: str


class SeatObject(TypedDict):
    role: Approver
    teams: list[str]
    count: int
    open: int


class Needs(TypedDict):
    rule: str | None
    message: str
    role: Approver
    teams: list[str]
    seats: list[SeatObject]
    independent: bool
    confirm: bool
    browser_only: bool
    chat: bool
    decisions: list[Choice]


class WouldBe(TypedDict):
    risk: Risk
    handling: Handling
    rule: str | None


class ExchangeObject(TypedDict):
    request: UUID
    asked_by: str
    question: str
    reply: str


class RequestObject(TypedDict):
    id: UUID
    url: str
    agent: str
    run: str | None
    environment: str
    tool: str
    title: str | None
    arguments: dict[str, Any]
    revision: int
    edited: bool
    risk: Risk
    findings: list[Finding]
    status: Status
    cause: Cause | None
    would_be: WouldBe | None
    outcome: ReportedOutcome | None
    proceed: bool
    approvals: Approvals
    escalated: bool
    message: str
    comment: str
    instructions: list[InstructionObject]
    created_at: datetime
    expires_at: datetime
    reason: str
    impact: str
    context: dict[str, Any]
    facts: dict[str, Any]
    attachments: list[AttachmentLink]
    on_behalf_of: str
    repeats: int
    repeat_of: UUID | None
    exchanges: list[ExchangeObject]
    requirements: Needs


class LookObject(TypedDict):
    proceed: Literal[False]
    look: dict[str, list[str]]


class RevealedValues(TypedDict):
    values: dict[str, Any]


class RequestPage(TypedDict):
    results: list[RequestObject]
    next: str | None


class RunState(TypedDict):
    state: Literal["active", "stopped"]
    instructions: list[InstructionObject]
    observed_until: NotRequired[datetime]


class StopState(TypedDict):
    state: Literal["active", "stopped"]
    cancelled: int


class BatchOutcome(TypedDict):
    id: UUID
    status: Status | None
    code: str | None


class BatchOutcomes(TypedDict):
    results: list[BatchOutcome]


class StandingObject(TypedDict):
    id: int
    request: UUID
    granted_by: str
    agent: str
    environment: str
    tool: str
    signatures: list[str]
    covers: str
    run: str | None
    uses: int
    max_uses: int
    expires_at: datetime


class StandingPage(TypedDict):
    results: list[StandingObject]
    next: str | None


class CheckResult(TypedDict):
    risk: Risk
    findings: list[Finding]
    handling: Handling
    rule: str | None


def present_request(
    approval: ApprovalRequest,
    viewer: User | Agent | None,
    *,
    proceed: bool = False,
    known: Values | None = None,
) -> dict[str, Any]:
    return present_requests([approval], viewer, known)[0] | {"proceed": proceed}


def present_requests(
    approvals: Sequence[ApprovalRequest], viewer: User | Agent | None, known: Values | None = None
) -> list[dict[str, Any]]:
    instructions = _open_instructions({(each.agent_id, each.run) for each in approvals if each.run}, viewer)
    return [
        _present(show_to(viewer, each, known), instructions[each.agent_id, each.run]) for each in approvals
    ]


def present_run(agent: Agent, run: str) -> dict[str, Any]:
    presented = {
        "state": state_of(agent, run),
        "instructions": _open_instructions({(agent.pk, run)}, agent)[agent.pk, run],
    }
    if agent.observed_until and agent.is_observed():
        presented["observed_until"] = format_time(agent.observed_until)
    return presented


def state_of(agent: Agent | None, run: str) -> str:
    stops = Stop.covering(agent, run) if agent else Stop.objects.filter(agent=None)
    return "stopped" if stops else "active"


def present_instruction(instruction: Instruction, viewer: User | Agent | None = None) -> dict[str, Any]:
    return {
        "id": str(instruction.pk),
        "text": read_instruction(instruction) if isinstance(viewer, Agent) else instruction.text,
        "author": instruction.author.username,
        "created_at": format_time(instruction.created_at),
    }


def present_standing(standing: StandingApproval) -> dict[str, Any]:
    return {
        "id": standing.pk,
        "request": str(standing.request_id),
        "granted_by": standing.granted_by.username,
        "agent": standing.agent.name,
        "environment": standing.environment,
        "tool": standing.tool,
        "signatures": standing.signatures,
        "covers": standing.covers,
        "run": standing.run or None,
        "uses": standing.uses,
        "max_uses": standing.max_uses,
        "expires_at": format_time(standing.ends_at),
    }


def present_verdict(verdict: Verdict) -> dict[str, Any]:
    findings = [describe_finding(finding) for finding in verdict.findings]
    return {
        "risk": verdict.risk,
        "findings": findings,
        "handling": verdict.written_handling,
        "rule": verdict.rule,
    }


def _open_instructions(
    runs: set[tuple[int, str]], viewer: User | Agent | None
) -> dict[tuple[int, str], list[dict[str, Any]]]:
    found = defaultdict(list)
    if runs:
        names = list({name for _, name in runs})
        agents = list({agent for agent, _ in runs})
        in_runs = f"agent_id IN ({rows.placeholders(agents)}) AND run IN ({rows.placeholders(names)})"
        condition = f"{in_runs} AND acknowledged_at IS NULL ORDER BY created_at"
        waiting = rows.select(Instruction, condition, *agents, *names)
        prefetch_related_objects(waiting, "author")
        for instruction in waiting:
            found[instruction.agent_id, instruction.run].append(present_instruction(instruction, viewer))
    return found


def _present_seats(approval: ApprovalRequest) -> list[dict[str, Any]]:
    return [
        {
            "role": seat.role.value,
            "teams": [] if seat.person else list(seat.teams),
            "count": seat.count,
            "open": approval.count_open(index),
        }
        for index, seat in enumerate(approval.requirements.seats)
    ]


def _present(approval: ApprovalRequest, instructions: list[dict[str, Any]]) -> dict[str, Any]:
    verdict = {"risk": approval.risk, "handling": approval.handling, "rule": approval.rule or None}
    return {
        "id": str(approval.pk),
        "url": approval.url,
        "agent": approval.agent.name,
        "run": approval.run or None,
        "environment": approval.environment,
        "tool": approval.tool,
        "title": approval.card.text or None,
        "arguments": approval.arguments,
        "revision": approval.revision,
        "edited": approval.is_edited,
        "risk": approval.risk,
        "findings": approval.findings,
        "status": approval.status,
        "cause": approval.cause or None,
        "would_be": verdict if approval.observed else None,
        "outcome": approval.outcome,
        "proceed": False,
        "approvals": {"have": approval.approvals_given, "need": approval.approvals_needed},
        "escalated": approval.escalated_at is not None,
        "message": explain(approval),
        "comment": approval.comment,
        "instructions": instructions,
        "created_at": format_time(approval.created_at),
        "expires_at": format_time(approval.expires_at),
        "reason": approval.reason,
        "impact": approval.impact,
        "context": approval.context,
        "facts": approval.facts,
        "attachments": approval.attachments,
        "on_behalf_of": approval.on_behalf_of,
        "repeats": approval.repeats,
        "repeat_of": str(approval.repeat_of_id) if approval.repeat_of_id else None,
        "exchanges": [
            {
                "request": str(each.earlier.pk),
                "asked_by": each.asked_by.username,
                "question": each.question,
                "reply": each.reply,
            }
            for each in list_exchanges(approval)
        ],
        "requirements": {
            "rule": approval.rule or None,
            "message": approval.assessment.message,
            "role": approval.requirements.role.value,
            "teams": approval.requirements.teams,
            "seats": _present_seats(approval),
            "independent": approval.requirements.independent,
            "confirm": approval.requirements.confirm,
            "browser_only": approval.requirements.browser_only,
            "chat": approval.requirements.chat,
            "decisions": [choice.value for choice in approval.requirements.offered],
        },
    }
