"""SQL: one step for each statement."""

import re

from policy.findings import build_step
from policy.sql.lexing import DISPUTED, STYLES, Statement, Style, split_statements
from policy.sql.statements import assess_statement
from policy.steps import Step
from policy.terms import Operation, Risk

DIALECT_NAMES = {"postgresql": "postgres", "psql": "postgres", "mariadb": "mysql", "sqlite3": "sqlite"}
DIALECT_NAMES |= {"mssql": "tsql", "sqlserver": "tsql"}
COMMON_DIALECTS = ("postgres", "mysql", "tsql", "sqlite", "snowflake", "bigquery", "clickhouse")
SQL_START = re.compile(
    r"\s*+(?:select\s|with\s++\w++\s++as\b|insert\s++into\b|delete\s++from\b|update\s++\S++\s++set\b|truncate\s"
    r"|(?:drop|alter|create)\s++(?:table|database|schema|role|user|index|view)\b|(?:grant|revoke)\s++\w++\s++on\b)",
    re.IGNORECASE,
)


def assess_sql(text: str, *, dialect: str | None = None) -> list[Step]:
    """Never empty. Without a dialect, what any database would do with the text counts."""
    readings: dict[tuple[Statement, ...], Style] = {}
    for style in _choose_styles(text, name_dialect(dialect) if dialect else None):
        statements = tuple(split_statements(text, style))
        earlier = readings.get(statements)
        readings[statements] = (
            earlier._replace(dialects=earlier.dialects + style.dialects) if earlier else style
        )
    assessed = [_assess_reading(statements, style) for statements, style in readings.items()]

    steps = next((steps for steps in assessed if not any(map(_is_unparsed, steps))), assessed[0])
    # What a database cannot parse it does not run, so only what the other readings understand is added.
    seen = {(step.span, step.risk) for step in steps}
    for step in (step for other in assessed if other is not steps for step in other):
        if step.risk is not Risk.LOW and not _is_unparsed(step) and (step.span, step.risk) not in seen:
            seen.add((step.span, step.risk))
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


def _assess_reading(statements: tuple[Statement, ...], style: Style) -> list[Step]:
    style = style._replace(dialects=tuple(dict.fromkeys(style.dialects)))
    return [step for statement in statements for step in assess_statement(statement, style)]


def _is_unparsed(step: Step) -> bool:
    return step.risk is Risk.MEDIUM and [finding.code for finding in step.findings] == ["unparseable"]
