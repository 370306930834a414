"""Counts what interrupts people, and keeps what a rule could be drafted from."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from core import jsontext
from policy_admin.backtest.history import Answer
from policy_admin.suggestions.cases import Action, Case, Kind, Obstacle, is_writable
from policy_admin.suggestions.wildcards import find_family

SAMPLES = 3
REFUSALS = (Answer.EDITED, Answer.REJECTED)


class Setting(NamedTuple):
    """What must be the same for two calls to count towards one rule."""

    environment: str
    pinned: tuple[tuple[str, str], ...]
    """Arguments, with their values as JSON."""
    free: tuple[str, ...] | None
    """The other arguments of a plain tool. None for a tool whose arguments Sayso reads."""
    observed: bool
    """Observed calls never add to the count of approved ones."""


@dataclass(slots=True)
class Evidence:
    """The calls that did the very same thing."""

    setting: Setting
    actions: tuple[Action, ...]
    family: tuple[str, ...] | None
    example: dict[str, Any]
    constant: dict[str, Any]
    """The free arguments that never varied."""
    answers: Counter[Answer] = field(default_factory=Counter)
    agents: set[str] = field(default_factory=set)
    latest: UUID | None = None


class Sample(NamedTuple):
    request: UUID
    summary: str
    answer: Answer


@dataclass(slots=True, eq=False)
class Tally:
    kind: Kind
    answers: Counter[Answer] = field(default_factory=Counter)
    obstacles: Counter[Obstacle] = field(default_factory=Counter)
    samples: dict[tuple[str, Answer], Sample] = field(default_factory=dict)
    evidence: dict[tuple[Setting, tuple[Action, ...]], Evidence] = field(default_factory=dict)
    _counted: UUID | None = None

    @property
    def calls(self) -> int:
        return self.answers.total()

    @property
    def interruptions(self) -> int:
        """Observed calls would have asked. Those that a standing approval covered would not."""
        return self.calls - self.answers[Answer.GRANTED]

    def add(self, case: Case, *, is_evidence: bool) -> None:
        """Give it each call's cases together. A call counts once, however often it repeats a step."""
        revision, approval = case.revision, case.revision.approval
        if self._counted != approval.pk:
            self._counted = approval.pk
            self.answers[revision.answer] += 1
            if sum(answer is revision.answer for _, answer in self.samples) < SAMPLES:
                sample = Sample(approval.pk, approval.summary, revision.answer)
                self.samples.setdefault((approval.summary, revision.answer), sample)
        if obstacle := case.reason_cannot_suggest():
            self.obstacles[obstacle] += 1
        elif revision.answer in REFUSALS:
            self.obstacles[Obstacle.UNWANTED] += 1
        elif revision.answer is Answer.OBSERVED and not case.is_mild:
            self.obstacles[Obstacle.UNAPPROVED] += 1
        elif is_evidence and revision.answer not in (Answer.NONE, Answer.TERMINAL):
            self._keep(case)

    def _keep(self, case: Case) -> None:
        pinned = tuple((name, jsontext.dumps(value)) for name, value in case.pinned.items())
        is_plain = case.verdict.scope and case.verdict.scope.is_plain
        observed = case.revision.answer is Answer.OBSERVED
        setting = Setting(case.environment, pinned, tuple(sorted(case.free)) if is_plain else None, observed)
        free = {name: value for name, value in case.free.items() if is_writable(jsontext.dumps(value))}
        if (evidence := self.evidence.get((setting, case.actions))) is None:
            evidence = Evidence(setting, case.actions, find_family(case), case.build_example(), free)
            self.evidence[setting, case.actions] = evidence
        evidence.constant = {
            name: value for name, value in evidence.constant.items() if free.get(name) == value
        }
        evidence.agents.add(case.revision.approval.agent.name)
        if evidence.latest != self._counted:
            evidence.latest = self._counted
            evidence.answers[case.revision.answer] += 1
