"""A call goes in, a verdict comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from core.counts import as_measured
from policy.cards import Card
from policy.enums import Approver, Handling
from policy.globs import Globs
from policy.grants import find_scope
from policy.looking import add_copy, add_reach
from policy.purchases import Pricing
from policy.rules import Rule
from policy.rulings import RuleEvaluator, Ruling
from policy.settings import Treatment, add_up, raise_role, resolve_tiers
from policy.verdicts import Budget, Verdict
from risk.calls import Call
from risk.enums import Operation, Risk
from risk.environments import is_production
from risk.findings import shorten, summarise, worst
from risk.programs.entries import Entry
from risk.steps import Assessment, Finding, Step
from risk.tools import Shape, assess_call
from risk.undo import UNDOABLE

NO_REASON = "This call needs a reason. Send it again with one that says why it is needed."


@dataclass(frozen=True, kw_only=True, eq=False)
class Policy:
    """Immutable, so one instance may serve every thread. With no arguments it is the built-in policy."""

    tiers: Mapping[Risk, Treatment] = field(default_factory=lambda: resolve_tiers({}))
    rules: tuple[Rule, ...] = ()
    shapes: tuple[tuple[Globs, Shape], ...] = ()
    programs: Mapping[str, Entry] = field(default_factory=dict)
    tariffs: tuple[tuple[Globs, Pricing], ...] = ()
    cards: tuple[tuple[Globs, Card], ...] = ()
    sensitive: tuple[tuple[Globs, tuple[str, ...]], ...] = ()
    budgets: tuple[tuple[Globs, Budget], ...] = ()
    production: Globs | None = None
    currency: str = "USD"
    repeat_cooldown_seconds: int = 600
    retention_seconds: int | None = None
    variables: frozenset[str] = frozenset()
    """The names that the policy's expressions read, so that a caller need not look up the others."""

    def judge(self, call: Call) -> Verdict:
        """Never raises."""
        try:
            return self._judge(replace(_trim_names(call), facts=as_measured(call.facts)))
        except Exception as error:
            message = f"The policy could not be applied to this call ({type(error).__name__})."
            finding = Finding("policy-failed", Risk.HIGH, message)
            steps = (Step(Operation.EXECUTE, Risk.HIGH, (finding,)),)
            requirements = self.tiers[Risk.HIGH].requirements
            verdict = Verdict(Risk.HIGH, Handling.DENY, requirements, (finding,), None, message, steps, steps)
            return replace(verdict, handlings=(Handling.DENY,))

    def hold(
        self, verdict: Verdict, finding: Finding | None = None, *, role: Approver | None = None
    ) -> Verdict:
        """Make the call need a person, in at least this role, whatever the rules said. A denial stays."""
        if verdict.handling is Handling.DENY:
            return verdict
        if verdict.handling is not Handling.REVIEW:
            verdict = replace(verdict, handling=Handling.REVIEW, rule=None, held=verdict.steps)
        if role:
            verdict = replace(verdict, requirements=raise_role(verdict.requirements, role), asks=False)
        if finding:
            risk = worst([verdict.risk, finding.risk])
            verdict = replace(verdict, risk=risk, findings=_add_finding(verdict.findings, finding))
        return verdict

    def card_for(self, tool: str) -> Card:
        return next((card for tools, card in self.cards if tools.match(tool.strip())), Card())

    def sensitive_for(self, tool: str) -> list[str]:
        """From every entry that matches, so that a narrower one cannot expose what a wider one hides."""
        return [path for tools, paths in self.sensitive if tools.match(tool.strip()) for path in paths]

    def budgets_for(self, agent: str) -> tuple[Budget, ...]:
        return tuple(budget for agents, budget in self.budgets if agents.match(agent))

    @cached_property
    def _uses_copies(self) -> bool:
        return any(rule.match.finding and UNDOABLE in rule.match.finding.patterns for rule in self.rules)

    def _judge(self, call: Call) -> Verdict:
        shape = next((shape for tools, shape in self.shapes if tools.match(call.tool)), None)
        assessment = assess_call(call, shape, self.programs)

        def judge_steps(steps: Sequence[Step]) -> Verdict:
            return self._apply_rules(call, replace(assessment, steps=tuple(steps)), shape)

        verdict = self._apply_rules(call, assessment, shape)
        if self._uses_copies:
            verdict = add_copy(verdict, assessment, call, judge_steps)
        return add_reach(verdict, assessment.steps, call)

    def _apply_rules(self, call: Call, assessment: Assessment, shape: Shape | None) -> Verdict:
        tariff = next((tariff for tools, tariff in self.tariffs if tools.match(call.tool)), None)
        steps = assessment.steps
        names_production = is_production if self.production is None else self.production.match
        if in_production := names_production(call.environment):
            steps = tuple(_raise_in_production(step, call.environment) for step in steps)

        evaluator = RuleEvaluator(self.rules, self.tiers, call, in_production=in_production)
        by_step = [list(evaluator.rule_on(step)) for step in steps]
        purchase, failures = tariff.price(evaluator.scope) if tariff else (None, [])
        floors = self._find_floors(call, by_step, [*evaluator.failures, *failures])
        verdict = replace(
            _combine(by_step, floors), source=assessment.source, purchase=purchase, wanted=assessment.wanted
        )
        rulings = [*(ruling for rulings in by_step for ruling in rulings), *floors]
        if not call.reason.strip() and any(ruling.treatment.require_reason for ruling in rulings):
            return _demand_reason(verdict, rulings)
        if _is_ordinary(verdict):
            return replace(verdict, scope=find_scope(call, verdict.held, shape, is_plain=assessment.is_plain))
        return verdict

    def _find_floors(self, call: Call, by_step: list[list[Ruling]], failures: list[Finding]) -> list[Ruling]:
        """Rulings on the call as a whole, which no rule can soften."""
        floors = []
        if failures:
            tier = self.tiers[Risk.HIGH]
            tier = (
                tier
                if tier.handling is Handling.DENY
                else replace(tier, handling=Handling.REVIEW, asks=False)
            )
            floors.append(Ruling(Step(Operation.EXECUTE, Risk.HIGH, tuple(failures)), tier))
        risk = worst(ruling.step.risk for rulings in (*by_step, floors) for ruling in rulings)
        if (declared := call.declared_risk) and declared.rank > risk.rank:
            finding = Finding("declared-risk", declared, f"The agent itself rates this call {declared}.")
            floors.append(Ruling(Step(Operation.EXECUTE, declared, (finding,)), self.tiers[declared]))
        return floors


@cache
def builtin_policy() -> Policy:
    return Policy()


def is_no_stricter(other: Verdict, given: Verdict) -> bool:
    """Whether what lets a call go ahead under `given` would be enough under `other` too."""
    if other.purchase and not (
        given.purchase
        and other.purchase.item == given.purchase.item
        and other.purchase.cost <= given.purchase.cost
    ):
        return False
    if other.handling is not given.handling:
        return other.handling.rank < given.handling.rank
    if given.handling is not Handling.REVIEW:
        return True
    if given.asks and not other.asks:
        return False
    if given.scope and not (other.scope and set(other.scope.steps) <= set(given.scope.steps)):
        return False  # A standing approval may have given it.
    needs = given.requirements
    return other.risk.rank <= given.risk.rank and add_up([needs, other.requirements]) == add_up([needs])


def _trim_names(call: Call) -> Call:
    """A reviewer cannot see a space after a name, and whatever runs the tool may well ignore it."""
    tool, environment = call.tool.strip(), call.environment.strip()
    if (tool, environment) == (call.tool, call.environment):
        return call
    return replace(call, tool=tool, environment=environment)


def _raise_in_production(step: Step, environment: str) -> Step:
    if origin := step.origin:
        runners = tuple(_raise_in_production(runner, environment) for runner in origin.runners)
        step = replace(step, origin=replace(origin, runners=runners))
    if step.risk is not Risk.MEDIUM:
        return step
    finding = Finding("production", Risk.HIGH, f"This is production ({shorten(environment)}).")
    return replace(step, risk=Risk.HIGH, findings=(*step.findings, finding))


def _is_ordinary(verdict: Verdict) -> bool:
    """Whether one reviewer's word is all that it needs, so that a standing approval could give it."""
    needs = verdict.requirements
    special = (
        verdict.purchase or needs.confirm or needs.browser_only or needs.approvals > 1 or needs.approvers
    )
    return verdict.handling is Handling.REVIEW and verdict.risk is Risk.MEDIUM and not special


def _weigh(ruling: Ruling) -> tuple[int, bool, int, bool]:
    return ruling.treatment.handling.rank, not ruling.asks, ruling.step.risk.rank, ruling.rule is not None


def _is_held(ruling: Ruling) -> bool:
    return ruling.treatment.handling in (Handling.REVIEW, Handling.DENY)


def _combine(by_step: Sequence[Sequence[Ruling]], floors: Sequence[Ruling]) -> Verdict:
    rulings = [*(ruling for rulings in by_step for ruling in rulings), *floors]
    decider = max(rulings, key=_weigh)
    handling, risk = decider.treatment.handling, worst(ruling.step.risk for ruling in rulings)
    deciding = [ruling for ruling in rulings if ruling.treatment.handling is handling]
    treatments = list(dict.fromkeys(ruling.treatment for ruling in deciding))
    chat = all(ruling.treatment.requirements.chat for ruling in rulings if _is_held(ruling))
    if handling in (Handling.ALLOW, Handling.NOTIFY):
        # What a review would need, should the call be held after all. Harmless steps have no say in it.
        weighty = [ruling for ruling in rulings if ruling.rule or ruling.step.risk is not Risk.LOW]
        deciding = weighty or rulings
    elif not decider.asks:
        # Whoever reviews the stricter steps answers for those that would only have been asked about.
        deciding = [each for each in deciding if not each.asks or each.treatment.requirements.teams]

    findings = [finding for ruling in rulings for finding in ruling.step.findings]
    if handling is Handling.DENY and decider.rule is None and risk is not Risk.FORBIDDEN:
        tier = decider.step.risk
        findings.append(Finding("tier", tier, f"The policy denies every call whose risk is {tier}."))
    strictest = [max(rulings, key=_weigh) for rulings in by_step]
    held = [ruling.step for ruling in strictest if _is_held(ruling)]
    if any(map(_is_held, floors)):
        floor = worst(ruling.step.risk for ruling in floors)
        held = [replace(each.step, risk=worst([each.step.risk, floor])) for each in strictest]
    needs = add_up(list(dict.fromkeys(ruling.treatment.requirements for ruling in deciding)))
    return Verdict(
        risk=risk,
        handling=handling,
        requirements=needs if chat or not needs.chat else replace(needs, chat=False),
        findings=summarise(findings),
        rule=decider.rule.name if decider.rule else None,
        message=" ".join(dict.fromkeys(each.message for each in treatments if each.message)),
        steps=tuple(ruling.step for ruling in strictest),
        held=tuple(held),
        handlings=tuple(ruling.treatment.handling for ruling in strictest),
        asks=decider.asks and risk.rank < Risk.HIGH.rank,
    )


def _demand_reason(verdict: Verdict, rulings: Sequence[Ruling]) -> Verdict:
    if verdict.handling is Handling.DENY:
        return verdict
    rule = next((each.rule.name for each in rulings if each.rule and each.rule.settings.require_reason), None)
    findings = _add_finding(verdict.findings, Finding("reason-required", verdict.risk, NO_REASON))
    return replace(
        verdict,
        handling=Handling.DENY,
        findings=findings,
        rule=rule,
        message=NO_REASON,
        held=verdict.steps,
        asks=False,
    )


def _add_finding(findings: Sequence[Finding], finding: Finding) -> tuple[Finding, ...]:
    return tuple(sorted(dict.fromkeys([finding, *findings]), key=lambda each: -each.risk.rank))
