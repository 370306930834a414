"""What the SQL gateway counted, as a sentence. The counts are the caller's, so they only ever raise the risk."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from risk.enums import Operation, Risk
from risk.findings import enumerate_names, lead_with, shorten
from risk.steps import Assessment, Finding, Language

COUNT_CODES = COUNTED, UNCOUNTED = "sql-counted", "sql-uncounted"
VERBS = {"insert": "adds", "update": "changes", "upsert": "adds or changes", "delete": "deletes"}
VERBS |= {"empty": "removes", "alter": "alters"}
CAUSES = {"statement": "", "cascade": " by cascade", "rollback": " as a rolled-back run showed"}
CAUSES |= {"trigger": " by trigger"}
MOST_TABLES = 12


def heed_counts(assessment: Assessment, facts: Mapping[str, Any]) -> Assessment:
    source, (step, *others) = assessment.source, assessment.steps
    if not source or source.language is not Language.SQL or "counted_for" not in facts:
        return assessment
    changes = facts.get("changes")
    place = f"database {shorten(str(facts.get('database')))} on {shorten(str(facts.get('host')))}"
    deletes = False
    if facts["counted_for"] != hashlib.sha256(source.text.encode(errors="replace")).hexdigest()[:32]:
        code = UNCOUNTED
        message = "Any counts here are from before the edit. It is counted and judged again before it runs."
    elif isinstance(changes, list) and changes and all(map(_is_change, changes)):
        code, message = COUNTED, f"{_describe(changes)}. Counted by the caller in {place}."
        message += _warn_of_triggers(facts.get("triggers"), changes)
        deletes = any(each["action"] in ("delete", "empty") and each["rows"] for each in changes)
    else:
        code, reason = UNCOUNTED, str(facts.get("uncounted", "the counts cannot be read"))[:200]
        message = f"Nothing limits what this changes in {place}. It was not counted, because {reason}."
    # At the step's own tier it is read first. It is never a reason to forbid.
    finding = Finding(
        code, Risk.HIGH if deletes or step.risk.rank >= Risk.HIGH.rank else Risk.MEDIUM, message
    )
    step = lead_with(step, finding)
    # Its approval is for these counts, so no other statement is like it.
    step = replace(step, operation=Operation.DELETE if deletes else step.operation, details=None)
    return replace(assessment, steps=(step, *others))


def list_reached(facts: Mapping[str, Any]) -> list[str]:
    """Of a call that has the finding `COUNTED`, the tables that it changes without naming them, and how."""
    others = (each for each in _list_others(facts["changes"]) if each["action"] != "alter")
    return list(
        dict.fromkeys(each["table"] + CAUSES[each["by"]] for each in others if each["by"] != "statement")
    )


def _is_change(change: object) -> bool:
    return (
        isinstance(change, Mapping)
        and str(change.get("action")) in VERBS
        and str(change.get("by")) in CAUSES
        and isinstance(change.get("table"), str)
        and type(change.get("rows")) is type(change.get("of", 0)) is int
    )


def _list_others(changes: list[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Besides the statement's own, the tables in which anything changes, most rows first."""
    others = [each for each in changes[1:] if each["rows"] or each["action"] in ("empty", "alter")]
    return sorted(others, key=lambda each: -each["rows"])


def _warn_of_triggers(triggers: object, changes: list[Mapping[str, Any]]) -> str:
    tables = [each["table"] for each in (changes[0], *_list_others(changes))]
    names = [
        f"{each.get('name')} on {each['table']}"
        for each in (triggers if isinstance(triggers, list) else ())
        if isinstance(each, Mapping) and each.get("table") in tables
    ]
    if not names:
        return ""
    return (
        f" It may fire the {'triggers' if names[1:] else 'trigger'} {enumerate_names(names)}, "
        "and is rolled back if that changes more than is shown here."
    )


def _describe(changes: list[Mapping[str, Any]]) -> str:
    own, others = changes[0], _list_others(changes)
    parts, before = [], None
    for change in [own, *others[:MOST_TABLES]]:
        parts.append(_describe_change(change, in_full=change["action"] != before))
        before = change["action"]
    if rest := others[MOST_TABLES:]:
        parts.append(f"reaches {sum(each['rows'] for each in rest):,} more elsewhere")
    text = ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return text[0].upper() + text[1:]


def _describe_change(change: Mapping[str, Any], *, in_full: bool) -> str:
    verb, cause = VERBS[change["action"]], CAUSES[change["by"]]
    if change["action"] == "alter":
        return f"{verb} the schema{cause}"
    amount = f"{change['rows']:,}" + (f" of {change['of']:,}" if "of" in change else "")
    if change["action"] == "empty" and change["rows"] > 1:
        amount = f"all {amount}"
    if change["by"] == "trigger":
        amount = f"an estimated {amount}"
    if in_full:
        amount = f"{verb} {amount} {'row' if change.get('of', change['rows']) == 1 else 'rows'}"
    return f"{amount} in {shorten(change['table'])}{cause}"
