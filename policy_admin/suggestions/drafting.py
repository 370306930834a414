"""From what people approved to the narrowest rules that would have spared them the question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from core import jsontext
from policy.globs import Globs
from policy_admin.backtest.history import Answer
from policy_admin.suggestions.cases import GUARDED
from policy_admin.suggestions.ranking import Evidence, Tally
from policy_admin.suggestions.wildcards import escape, widen_command
from policy_admin.suggestions.writing import write_rules
from risk import Step

MIN_CALLS = 3
MAX_PATTERNS = 20

# A rule cannot say which findings a step must lack, so this one stands before the drafted rules.
GUARD = {
    "comment": "These keep their tier's handling, even if a suggested rule below matches their words.",
    "name": "limits-of-suggested-rules",
    "match": {"risk": "medium", "finding": list(GUARDED)},
    "risk": "medium",
}


class StepGlobs(NamedTuple):
    commands: list[str]
    targets: list[str]

    @property
    def is_write(self) -> bool:
        """A file tool's, whose words say nothing without its targets."""
        return bool(self.targets) and self.commands[0].startswith("write ")


@dataclass(eq=False)
class Pattern:
    """One command, or one wildcard, and the calls that speak for it."""

    evidence: list[Evidence]
    steps: list[StepGlobs]
    refused: bool = False

    @cached_property
    def answers(self) -> Counter[Answer]:
        return sum((each.answers for each in self.evidence), Counter())

    @cached_property
    def _globs(self) -> list[tuple[Globs, Globs]]:
        return [(Globs(() if each.is_write else each.commands), Globs(each.targets)) for each in self.steps]

    def touches(self, step: Step) -> bool:
        """Loosely: whoever asked, with any tool, and under any other spelling of the same files."""
        operations = (action.operation for action in self.evidence[0].actions)
        for (commands, targets), operation in zip(self._globs, operations, strict=True):
            same_files = step.operation is operation and any(map(targets.match, step.targets))
            if same_files or commands.match(step.command):
                return True
        return False


@dataclass(eq=False)
class Proposal:
    """The rules for one row of the ranking, and their backtest."""

    rules: list[dict[str, Any]]
    observed: bool
    allowed: list[str]
    """Its globs, without those of wrapped commands."""
    agents: str
    environments: str
    examples: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each rule by name, calls that it should allow."""
    frees: int = 0
    """The calls that it alone would have let go ahead."""
    helps: int = 0
    """Those that needed another proposal too."""

    @property
    def text(self) -> str:
        return write_rules(self.rules)

    @property
    def json(self) -> str:
        return jsontext.dumps(self.rules)


def find_patterns(tally: Tally) -> list[Pattern]:
    """Wildcards first, and then the exact commands, which stand in for a wildcard that is refused."""
    families = defaultdict(list)
    for evidence in tally.evidence.values():
        if evidence.family and not evidence.setting.observed:
            families[evidence.setting, evidence.family].append(evidence)
    wide = [_widen(family) for family in families.values() if len(family) >= MIN_CALLS]
    exact = [_quote(each) for each in tally.evidence.values() if each.answers.total() >= MIN_CALLS]
    exact.sort(key=lambda pattern: -pattern.answers.total())
    return [each for each in (*wide, *exact) if _is_vouched_for(each)][:MAX_PATTERNS]


def draft_proposals(tally: Tally, patterns: Sequence[Pattern]) -> Iterator[Proposal]:
    covered: set[int] = set()
    chosen = []
    for pattern in patterns:
        if not pattern.refused and id(pattern.evidence[0]) not in covered:
            covered.update(map(id, pattern.evidence))
            chosen.append(pattern)
    for observed in (False, True):
        if own := [each for each in chosen if each.evidence[0].setting.observed is observed]:
            yield _draft(tally, own, observed=observed)


def _is_vouched_for(pattern: Pattern) -> bool:
    """Standing approvals alone are not enough: nobody saw those calls."""
    return pattern.evidence[0].setting.observed or pattern.answers[Answer.APPROVED] > 0


def _quote(evidence: Evidence) -> Pattern:
    steps = [StepGlobs([escape(each.command)], list(map(escape, each.targets))) for each in evidence.actions]
    return Pattern([evidence], steps)


def _widen(family: list[Evidence]) -> Pattern:
    first = family[0]
    if first.family and first.family[0].endswith("/"):
        return Pattern(family, [StepGlobs(["write *"], ["*".join(map(escape, first.family))])])
    by_step = zip(*([action.command for action in each.actions] for each in family), strict=True)
    return Pattern(family, [StepGlobs(widen_command(commands), []) for commands in by_step])


def _draft(tally: Tally, patterns: Sequence[Pattern], *, observed: bool) -> Proposal:
    """Patterns share a rule only if that gives no agent or environment a command that was another's."""
    groups: defaultdict[tuple[Any, ...], list[tuple[Pattern, StepGlobs]]] = defaultdict(list)
    for pattern in patterns:
        agents = tuple(sorted({name for each in pattern.evidence for name in each.agents}))
        first = pattern.evidence[0]
        shared = agents, first.setting.environment, _write_condition(first)
        for step, action in zip(pattern.steps, first.actions, strict=True):
            if not action.is_wrapped:
                groups[*shared, bool(step.targets)].append((pattern, step))
    outer = (pattern.steps[0] for pattern in patterns)
    allowed = (glob for step in outer for glob in (step.targets if step.is_write else step.commands))
    names = sorted({name for agents, *_ in groups for name in agents})
    environments = sorted({environment for _, environment, *_ in groups})
    proposal = Proposal([], observed, list(dict.fromkeys(allowed)), ", ".join(names), ", ".join(environments))
    for (agents, environment, condition, _), members in groups.items():
        listed = {
            "tool": [escape(tally.kind.tool)],
            "agent": list(map(escape, agents)),
            "environment": [escape(environment)],
            "risk": ["medium"],
            "command": sorted({glob for _, step in members for glob in step.commands}),
            "target": sorted({glob for _, step in members for glob in step.targets}),
        }
        match = {key: globs[0] if len(globs) == 1 else globs for key, globs in listed.items() if globs}
        rule = {"match": match, **({"when": condition} if condition else {}), "handling": "allow"}
        own = list(dict.fromkeys(pattern for pattern, _ in members))
        name = _name_rule(own[0].steps[0].commands[0], rule)
        proposal.rules.append({"comment": _describe(own, observed=observed), "name": name, **rule})
        proposal.examples[name] = [
            each.example | {"arguments": each.example["arguments"] | each.constant}
            for each in (pattern.evidence[0] for pattern in own)
        ]
    return proposal


def _write_condition(evidence: Evidence) -> str:
    """It cannot fail, which would make the call high risk. JSON's literals are CEL's too."""
    values = dict(evidence.setting.pinned) | {
        name: jsontext.dumps(each) for name, each in evidence.constant.items()
    }
    free = evidence.setting.free
    parts = [] if free is None else [f"size(arguments) == {len({*values, *free})}"]
    for name in sorted({*values, *(free or ())}):
        key = jsontext.dumps(name)
        parts += [f"{key} in arguments", *([f"arguments[{key}] == {values[name]}"] if name in values else [])]
    return " && ".join(parts)


def _name_rule(command: str, rule: dict[str, Any]) -> str:
    """The digest keeps it apart from the rules of earlier suggestions."""
    words = "-".join(re.findall(r"[a-z0-9]{1,15}", command.lower())[:3]) or "step"
    return f"suggested-{words}-{sha256(jsontext.canonical(rule).encode()).hexdigest()[:6]}"


def _describe(patterns: Sequence[Pattern], *, observed: bool) -> str:
    answers = sum((each.answers for each in patterns), Counter[Answer]())
    if observed:
        return f"Seen {answers.total()} times in observe mode. Nobody approved these calls."
    granted = f", and {answers[Answer.GRANTED]} by a standing approval" if answers[Answer.GRANTED] else ""
    return f"Approvals: {answers[Answer.APPROVED]}{granted}. Never edited or rejected."
