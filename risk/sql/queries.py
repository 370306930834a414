"""Queries and changes to rows, judged by their syntax tree."""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from risk.enums import Operation, Risk
from risk.findings import build_step, enumerate_names, shorten
from risk.names import find_danger, split_words
from risk.sql.tables import check_changing, check_reading, known
from risk.steps import Finding, Step
from risk.wording import publish

READS = (exp.Query, exp.Values)
CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


def assess_tree(tree: Any) -> Step | None:
    """None if the tree is neither a query nor a change to rows: sqlglot reads stray words as a column."""
    if not isinstance(tree, READS + CHANGES):
        return None
    nodes = list(tree.walk())
    changes = [node for node in nodes if isinstance(node, (*CHANGES, exp.Into))]
    if any(isinstance(node, exp.Create | exp.Drop | exp.Alter) for node in nodes):
        return None
    aliases = {node.alias.lower() for node in nodes if isinstance(node, exp.CTE)}
    written = [name for node in changes for name in _find_written(node)]
    named = [_name(node) for node in nodes if isinstance(node, exp.Table) and node.name]
    tables = list(dict.fromkeys([*written, *(name for name in named if name not in aliases)]))

    findings = list(publish((finding for node in changes for finding in _judge_change(node)), *written))
    calls = [finding for node in nodes for finding in _judge_node(node)]
    findings += [*calls, *check_reading(named, _find_returned(nodes))]
    if any(isinstance(node, exp.Delete) or _merge_deletes(node) for node in changes):
        operation = Operation.DELETE
    else:
        operation = Operation.WRITE if changes else Operation.EXECUTE if calls else Operation.READ
    verbs = dict.fromkeys(node.key.upper() for node in changes) or ["SELECT"]
    signature = None if calls else " ".join([*verbs, *dict.fromkeys(written or tables)])
    return build_step(operation, findings, targets=tables, signature=signature)


def _name(table: Any) -> str:
    return ".".join(part.name for part in table.parts).lower()


def _find_written(node: Any) -> list[str]:
    if isinstance(node.parent, exp.When):
        return []
    subjects = [node.this, *(node.args.get("tables") or ())]
    tables = [subject.this if isinstance(subject, exp.Schema) else subject for subject in subjects]
    return list(dict.fromkeys(_name(table) for table in tables if isinstance(table, exp.Table)))


def _merge_deletes(node: Any) -> bool:
    whens = node.find_all(exp.When) if isinstance(node, exp.Merge) else ()
    return any(when.args["then"].name.upper() == "DELETE" for when in whens)


def _judge_change(node: Any) -> Iterator[Finding]:
    if isinstance(node.parent, exp.When):
        return
    tables = _find_written(node)
    name = enumerate_names(tables, "a table")
    assigned = node.expressions if isinstance(node, exp.Update) else ()
    yield from check_changing(
        tables, [each.this.name.lower() for each in assigned if isinstance(each, exp.EQ)]
    )
    if isinstance(node, exp.Update | exp.Delete) and (message := _explain_every_row(node, name)):
        yield Finding("sql-no-where", Risk.HIGH, message)
    elif isinstance(node, exp.Delete) or _merge_deletes(node):
        yield Finding("data-loss", Risk.HIGH, f"Deletes the rows of {name} that match.")
    elif node.args.get("overwrite"):
        yield Finding("data-loss", Risk.HIGH, f"Replaces all that is in {name}.")
    else:
        what = {"insert": "Adds rows to", "into": "Writes its result into"}.get(node.key, "Changes rows of")
        yield Finding("sql-write", Risk.MEDIUM, f"{what} {name}.")


def _explain_every_row(node: Any, table: str) -> str | None:
    verb = "delete" if isinstance(node, exp.Delete) else "change"
    where = node.args.get("where")
    if where is None:
        return f"{verb.title()}s every row of {table}: there is no WHERE."
    if _selects_everything(where.this, surely=True):
        return f"{verb.title()}s every row of {table}: its WHERE leaves no row out."
    if _selects_everything(where.this, surely=False):
        return f"May {verb} every row of {table}: its WHERE does not tell one row from another."
    return None


def _selects_everything(condition: Any, *, surely: bool) -> bool:
    """A condition that names no column, such as `random() < 0.5`, may be true of every row."""
    condition = condition.unnest()
    if isinstance(condition, exp.Or | exp.And):
        combine = any if isinstance(condition, exp.Or) else all
        return combine(_selects_everything(part, surely=surely) for part in condition.flatten())
    if isinstance(condition, exp.EQ | exp.GTE | exp.LTE) and condition.left == condition.right:
        return True
    if isinstance(condition, exp.Like | exp.ILike) and condition.expression.name == "%":
        return True
    if isinstance(condition, exp.GT | exp.GTE | exp.NEQ) and condition.left.name.lower() == "id":
        return condition.right.sql() in ("0", "-1")
    if surely:
        return bool(condition == exp.true())
    return not condition.find(exp.Column, exp.Placeholder, exp.Parameter) and condition != exp.false()


def _judge_node(node: Any) -> Iterator[Finding]:
    if isinstance(node, exp.Lock):
        yield Finding("sql-lock", Risk.MEDIUM, "Locks the rows that it reads, so others may have to wait.")
    elif isinstance(node, exp.NextValueFor) or (
        isinstance(node, exp.Column) and node.name.lower() == "nextval"
    ):
        yield Finding("sql-function", Risk.MEDIUM, "Advances a sequence.")
    elif isinstance(node, exp.Func) and (name := _name_unknown_function(node)):
        label = f"The function {shorten(name)}"
        yield Finding("sql-function", Risk.MEDIUM, f"{label} is not known to be free of side effects.")
        if danger := find_danger(split_words(name), label):
            yield from danger.findings


def _name_unknown_function(node: Any) -> str | None:
    anonymous = isinstance(node, exp.Anonymous | exp.AnonymousAggFunc)
    name: str = (node.name if anonymous else node.sql_name()).lower()
    schema = ""
    if isinstance(node.parent, exp.Dot) and node.parent.expression is node:
        schema = node.parent.this.name.lower() or "?"
    elif isinstance(node.parent, exp.Table):
        schema = node.parent.db.lower()
    if schema not in ("", "pg_catalog", "safe"):
        is_server_report = schema == "sys" and name.startswith("dm_")  # SQL Server's own
        return None if is_server_report else f"{schema}.{name}"
    if not anonymous or _is_harmless(name):
        return None
    # These have findings of their own.
    listed = known("server-functions") | known("dangerous-functions") | known("file-functions")
    return None if name in listed else name


def _is_harmless(function: str) -> bool:
    """A family such as json_* may also hold somebody's own function, so a name that destroys is not trusted."""
    if function.startswith(tuple(known("harmless-prefixes"))):
        return {"purge", "wipe", "drop", "destroy"}.isdisjoint(split_words(function))
    return function in known("harmless-functions")


def _find_returned(nodes: list[Any]) -> list[str]:
    """The names of the columns whose values can leave, with * for all of them."""
    names = []
    pending = [
        each for node in nodes if isinstance(node, exp.Select | exp.Returning) for each in node.expressions
    ]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Column | exp.Star):
            names.append(node.name.lower())
        elif not isinstance(node, exp.Count | exp.Select | exp.Is):
            pending.extend(node.iter_expressions())
    return names
