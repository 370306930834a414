"""What the SQL gateway counted, as a sentence. The counts are the caller's, so they only ever raise the risk."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from risk.enums import Operation, Risk
from risk.findings import enumerate_names, lead_with, shorten, worst
from risk.sql.tables import check_changing
from risk.steps import Assessment, Finding, Language, Step

COUNT_CODES = COUNTED, UNCOUNTED = "sql-counted", "sql-uncounted"
VERBS = {"insert": "adds", "update": "changes", "upsert": "adds or changes", "delete": "deletes"}
VERBS |= {"empty": "removes", "alter": "alters"}
CAUSES = {"statement": "", "cascade": " by cascade", "rollback": " as a rolled-back run showed"}
CAUSES |= {"trigger": " by trigger"}
MOST_TABLES = 12
UNKNOWN_TABLES = "unresolved://any other table"

_DELETING = ("delete", "empty")
_QUOTED_NAME = re.compile(r'"((?:[^"]|"")*)"')


def heed_counts(assessment: Assessment, facts: Mapping[str, Any]) -> Assessment:
    source, (step, *others) = assessment.source, assessment.steps
    if not source or source.language is not Language.SQL or "counted_for" not in facts:
        return assessment
    changes = facts.get("changes")
    place = f"database {shorten(str(facts.get('database')))} on {shorten(str(facts.get('host')))}"
    reached: list[Mapping[str, Any]] = []
    if facts["counted_for"] != hashlib.sha256(source.text.encode(errors="replace")).hexdigest()[:32]:
        code = UNCOUNTED
        message = "Any counts here are from before the edit. It is counted and judged again before it runs."
    elif isinstance(changes, list) and changes and all(map(_is_change, changes)):
        code, message = COUNTED, f"{_describe(changes)}. Counted by the caller in {place}."
        message += _warn_of_triggers(facts.get("triggers"), changes)
        reached = [each for each in (changes[0], *_list_others(changes)) if each["action"] != "alter"]
    else:
        code, reason = UNCOUNTED, str(facts.get("uncounted", "the counts cannot be read"))[:200]
        message = f"Nothing limits what this changes in {place}. It was not counted, because {reason}."
        # No rule that allows by `target` may cover it.
        step = replace(step, targets=(*step.targets, UNKNOWN_TABLES))
    deletes = any(each["action"] in _DELETING and each["rows"] for each in reached)
    # At the step's own tier it is read first. It is never a reason to forbid.
    finding = Finding(
        code, Risk.HIGH if deletes or step.risk.rank >= Risk.HIGH.rank else Risk.MEDIUM, message
    )
    step = lead_with(step, finding)
    # Its approval is for these counts, so no other statement is like it.
    step = replace(step, operation=Operation.DELETE if deletes else step.operation, details=None)
    return replace(assessment, steps=(*_add_tables(step, reached), *others))


def _add_tables(step: Step, changes: Sequence[Mapping[str, Any]]) -> Iterator[Step]:
    """Rules see each table that changes as a target. A deletion that updates a table is also a step that writes."""
    tables: dict[Operation, list[str]] = {step.operation: []}
    for change in changes:
        operation = Operation.DELETE if change["action"] in _DELETING else Operation.WRITE
        tables.setdefault(operation, []).append(_name_target(change["table"]))
    for operation, names in tables.items():
        findings = tuple(check_changing([name for name in names if name not in step.targets]))
        named = step.targets if operation is step.operation else ()
        yield replace(
            step,
            operation=operation,
            risk=worst([step.risk, *(finding.risk for finding in findings)]),
            findings=tuple(dict.fromkeys([*step.findings, *findings])),
            targets=tuple(dict.fromkeys([*named, *names])),
        )


def _name_target(table: str) -> str:
    """As a statement's own tables are named: in lower case, and without quotes."""
    return _QUOTED_NAME.sub(lambda found: found[1].replace('""', '"'), table).lower()


def label_targets(targets: Sequence[str], facts: Mapping[str, Any]) -> list[str]:
    """Of a call that has the finding `COUNTED`. A table that its text does not name says how it is reached."""
    others = reversed(_list_others(facts["changes"]))
    labels = {_name_target(each["table"]): each["table"] + CAUSES[each["by"]] for each in others}
    labels.pop(_name_target(facts["changes"][0]["table"]), None)
    return [labels.get(target, target) for target in targets]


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
