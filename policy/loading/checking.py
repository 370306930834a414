"""What is wrong with a policy whose every key is valid: repeated names, contradictions, failing examples."""

from collections.abc import Iterator

from policy.engine import Policy
from policy.enums import Handling
from policy.globs import WILDCARD
from policy.loading.building import find_demands
from policy.loading.problems import Problem
from policy.loading.programs import check_programs
from policy.loading.reading import Reading
from policy.loading.schema import Document, ExampleSection, MatchSection, RuleSection, TierSection
from policy.settings import Treatment
from risk.calls import ApprovedCall, Call, Requester
from risk.enums import Risk

_WITHOUT_APPROVER = {
    Handling.ALLOW: "asks nobody",
    Handling.NOTIFY: "asks nobody",
    Handling.ASK: "asks whoever is at the terminal",
}


def find_problems(policy: Policy, document: Document, reading: Reading) -> Iterator[Problem]:
    yield from _check_names(policy, reading)
    for risk in Risk:
        tier = getattr(document.tiers, risk)
        yield from _check_handling(f"The tier {risk}", tier, document, reading, ("tiers", risk.value))
    for index, (rule, section) in enumerate(zip(policy.rules, document.rules, strict=True)):
        yield from _check_handling(f"The rule {rule.name}", section, document, reading, ("rules", index))
    yield from _check_owners(policy, reading)
    yield from check_programs(document.programs, policy.programs, reading)
    yield from _check_examples(policy, document, reading)


def _check_handling(
    name: str, section: TierSection, document: Document, reading: Reading, place: tuple[str, str | int]
) -> Iterator[Problem]:
    if section.handling is Handling.ASK and _is_for_high_risk(section, place):
        message = (
            f"{name} has `handling: ask` for calls of high risk, which a prompt in the terminal may not decide. "
            "Write `handling: review`, with `role: owner` if the agent's owner is to decide."
        )
        yield Problem(reading.find_line((*place, "handling")), message)
    elif section.handling in _WITHOUT_APPROVER and (keys := find_demands(section, document)):
        message = (
            f"{name} has `handling: {section.handling}`, which {_WITHOUT_APPROVER[section.handling]}, beside "
            f"`{keys[0]}`, which says who must approve. Remove `{keys[0]}`, or write `handling: review`."
        )
        yield Problem(reading.find_line((*place, keys[0])), message)


def _is_for_high_risk(section: TierSection, place: tuple[str, str | int]) -> bool:
    if not isinstance(section, RuleSection):
        return place[1] == Risk.HIGH
    risks = [section.risk] if section.risk else section.match.risk
    return Risk.HIGH in risks or Risk.FORBIDDEN in risks


def _check_owners(policy: Policy, reading: Reading) -> Iterator[Problem]:
    clash = "needs the agent's owner, whom `independent` rules out."
    clashing = {risk for risk, tier in policy.tiers.items() if _rules_out_owner(tier)}
    for risk in sorted(clashing - ({Risk.LOW} if Risk.MEDIUM in clashing else set())):
        yield Problem(
            reading.find_line(("tiers", risk.value)), f"The tier {risk} {clash} Remove one of the two."
        )
    for index, rule in enumerate(policy.rules):
        risks = [risk for risk in Risk if not rule.match.risk or rule.match.risk.match(risk)]
        for risk in [each for each in (*risks, rule.risk) if each and each not in clashing]:
            if _rules_out_owner(policy.tiers[risk].amend(rule.settings)):
                advice = (
                    "Remove one of the two."
                    if rule.settings.requirements.get("independent")
                    else f"That comes from the tier {risk}: write `independent: false`, or narrow `match.risk`."
                )
                yield Problem(reading.find_line(("rules", index)), f"The rule {rule.name} {clash} {advice}")
                break


def _rules_out_owner(treatment: Treatment) -> bool:
    return treatment.requirements.independent and treatment.requirements.needs_owner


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
            verdict = policy.judge(_build_call(example, section.match, document))
            if verdict.written_handling is example.handling and example.risk in (None, verdict.risk):
                continue
            wanted = f"{example.handling} at {example.risk} risk" if example.risk else example.handling
            cause = f"the rule {verdict.rule}" if verdict.rule else "its tier"
            message = (
                f"Example {number + 1} of {policy.rules[index].name} should get {wanted}, "
                f"but gets {verdict.written_handling} at {verdict.risk} risk from {cause}."
            )
            why = [finding.message for finding in verdict.findings[:1]]
            yield Problem(reading.find_line(("rules", index, "examples", number)), " ".join([message, *why]))


def _build_call(example: ExampleSection, match: MatchSection, document: Document) -> Call:
    """An example that names no agent or environment takes the first that its rule names."""
    requester = example.requester
    environment = _pick_name(document.production or (), "production") if match.production else "default"
    approved_calls = tuple(ApprovedCall(call.tool, call.arguments) for call in example.approved_calls)
    return Call(
        tool=example.tool,
        arguments=example.arguments,
        facts=example.facts,
        agent=example.agent or _pick_name(match.agent, ""),
        environment=example.environment or _pick_name(match.environment, environment),
        run=example.run,
        reason=example.reason,
        approved=(*example.approved, *(call.tool for call in approved_calls)),
        approved_calls=approved_calls,
        requester=Requester(requester.name, tuple(role.lower() for role in requester.roles), requester.teams),
    )


def _pick_name(patterns: tuple[str, ...], default: str) -> str:
    return next((pattern for pattern in patterns if not WILDCARD.search(pattern)), default)
