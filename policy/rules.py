"""A rule, and whether it matches a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from policy.enums import Handling
from policy.expressions import Expression
from policy.globs import WILDCARD, Globs, TargetGlobs
from policy.settings import Settings
from risk.calls import Call
from risk.enums import Risk
from risk.findings import worst
from risk.steps import Step


@dataclass(frozen=True, slots=True)
class Match:
    tool: Globs | None = None
    agent: Globs | None = None
    environment: Globs | None = None
    production: bool | None = None
    operation: Globs | None = None
    risk: Globs | None = None
    finding: Globs | None = None
    command: Globs | None = None
    target: TargetGlobs | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    name: str
    match: Match = Match()
    when: Expression | None = None
    risk: Risk | None = None
    settings: Settings = field(default_factory=Settings)

    @property
    def denies(self) -> bool:
        return self.settings.handling is Handling.DENY or self.risk is Risk.FORBIDDEN

    def concerns(self, call: Call, *, in_production: bool) -> bool:
        if self.match.production not in (None, in_production):
            return False
        pairs = (
            (self.match.tool, call.tool),
            (self.match.agent, call.agent),
            (self.match.environment, call.environment),
        )
        return all(globs is None or globs.match(text) for globs, text in pairs)

    def matches(self, step: Step, workspace: str | None) -> bool:
        match = self.match
        if (match.operation and not match.operation.match(step.operation)) or (
            match.risk and not match.risk.match(step.risk)
        ):
            return False
        if match.finding and not any(match.finding.match(finding.code) for finding in step.findings):
            return False
        if self._loosens(step):
            return self._covers(step, workspace)
        if match.command and not match.command.match(step.command):
            return False
        return not match.target or any(match.target.touch(target, workspace) for target in step.targets)

    def matches_wrapped(self, step: Step, patterns: Sequence[str], workspace: str | None) -> bool:
        """`patterns` are what this rule's `command` shows of the commands inside the step's wrappers."""
        risk = worst(finding.risk for finding in step.findings if finding.code != "production")
        if risk is Risk.HIGH and not self.match.risk:
            patterns = [pattern for pattern in patterns if not WILDCARD.search(pattern)]
        command = Globs(patterns)
        if risk is Risk.FORBIDDEN or not command.match(step.command, exact=True):
            return False
        return replace(self, match=replace(self.match, command=command)).matches(step, workspace)

    def rate(self, step: Step) -> Risk:
        """The tier that the step ends up in under this rule."""
        if step.risk is Risk.FORBIDDEN:
            named = all(self._names(each.code) for each in step.findings if each.risk is Risk.FORBIDDEN)
            if not (named and self.match.finding):
                return Risk.FORBIDDEN
            # Nobody can approve what is forbidden, so a rule that offers a way ahead makes it high.
            return self.risk or (
                Risk.FORBIDDEN if self.settings.handling in (None, Handling.DENY) else Risk.HIGH
            )
        if self.risk and (self.risk.rank > step.risk.rank or self.match.risk or self.match.finding):
            return self.risk
        return step.risk

    def _loosens(self, step: Step) -> bool:
        allows = (
            self.settings.handling in (Handling.ALLOW, Handling.NOTIFY) and not self.settings.needs_review
        )
        return not self.denies and (allows or self.rate(step).rank < step.risk.rank)

    def _covers(self, step: Step, workspace: str | None) -> bool:
        command, target = self.match.command, self.match.target
        # The words and targets of a step that was not understood say nothing about what it does.
        doubtful = any(finding.code == "unparseable" for finding in step.findings)
        if (command or target) and doubtful and not self._names("unparseable"):
            return False
        if command and not command.match(step.command, exact=True):
            return False
        return not target or (
            bool(step.targets) and all(target.cover(each, workspace) for each in step.targets)
        )

    def _names(self, code: str) -> bool:
        # What was too large to rate could hold any forbidden step, so no rule can make an exception for it.
        return code != "too-large" and self.match.finding is not None and code in self.match.finding.patterns
