"""From a valid document to a policy whose examples hold."""

import re
from collections.abc import Iterator

from policy.calls import Call, Requester
from policy.engine import Policy
from policy.globs import Globs, TargetGlobs
from policy.loading.problems import PolicyError, Problem
from policy.loading.reading import Reading
from policy.loading.schema import Document, ExampleSection, MatchSection, RuleSection, TierSection
from policy.purchases import Tariff
from policy.rules import Match, Rule
from policy.settings import Settings, resolve_tiers
from policy.terms import Risk
from policy.tools import Shape
from policy.verdicts import Budget

REQUIREMENTS = {
    **{key: key for key in ("role", "approvals", "independent", "confirm", "browser_only", "decisions")},
    **{key: f"{key}_seconds" for key in ("timeout", "escalate_after", "redeem_within")},
    "team": "teams",
    "escalate_to": "escalate_to",
}
WILDCARD = re.compile(r"[*?\[]")


def build_policy(document: Document, reading: Reading) -> Policy:
    # A tool's own entry comes before any glob that also matches it.
    entries = sorted(document.tools.items(), key=lambda entry: bool(WILDCARD.search(entry[0])))
    tools = [(Globs([name.strip()]), tool) for name, tool in entries]
    purchases = [(globs, tool.purchase) for globs, tool in tools if tool.purchase]
    expressions = [rule.when for rule in document.rules if rule.when]
    expressions += [expression for _, each in purchases for expression in (each.item, each.cost)]
    policy = Policy(
        tiers=resolve_tiers({risk: _build_settings(getattr(document.tiers, risk)) for risk in Risk}),
        rules=tuple(_build_rule(rule, number) for number, rule in enumerate(document.rules, start=1)),
        shapes=tuple(
            (globs, Shape(tool.kind, tool.argument, tool.dialect)) for globs, tool in tools if tool.kind
        ),
        tariffs=tuple((globs, Tariff(each.item, each.cost, each.window)) for globs, each in purchases),
        budgets=tuple((Globs(each.agent), Budget(each.limit, each.per)) for each in document.budgets),
        production=Globs(document.production),
        currency=document.currency,
        repeat_cooldown_seconds=document.repeat_cooldown,
        variables=frozenset().union(*(expression.variables for expression in expressions)),
    )
    if problems := [*_check_names(policy, reading), *_check_examples(policy, document, reading)]:
        raise PolicyError(problems)
    return policy


def _build_settings(section: TierSection) -> Settings:
    written = section.model_fields_set
    requirements = {name: getattr(section, key) for key, name in REQUIREMENTS.items() if key in written}
    return Settings(section.handling, section.require_reason, section.message, requirements)


def _build_rule(section: RuleSection, number: int) -> Rule:
    name = section.name or f"rule-{number}"
    return Rule(name, _build_match(section.match), section.when, section.risk, _build_settings(section))


def _build_match(section: MatchSection) -> Match:
    patterns = {key: getattr(section, key) for key in section.model_fields_set - {"target"}}
    if section.finding:
        patterns["finding"] = [code.lower().replace("_", "-") for code in section.finding]
    target = TargetGlobs(section.target) if section.target else None
    return Match(**{key: Globs(globs) for key, globs in patterns.items()}, target=target)


def _check_names(policy: Policy, reading: Reading) -> Iterator[Problem]:
    lines: dict[str, int | None] = {}
    for index, rule in enumerate(policy.rules):
        line = reading.find_line(("rules", index, "name"))
        if rule.name in lines:
            yield Problem(line, f"There is a rule named {rule.name!r} already, on line {lines[rule.name]}.")
        lines.setdefault(rule.name, line)


def _check_examples(policy: Policy, document: Document, reading: Reading) -> Iterator[Problem]:
    for index, section in enumerate(document.rules):
        for number, example in enumerate(section.examples):
            verdict = policy.judge(_build_call(example, section.match))
            if verdict.handling is example.handling and example.risk in (None, verdict.risk):
                continue
            wanted = f"{example.handling} at {example.risk} risk" if example.risk else example.handling
            cause = f"the rule {verdict.rule}" if verdict.rule else "its tier"
            message = (
                f"Example {number + 1} of {policy.rules[index].name} should get {wanted}, "
                f"but gets {verdict.handling} at {verdict.risk} risk from {cause}."
            )
            why = [finding.message for finding in verdict.findings[:1]]
            yield Problem(reading.find_line(("rules", index, "examples", number)), " ".join([message, *why]))


def _build_call(example: ExampleSection, match: MatchSection) -> Call:
    """An example that names no agent or environment takes the first that its rule names."""
    requester = example.requester
    return Call(
        tool=example.tool,
        arguments=example.arguments,
        facts=example.facts,
        agent=example.agent or _pick_name(match.agent, ""),
        environment=example.environment or _pick_name(match.environment, "default"),
        run=example.run,
        reason=example.reason,
        approved=example.approved,
        requester=Requester(requester.name, tuple(role.lower() for role in requester.roles), requester.teams),
    )


def _pick_name(patterns: tuple[str, ...], default: str) -> str:
    return next((pattern for pattern in patterns if not WILDCARD.search(pattern)), default)
