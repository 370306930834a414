"""What the policy routes take and return."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from approvals.api.serializers.fields import OPTIONAL, StrictCharField, StrictSerializer
from approvals.models import PolicyVersion
from audit.entries import format_time
from policy import Problem
from policy_admin.backtest import Changes
from policy_admin.drafts import NOTE_LENGTH
from risk import Risk


class DraftSerializer(StrictSerializer):
    text = StrictCharField(allow_blank=True, help_text="The policy file.")


class VersionSerializer(DraftSerializer):
    note = StrictCharField(
        allow_blank=True,
        max_length=NOTE_LENGTH,
        pattern=r"[^\x00-\x1f\x7f-\x9f]*",
        hint="Give one line of plain text.",
        help_text="Why, for the list of versions and the log.",
        **OPTIONAL,
    )


class PolicyProblem(TypedDict):
    line: int | None
    message: str


class PolicySummary(TypedDict):
    name: str
    version: int
    note: str
    author: str | None
    created_at: datetime | None
    agents: list[str]


class PolicyList(TypedDict):
    results: list[PolicySummary]


class PolicyObject(PolicySummary):
    text: str


class ActivatedPolicy(PolicyObject):
    changed: bool
    warnings: list[PolicyProblem]


class ChangedCall(TypedDict):
    request: UUID
    agent: str
    tool: str
    summary: str
    risk: Risk
    rule: str | None
    before: str
    after: str


class ChangedCalls(TypedDict):
    count: int
    calls: list[ChangedCall]


class BacktestResult(TypedDict):
    version: int | None
    diff: str
    warnings: list[PolicyProblem]
    replayed: int
    erased: int
    loosened: ChangedCalls
    tightened: ChangedCalls


def present_version(version: PolicyVersion) -> dict[str, object]:
    return {
        "name": version.name,
        "version": version.number,
        "note": version.note,
        "author": version.author.username if version.author else None,
        "created_at": format_time(version.created_at) if version.number else None,
        "agents": version.list_agents(),
    }


def present_problems(problems: Iterable[Problem]) -> list[PolicyProblem]:
    return [{"line": each.line, "message": each.message} for each in problems]


def present_changes(changes: Changes) -> dict[str, object]:
    calls = [
        {
            "request": str(each.request),
            "agent": each.agent,
            "tool": each.tool,
            "summary": each.summary,
            "risk": each.risk.value,
            "rule": each.rule or None,
            "before": str(each.before),
            "after": str(each.after),
        }
        for each in changes.listed
    ]
    return {"count": changes.count, "calls": calls}
