"""Any other tool: one step by the words of its name, and more if its arguments give away worse."""

from collections.abc import Iterator
from dataclasses import replace

from policy.findings import build_step, shorten
from policy.graphql import assess_graphql
from policy.http import assess_http
from policy.http.bodies import looks_like_graphql
from policy.names import acting_verbs, find_danger, interpret_name, split_words
from policy.paths import as_target, assess_path, normalise
from policy.shell import assess_shell
from policy.sql import assess_sql, looks_like_sql
from policy.steps import Assessment, Finding, Step
from policy.terms import Operation, Risk
from policy.tools.arguments import FOLDERS, PATHS, URLS, Arguments
from policy.vocabulary import load_words

ACTIONS = ("action", "operation", "op", "method", "verb")
PLACES = (*PATHS, *FOLDERS, "repo_path")
MAX_ACTION_LENGTH = 60


def assess_named_tool(arguments: Arguments, name: str, server: str) -> Assessment:
    meaning = interpret_name(name, context=server)
    operation, findings = meaning.operation, list(meaning.findings)
    if name in load_words("tools")["readers"]:
        operation, findings = Operation.READ, []
    words = split_words(name)
    for action in _read_texts(arguments, ACTIONS):
        # One tool for many acts: manage_backups with action "delete".
        asked = split_words(action) if len(action) <= MAX_ACTION_LENGTH else []
        if asked and asked[0] in acting_verbs() and (operation is not Operation.READ or _is_command(asked)):
            label = f"{shorten(name)} ({action})"
            danger = find_danger([*asked, *words], label, split_words(server))
            findings += (
                danger.findings if danger else [Finding("change", Risk.MEDIUM, f"{label} changes something.")]
            )
            operation = (
                danger.operation if danger else Operation.WRITE if operation is Operation.READ else operation
            )
    if "push" in words and arguments.is_set(("force", "force_with_lease")):
        findings.append(
            Finding("disruption", Risk.HIGH, f"{shorten(name)} overwrites what is there by force.")
        )

    paths = _read_texts(arguments, PLACES)
    root = next(iter(_read_texts(arguments, ["repo_path"])), "")
    cwd = normalise(root, arguments.cwd) if root else arguments.cwd
    targets = [as_target(cwd if path == root and cwd else normalise(path, cwd)) for path in paths]
    step = build_step(operation, findings, targets=targets, command=arguments.tool, signature=arguments.tool)
    carried = [*_assess_places(paths, operation, cwd), *_assess_carried(arguments, words)]
    floor = Risk.LOW if step.risk is Risk.LOW else Risk.MEDIUM
    return Assessment((step, *(replace(each, span=None) for each in carried if each.risk.rank > floor.rank)))


def _is_command(words: list[str]) -> bool:
    """Beside a reading name, `action: "user.login"` is a filter, while `action: "delete"` may be an order."""
    return words[0] not in ("login", "logout", "push", "merge", "deploy", "release", "run", "build")


def _read_texts(arguments: Arguments, names: tuple[str, ...] | list[str]) -> list[str]:
    values = [value if isinstance(value, list) else [value] for _, value in arguments.find(names)]
    return [item for items in values for item in items if isinstance(item, str) and item]


def _assess_places(paths: list[str], operation: Operation, cwd: str | None) -> Iterator[Step]:
    for path in paths:
        yield assess_path(Operation.READ if operation is Operation.EXECUTE else operation, path, cwd=cwd)


def _assess_carried(arguments: Arguments, words: list[str]) -> Iterator[Step]:
    searching = {"search", "find", "lookup", "grep"}.intersection(words)
    for text in _read_texts(arguments, ["sql"]):
        yield from assess_sql(text)
    for text in () if searching else _read_texts(arguments, ("query", "statement")):
        if looks_like_sql(text):
            yield from assess_sql(text)
        elif looks_like_graphql(text) and "mutation" in text and not text.lstrip("{ \n").startswith('"'):
            yield from assess_graphql(text)
    for text in () if searching else _read_texts(arguments, ("command", "cmd")):
        yield from assess_shell(text, cwd=arguments.cwd)
    method = next(iter(_read_texts(arguments, ("method", "http_method"))), "GET")
    for url in _read_texts(arguments, URLS):
        yield from assess_http(method, url)
