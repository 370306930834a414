"""What comes out of a policy."""

from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from policy.enums import Approver, Choice, Handling
from policy.grants import GrantScope
from risk.enums import Risk
from risk.looks import Look
from risk.steps import Finding, Source, Step


@dataclass(frozen=True, slots=True)
class Approvers:
    """`count` different people of one kind."""

    role: Approver = Approver.REVIEWER
    teams: tuple[str, ...] = ()
    count: int = 1
    escalate_to: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Requirements:
    """What a call needs before it may run, and how long it has."""

    role: Approver = Approver.REVIEWER
    teams: tuple[str, ...] = ()
    """An approver belongs to all of them."""
    approvals: int = 1
    """By people who have `role` and `teams`. Zero if `approvers` alone says who approves."""
    approvers: tuple[tuple[Approvers, ...], ...] = ()
    """Needed as well. One person fills one seat of each list."""
    independent: bool = False
    confirm: bool = False
    browser_only: bool = False
    chat: bool = False
    """It may be approved in a chat message that shows all of it."""
    decisions: tuple[Choice, ...] = tuple(Choice)
    escalate_to: tuple[str, ...] = ()
    """Once the request is escalated, a supervisor who belongs to all of them may approve too."""
    timeout_seconds: int = 900
    escalate_after_seconds: int | None = None
    redeem_within_seconds: int | None = None
    """None leaves it to the gate, which allows a paused caller longer than a waiting one."""

    @property
    def groups(self) -> tuple[tuple[Approvers, ...], ...]:
        """Everybody who must approve, as lists of seats."""
        if not self.approvals:
            return self.approvers
        plain = Approvers(self.role, self.teams, self.approvals, self.escalate_to)
        if self.role is Approver.OWNER and self.approvals > 1:
            others = replace(plain, role=Approver.REVIEWER, count=self.approvals - 1)
            return (replace(plain, count=1), others), *self.approvers
        return (plain,), *self.approvers

    @property
    def needs_owner(self) -> bool:
        return any(seat.role is Approver.OWNER for group in self.groups for seat in group)


@dataclass(frozen=True, slots=True)
class Purchase:
    item: str
    cost: Decimal
    window_seconds: int


class Period(StrEnum):
    RUN = "run"
    DAY = "day"
    MONTH = "month"


@dataclass(frozen=True, slots=True)
class Budget:
    limit: Decimal
    per: Period


class StepVerdict(NamedTuple):
    """What became of one step, for people to read."""

    command: str
    risk: Risk
    handling: Handling
    rule: str | None
    """None if its tier decided."""
    origin: str = ""
    """The script that it is written in, as `path:line`."""


@dataclass(frozen=True, slots=True)
class Verdict:
    risk: Risk
    handling: Handling
    requirements: Requirements
    findings: tuple[Finding, ...] = ()
    rule: str | None = None
    """The rule that decided the handling, if one did."""
    message: str = ""
    """The rules' words for the reviewer, or for the model if the call is denied."""
    steps: tuple[Step, ...] = ()
    """Each at the risk that the rules left it with."""
    held: tuple[Step, ...] = ()
    """The steps that may not go ahead unasked."""
    source: Source | None = None
    purchase: Purchase | None = None
    scope: GrantScope | None = None
    """What a standing approval would have to cover. None if none can."""
    handlings: tuple[Handling, ...] = ()
    """Of each of `steps` by itself. The call as a whole may be handled more strictly than any."""
    wanted: tuple[Look, ...] = ()
    """What the client could measure, and has not, that would tell more."""
    asks: bool = False
    """The host's own prompt may take the place of its review."""

    @property
    def written_handling(self) -> Handling:
        """In the words of a policy file."""
        return Handling.ASK if self.asks else self.handling

    def explain(self) -> list[StepVerdict]:
        """One for each of `steps`. A step with no words of its own is named for its findings."""
        return [
            StepVerdict(
                step.command or _name_findings(step), step.risk, handling, step.rule, str(step.origin or "")
            )
            for step, handling in zip(self.steps, self.handlings, strict=True)
        ]


def _name_findings(step: Step) -> str:
    return f"({', '.join(dict.fromkeys(finding.code for finding in step.findings)) or 'nothing'})"
