"""SQL: one step for each statement."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.sql.lexing import DISPUTED, STYLES, Statement, Style, split_statements
from risk.sql.statements import assess_statement
from risk.steps import Step

DIALECT_NAMES = {"postgresql": "postgres", "psql": "postgres", "mariadb": "mysql", "sqlite3": "sqlite"}
DIALECT_NAMES |= {"mssql": "tsql", "sqlserver": "tsql"}
COMMON_DIALECTS = tuple(dialect for style in STYLES for dialect in style.dialects)
SQL_START = re.compile(
    r"\s*+(?:select\s|with\s++\w++\s++as\b|insert\s++into\b|delete\s++from\b|update\s++\S++\s++set\b|truncate\s"
    r"|(?:drop|alter|create)\s++(?:table|database|schema|role|user|index|view)\b|(?:grant|revoke)\s++\w++\s++on\b)",
    re.IGNORECASE,
)

Key = tuple[str, ...]


def assess_sql(text: str, *, dialect: str | None = None) -> list[Step]:
    """Never empty. Without a dialect, what any database would do with the text counts."""
    readings = _read(text, name_dialect(dialect) if dialect else None)
    main = next((each for each in readings if all(map(_is_understood, each.values()))), readings[0])
    steps = [step for found in main.values() for step in found]
    seen = {(step.span and step.span[0], step.risk) for step in steps}
    starts = {statement.span[0] for statement in main}
    bodies = [span for statement in main if (span := _find_body(statement))]
    said = {step.findings for step in steps}
    for step in (step for reading in readings for step in _find_surprises(reading, starts)):
        # A database without dollar quotes would cut up a block of code, which is held as a whole already.
        if _is_inside(step, bodies) and (step.findings in said or not _is_understood([step])):
            continue
        if (key := (step.span and step.span[0], step.risk)) not in seen:
            seen.add(key)
            steps.append(step)
    return steps or [build_step(Operation.READ, signature="")]


def looks_like_sql(text: str) -> bool:
    return bool(SQL_START.match(text))


def name_dialect(name: str) -> str:
    """sqlglot's name for a database."""
    return DIALECT_NAMES.get(name.lower(), name.lower())


def _choose_styles(text: str, dialect: str | None) -> list[Style]:
    if dialect is None:
        return list(STYLES) if DISPUTED.search(text) else [STYLES[0]._replace(dialects=COMMON_DIALECTS)]
    styles = [style for style in STYLES if style.dialects[0] == dialect] or STYLES
    return [style._replace(dialects=(dialect,)) for style in styles]


def _read(text: str, dialect: str | None) -> list[dict[Statement, list[Step]]]:
    """The statements that each family of database sees. Any of them may parse one that several see."""
    cuts = [(style, list(split_statements(text, style))) for style in _choose_styles(text, dialect)]
    styles: dict[Key, Style] = {}
    for style, statements in cuts:
        for key in dict.fromkeys(statement.key for statement in statements):
            earlier = styles.setdefault(key, style)
            if style.dialects[0] not in earlier.dialects:
                styles[key] = earlier._replace(dialects=earlier.dialects + style.dialects)
    distinct = {statement.key: statement for _, statements in reversed(cuts) for statement in statements}
    effort.spend(effort.NAME * sum(len(statements) for _, statements in cuts))
    judged = {key: assess_statement(statement, styles[key]) for key, statement in distinct.items()}
    return [
        {each: [_place(step, each) for step in judged[each.key]] for each in statements}
        for _, statements in cuts
    ]


def _place(step: Step, statement: Statement) -> Step:
    return replace(step, span=statement.span, command=step.command or statement.text)


def _find_body(statement: Statement) -> tuple[int, int] | None:
    """The code of a DO block, a function or a procedure, between its dollar quotes."""
    first, *rest = statement.words[:4]
    if first != "DO" and not (first == "CREATE" and {"FUNCTION", "PROCEDURE"}.intersection(rest)):
        return None
    quoted = (token for token in statement.tokens if token.kind == "string" and token.text.startswith("$"))
    return next(((token.start, token.start + len(token.text)) for token in quoted), None)


def _is_inside(step: Step, spans: list[tuple[int, int]]) -> bool:
    """`spans` are in order."""
    start = step.span[0] if step.span else 0
    place = bisect_left(spans, (start,))
    return place > 0 and start < spans[place - 1][1]


def _find_surprises(reading: dict[Statement, list[Step]], starts: set[int]) -> Iterator[Step]:
    """Failing to parse another database's syntax means nothing, unless a new statement has appeared."""
    for statement, steps in reading.items():
        first, last = statement.tokens[0], statement.tokens[-1]
        is_new = first.start not in starts and first.kind == "word" and last.kind != "broken"
        yield from (
            step for step in steps if step.risk is not Risk.LOW and (is_new or _is_understood([step]))
        )


def _is_understood(steps: list[Step]) -> bool:
    return not any(step.risk is Risk.MEDIUM and step.findings[-1].code == "unparseable" for step in steps)
