"""From a valid document to a policy."""

from collections.abc import Mapping

from policy.cards import Card
from policy.engine import Policy
from policy.enums import Approver, Handling
from policy.globs import WILDCARD, Globs, TargetGlobs
from policy.loading.schema import Document, MatchSection, RuleSection, TierSection
from policy.purchases import Pricing
from policy.rules import Match, Rule
from policy.settings import Settings, resolve_tiers
from policy.verdicts import Approvers, Budget
from risk.enums import Risk
from risk.programs.entries import Entry
from risk.tools import Shape

REQUIREMENTS = {
    **{key: key for key in ("role", "approvals", "independent", "confirm", "browser_only", "decisions")},
    **{key: f"{key}_seconds" for key in ("timeout", "escalate_after", "redeem_within")},
    "chat": "chat",
    "team": "teams",
    "escalate_to": "escalate_to",
}
APPROVER_KEYS = ("role", "team", "approvals", "approvers", "independent", "confirm", "browser_only")


def build_policy(document: Document, programs: Mapping[str, Entry]) -> Policy:
    # A tool's own entry comes before any glob that also matches it.
    entries = sorted(document.tools.items(), key=lambda entry: bool(WILDCARD.search(entry[0])))
    tools = [(Globs([name.strip()]), tool) for name, tool in entries]
    purchases = [(globs, tool.purchase) for globs, tool in tools if tool.purchase]
    expressions = [rule.when for rule in document.rules if rule.when]
    expressions += [expression for _, each in purchases for expression in (each.item, each.cost)]
    return Policy(
        tiers=resolve_tiers(
            {risk: _build_settings(getattr(document.tiers, risk), document) for risk in Risk}
        ),
        rules=tuple(
            _build_rule(rule, number, document) for number, rule in enumerate(document.rules, start=1)
        ),
        shapes=tuple(
            (globs, Shape(tool.kind, tool.argument, tool.dialect)) for globs, tool in tools if tool.kind
        ),
        programs=programs,
        tariffs=tuple((globs, Pricing(each.item, each.cost, each.window)) for globs, each in purchases),
        cards=tuple((globs, Card(tool.title, tool.show)) for globs, tool in tools if tool.title or tool.show),
        sensitive=tuple((globs, tool.sensitive) for globs, tool in tools if tool.sensitive),
        retention_seconds=document.retention,
        budgets=tuple((Globs(each.agent), Budget(each.limit, each.per)) for each in document.budgets),
        production=None if document.production is None else Globs(document.production),
        currency=document.currency,
        repeat_cooldown_seconds=document.repeat_cooldown,
        variables=frozenset().union(*(expression.variables for expression in expressions)),
    )


def find_demands(section: TierSection, document: Document) -> list[str]:
    """The keys by which a tier or a rule says that somebody must approve its calls."""
    keys = [key for key in APPROVER_KEYS if key in section.model_fields_set and getattr(section, key)]
    if section.handling is Handling.ASK:
        # One reviewer, of any team, is who the call falls to.
        usual = {
            "team": True,
            "role": section.role is not Approver.SUPERVISOR,
            "approvals": section.approvals == 1,
        }
        return [key for key in keys if not usual.get(key)]
    if section.handling not in (Handling.ALLOW, Handling.NOTIFY):
        return keys
    keys = [key for key in keys if key != "team"]  # It says whose calls they are, and who is told.
    if not isinstance(section, RuleSection):
        # These stand beside `handling` in the built-in tiers, which people copy and edit.
        return [key for key in keys if key not in ("role", "confirm")]
    # For a paid tool they say who approves a repeat or an overspend.
    paid = Globs(name.strip() for name, tool in document.tools.items() if tool.purchase)
    return [] if section.match.tool and all(map(paid.match, section.match.tool)) else keys


def _build_settings(section: TierSection, document: Document) -> Settings:
    written = section.model_fields_set
    requirements = {name: getattr(section, key) for key, name in REQUIREMENTS.items() if key in written}
    if section.approvers:
        requirements["approvers"] = (
            tuple(Approvers(each.role, each.team, each.count) for each in section.approvers),
        )
    needs_review = bool(find_demands(section, document))
    return Settings(section.handling, section.require_reason, section.message, requirements, needs_review)


def _build_rule(section: RuleSection, number: int, document: Document) -> Rule:
    name, settings = section.name or f"rule-{number}", _build_settings(section, document)
    return Rule(name, _build_match(section.match), section.when, section.risk, settings)


def _build_match(section: MatchSection) -> Match:
    patterns = {key: getattr(section, key) for key in section.model_fields_set - {"target", "production"}}
    if section.finding:
        patterns["finding"] = [code.lower().replace("_", "-") for code in section.finding]
    target = TargetGlobs(section.target) if section.target else None
    globs = {key: Globs(each) for key, each in patterns.items()}
    return Match(**globs, production=section.production, target=target)
