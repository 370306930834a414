"""Applying the rules to each step of one call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from policy.enums import Approver, Choice, Handling
from policy.expressions import ExpressionError, Scope
from policy.rules import Rule
from policy.settings import Treatment
from policy.wrappers import find_inner_patterns
from risk.calls import Call
from risk.enums import Risk
from risk.routine import as_routine
from risk.steps import Finding, Step, Wrapper
from risk.wording import public_finding
from risk.workspace import find_workspace


@dataclass(frozen=True, slots=True)
class Ruling:
    step: Step
    """At the risk that it ends up with."""
    treatment: Treatment
    rule: Rule | None = None

    @property
    def asks(self) -> bool:
        """Whether a Yes at the host's prompt would do. It cannot meet a requirement that the tier passes on."""
        needs = self.treatment.requirements
        is_guarded = needs.confirm or needs.independent or needs.browser_only or needs.approvers
        is_simple = (
            needs.approvals == 1
            and needs.role is not Approver.SUPERVISOR
            and Choice.APPROVE in needs.decisions
        )
        return self.treatment.asks and self.step.risk.rank < Risk.HIGH.rank and is_simple and not is_guarded


class RuleEvaluator:
    """Evaluates each rule's condition at most once for the call, and only if the rule could decide a step."""

    def __init__(
        self, rules: Sequence[Rule], tiers: Mapping[Risk, Treatment], call: Call, *, in_production: bool
    ) -> None:
        self.scope = Scope(call)
        self.failures: list[Finding] = []
        concerned = [rule for rule in rules if rule.concerns(call, in_production=in_production)]
        self._rules = sorted(concerned, key=lambda rule: not rule.denies)
        self._tiers = tiers
        self._workspace = find_workspace(call.facts)
        self._conditions: dict[Rule, bool | None] = {}
        self._treatments: dict[tuple[Rule, Risk], Treatment] = {}
        self._runners: dict[Step, Ruling | None] = {}
        self._inner_patterns: dict[tuple[Rule, tuple[Wrapper, ...]], list[str]] = {}

    def rule_on(self, step: Step) -> Iterator[Ruling]:
        """One ruling, and before it one for each rule that would match but whose condition failed."""
        allowed = self._find_allowed_runner(step)
        routine = allowed and as_routine(step, self._workspace)
        step, allowed = (routine, allowed) if routine else (step, None)
        for rule in self._rules:
            if allowed and allowed.rule is rule:
                break
            holds = self._matches(rule, step) and self._check(rule)
            if holds is not False:
                yield self._apply(rule, step)
            if holds and not self._asks_for_part(rule, step):
                return
        if allowed:
            yield replace(allowed, step=replace(step, rule=allowed.step.rule))
        else:
            yield Ruling(step, self._tiers[step.risk])

    def _find_allowed_runner(self, step: Step) -> Ruling | None:
        """What allows `make test` also allows the routine steps in its recipe."""
        for runner in step.origin.runners if step.origin and step.risk is not Risk.LOW else ():
            if runner not in self._runners:
                *failed, ruling = self.rule_on(runner)
                goes_ahead = ruling.treatment.handling in (Handling.ALLOW, Handling.NOTIFY)
                self._runners[runner] = ruling if goes_ahead and not failed else None
            if self._runners[runner]:
                return self._runners[runner]
        return None

    def _matches(self, rule: Rule, step: Step) -> bool:
        if rule.matches(step, self._workspace):
            return True
        if not (step.wrappers and rule.match.command):
            return False
        key = rule, step.wrappers
        if key not in self._inner_patterns:
            self._inner_patterns[key] = find_inner_patterns(rule.match.command.patterns, step.wrappers)
        patterns = self._inner_patterns[key]
        return bool(patterns) and rule.matches_wrapped(step, patterns, self._workspace)

    def _asks_for_part(self, rule: Rule, step: Step) -> bool:
        """`ask` is stricter than `allow` and looser than `review`, so it ends the search only if read strictly too."""
        if rule.settings.handling is not Handling.ASK:
            return False
        return not self._matches(
            replace(rule, settings=replace(rule.settings, handling=Handling.ALLOW)), step
        )

    def _apply(self, rule: Rule, step: Step) -> Ruling:
        risk = rule.rate(step)
        if risk is Risk.FORBIDDEN and not rule.denies:
            return Ruling(step, self._tiers[risk])
        if (rule, risk) not in self._treatments:
            self._treatments[rule, risk] = self._tiers[risk].amend(rule.settings)
        findings = step.findings
        if risk.rank > step.risk.rank:
            findings += (public_finding("rule", risk, f"The rule {rule.name} rates this call {risk}."),)
        elif self._treatments[rule, risk].handling is Handling.DENY:
            findings += (public_finding("rule", risk, f"The rule {rule.name} denies this call."),)
        step = replace(step, risk=risk, findings=findings, rule=rule.name)
        return Ruling(step, self._treatments[rule, risk], rule)

    def _check(self, rule: Rule) -> bool | None:
        """None if the condition fails."""
        if rule.when is None:
            return True
        if rule not in self._conditions:
            try:
                holds = rule.when.evaluate(self.scope)
                if not isinstance(holds, bool):
                    raise ExpressionError("it gave neither true nor false")
            except ExpressionError as error:
                holds = None
                message = f"The condition of the rule {rule.name} could not be checked: {error}."
                self.failures.append(Finding("expression-failed", Risk.HIGH, message))
            self._conditions[rule] = holds
        return self._conditions[rule]
