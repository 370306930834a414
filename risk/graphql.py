"""GraphQL documents: one step for each operation."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import build_step, enumerate_names, shorten, unparseable
from risk.names import find_danger, is_plain_verb, names_secret, split_words
from risk.steps import Finding, Step
from risk.wording import publish

if TYPE_CHECKING:
    from graphql import OperationDefinitionNode, SelectionSetNode

# Every operation may spread every fragment, so this keeps the time linear in the size of the document.
MAX_OPERATIONS = 50
TOKEN = re.compile(r"\w+|\S")


def assess_graphql(text: str) -> list[Step]:
    """Every operation counts, whichever one `operationName` picks: servers differ in how they choose."""
    import graphql

    effort.spend(effort.WORD * len(TOKEN.findall(text)) * 2, text)
    try:
        definitions = graphql.parse(text).definitions
    except graphql.GraphQLSyntaxError as error:
        doubt = unparseable(f"This is not valid GraphQL. {shorten(error.message, 160)}", text)
        return [doubt, *_guess_mutations(text)]
    except RecursionError:
        return [unparseable("This GraphQL is nested too deeply to follow.", text)]

    fragments: dict[str, list[SelectionSetNode]] = {}
    for node in definitions:
        if isinstance(node, graphql.FragmentDefinitionNode):
            fragments.setdefault(node.name.value, []).append(node.selection_set)
    operations = [node for node in definitions if isinstance(node, graphql.OperationDefinitionNode)]
    if len(operations) > MAX_OPERATIONS:
        operations.sort(key=_mutates, reverse=True)
    steps = [_assess_operation(node, fragments, text) for node in operations[:MAX_OPERATIONS]]
    if len(operations) > MAX_OPERATIONS:
        steps.append(unparseable(f"There are more than {MAX_OPERATIONS} operations; the rest were not read."))
    return steps or [unparseable("This GraphQL has no query or mutation in it.", text)]


def _guess_mutations(text: str) -> list[Step]:
    """What the names alone give away, so that breaking a document does not soften it."""
    names = list(dict.fromkeys(TOKEN.findall(text)))
    if "mutation" not in names or not (acts := list(filter(_is_act, names))):
        return []
    return [build_step(*_judge_changes(acts))]


def _mutates(node: "OperationDefinitionNode") -> bool:
    return node.operation.value == "mutation"


def _assess_operation(
    node: "OperationDefinitionNode", fragments: dict[str, list["SelectionSetNode"]], text: str
) -> Step:
    roots = list(dict.fromkeys(_walk_fields(node.selection_set, fragments, deep=False)))
    fields = list(dict.fromkeys(_walk_fields(node.selection_set, fragments, deep=True)))
    if _mutates(node):
        # Some schemas group their mutations: mutation { volume { delete(id: 1) } }.
        grouped = [f"{roots[0]}.{name}" for name in fields if name not in roots[:1] and _is_act(name)]
        operation, findings = _judge_changes([*roots, *grouped])
    elif acts := [name for name in roots if _is_act(name)]:
        operation, findings = _judge_changes(acts)
    else:
        operation, findings = Operation.READ, []
        if secrets := [name for name in fields if names_secret(split_words(name))]:
            message = f"Reads {enumerate_names(secrets)}, which may be secret."
            findings.append(Finding("credential-read", Risk.MEDIUM, message))
    words = " ".join([node.operation.value, *roots])
    # Its findings quote only the names of the fields that it calls.
    step = build_step(operation, publish(findings), targets=roots, command=words, signature=words)
    return replace(step, span=(node.loc.start, node.loc.end) if node.loc else (0, len(text)))


def _is_act(field: str) -> bool:
    words = split_words(field)
    question = words[:1] in (["can"], ["is"], ["has"], ["viewer"], ["last"], ["latest"])
    return not question and any(map(is_plain_verb, words[:1] + words[-1:]))


def _judge_changes(fields: list[str]) -> tuple[Operation, list[Finding]]:
    operation = Operation.WRITE
    findings: list[Finding] = []
    for name in fields or ["with no fields"]:
        label = f"The mutation {shorten(name)}"
        if danger := find_danger(split_words(name), label):
            findings.extend(danger.findings)
            operation = Operation.DELETE if danger.operation is Operation.DELETE else operation
        else:
            findings.append(Finding("graphql-mutation", Risk.MEDIUM, f"{label} changes something."))
    return operation, findings


def _walk_fields(
    selections: "SelectionSetNode", fragments: dict[str, list["SelectionSetNode"]], *, deep: bool
) -> Iterator[str]:
    """The real names of the fields, whatever their aliases, through any fragments."""
    pending: list[Any] = list(reversed(selections.selections))
    spread = set()
    while pending:
        effort.spend(effort.LINE)
        node = pending.pop()
        if node.kind == "field":
            yield node.name.value
        if node.kind == "fragment_spread":
            if node.name.value not in spread:
                spread.add(node.name.value)
                pending.extend(n for found in fragments.get(node.name.value, ()) for n in found.selections)
        elif node.selection_set and (deep or node.kind != "field"):
            pending.extend(reversed(node.selection_set.selections))
