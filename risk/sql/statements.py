"""One statement, and those that it wraps."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import build_step, shorten, unparseable, worst
from risk.sql.commands import assess_command, check_functions, read_names
from risk.sql.lexing import Statement, Style, Token, split_statements
from risk.sql.tables import check_changing
from risk.steps import Finding, Step

QUERY_STARTS = frozenset({"SELECT", "WITH", "VALUES", "TABLE", "FROM", "("})
CHANGE_STARTS = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "UPSERT"})
STARTS = QUERY_STARTS - {"(", "FROM"} | CHANGE_STARTS | {"CREATE", "EXECUTE", "DECLARE", "REFRESH"}
# T-SQL needs no semicolon, and a block of code has statements after BEGIN and THEN.
BURIED = frozenset({"DROP", "TRUNCATE", "DELETE", "UPDATE", "GRANT", "REVOKE", "ALTER", "CREATE", "SHUTDOWN"})
NOT_A_START = frozenset({".", "AS", "ON", "FOR", "DO", "KEY", ",", "SELECT", "SHOW", "OR", "BEFORE", "AFTER"})
DESTROYS = frozenset({("DELETE", "FROM"), ("DROP", "TABLE"), ("DROP", "DATABASE"), ("TRUNCATE", "TABLE")})
MAX_NESTING = 3


def assess_statement(statement: Statement, style: Style, depth: int = 0) -> list[Step]:
    effort.spend(effort.STATEMENT + effort.SQL_TOKEN * len(statement.tokens))
    steps = _assess(statement, style, depth)
    if calls := tuple(dict.fromkeys(check_functions(statement))):
        first = steps[0]
        operation = Operation.EXECUTE if first.operation is Operation.READ else first.operation
        risk = worst([first.risk, *(finding.risk for finding in calls)])
        steps[0] = replace(
            first, operation=operation, risk=risk, findings=first.findings + calls, signature=None
        )
    # The outermost text is filled in by the caller, since statements that differ only in data share steps.
    return [replace(step, command=step.command or statement.text) for step in steps] if depth else steps


def _assess(statement: Statement, style: Style, depth: int) -> list[Step]:
    words = statement.words
    if depth > MAX_NESTING:
        return [unparseable("This SQL is nested too deeply to follow.")]
    if words[0] in ("EXPLAIN", "DESCRIBE", "DESC", "PREPARE", "DECLARE") and (wrapped := _unwrap(statement)):
        return _assess_wrapper(statement, wrapped, style, depth)
    if statement.tokens[-1].kind == "broken":
        step = None
    elif words[0] in QUERY_STARTS | CHANGE_STARTS:
        step = _assess_query(statement, style)
    else:
        step = assess_command(statement)
    if step is None:
        doubt = unparseable(f"This SQL could not be understood: {shorten(statement.text)}")
        return [doubt, *_assess_unparsed(statement), *_assess_buried(statement, style, depth)]
    if step.risk.rank < Risk.HIGH.rank and (
        words[-1] == "SHUTDOWN" or not DESTROYS.isdisjoint(pairwise(words))
    ):
        return [step, *_assess_buried(statement, style, depth)]
    return [step, *_assess_carried(statement, style, depth)]


def _assess_query(statement: Statement, style: Style) -> Step | None:
    from risk.sql.parsing import is_too_deep, parse_statement
    from risk.sql.queries import assess_tree

    words, text = statement.words, statement.outline
    if is_too_deep(words):
        return None
    # sqlglot lacks these forms, and each reaches the same rows as the one it is rewritten to.
    rewritten = {"TABLE": "SELECT * FROM", "REPLACE": "INSERT", "UPSERT": "INSERT"}.get(words[0])
    tree = parse_statement(rewritten + text[len(words[0]) :] if rewritten else text, style.dialects)
    try:
        return None if tree is None else assess_tree(tree)
    except RecursionError:
        return None


def _unwrap(statement: Statement) -> Statement | None:
    start = next((index for index, word in enumerate(statement.words) if index and word in STARTS), None)
    if start is None or not BURIED.isdisjoint(statement.words[:start]):
        return None
    return Statement(statement.tokens[start:])


def _assess_wrapper(statement: Statement, wrapped: Statement, style: Style, depth: int) -> list[Step]:
    steps = assess_statement(wrapped, style, depth + 1)
    prefix = Statement(statement.tokens[: -len(wrapped.tokens)])
    runs = any(token.kind == "name" or "ANALY" in token.text.upper() for token in prefix.tokens)
    if prefix.words[0] == "DECLARE" and ("CURSOR" not in prefix.words or prefix.words[-1] != "FOR"):
        return [unparseable("Declares variables for code that cannot be followed."), *steps]
    if prefix.words[0] in ("PREPARE", "DECLARE") or runs or any(step.signature is None for step in steps):
        return steps
    return [build_step(Operation.READ, targets=steps[0].targets, signature="EXPLAIN")]


def _assess_unparsed(statement: Statement) -> Iterator[Step]:
    """What the keywords alone give away, so that odd syntax is no way to a lower tier."""
    words = statement.words
    if words[0] in CHANGE_STARTS and (findings := list(check_changing(read_names(words[1:12])))):
        yield build_step(Operation.WRITE, findings)
    if words[0] == "DELETE":
        yield build_step(Operation.DELETE, [Finding("data-loss", Risk.HIGH, "Deletes rows.")])
    elif words[0] == "UPDATE" and "WHERE" not in words:
        finding = Finding("sql-no-where", Risk.HIGH, "Changes every row of a table: there is no WHERE.")
        yield build_step(Operation.WRITE, [finding])
    elif statement.tokens[-1].kind == "broken" and (step := assess_command(statement)):
        yield step


def _assess_buried(statement: Statement, style: Style, depth: int) -> list[Step]:
    pairs = enumerate(pairwise(statement.words), start=1)
    starts = [index for index, (before, word) in pairs if word in BURIED and before not in NOT_A_START]
    pieces = [Statement(statement.tokens[start:end]) for start, end in pairwise([*starts, None])]
    return [step for piece in pieces for step in assess_statement(piece, style, depth + 1)]


def _assess_carried(statement: Statement, style: Style, depth: int) -> list[Step]:
    """The code that DO and EXECUTE take as a string, and the query that COPY takes in brackets."""
    words = statement.words
    inner: list[Statement] = []
    if words[0] in ("DO", "EXEC", "EXECUTE", "PREPARE"):
        for token in statement.tokens:
            inner += split_statements(_read_string(token), style) if token.kind == "string" else ()
    elif words[:2] == ["COPY", "("]:
        levels = list(accumulate((word == "(") - (word == ")") for word in words))
        end = levels.index(0, 1) if 0 in levels[1:] else len(words)
        inner = [Statement(statement.tokens[2:end] or statement.tokens[1:2])]
    steps = [step for each in inner for step in assess_statement(each, style, depth + 1)]
    # A block's own words (BEGIN, IF, LOOP) are not SQL, and the block is held already.
    return [step for step in steps if words[0] == "COPY" or step.risk.rank > Risk.MEDIUM.rank]


def _read_string(token: Token) -> str:
    if token.text.startswith("$"):
        mark = token.text.index("$", 1) + 1
        return token.text[mark:-mark]
    return token.text.lstrip("eE")[1:-1].replace("''", "'")
