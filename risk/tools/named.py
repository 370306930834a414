"""Any other tool: one step by the words of its name, and more if its arguments give away worse."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from risk import windows
from risk.enums import Operation, Risk
from risk.findings import build_step, enumerate_names, shorten
from risk.graphql import assess_graphql
from risk.http import assess_http
from risk.http.bodies import looks_like_graphql
from risk.names import (
    Meaning,
    acting_verbs,
    check_privileges,
    find_danger,
    find_nouns,
    interpret_name,
    is_plain_verb,
    names_secret,
    split_words,
    words_for,
)
from risk.paths import as_target, assess_path, find_place, normalise
from risk.shell import assess_shell
from risk.sql import assess_sql, looks_like_sql
from risk.steps import Finding, Step
from risk.tools.arguments import FOLDERS, PATHS, URLS, Arguments
from risk.tools.hosts import only_looks
from risk.vocabulary import load_words
from risk.wording import publish

ACTIONS = ("action", "operation", "op", "method", "verb")
SUBJECTS = ("key", "name", "kind", "resource", "resource_type", "variable", "parameter", "field")
KINDS = ("kind", "type", "resource", "resource_type", "bucket", "bucket_name")
POSTS = ("comment", "comments", "reply")
PLACES = (*PATHS, *FOLDERS)
REACH = (Operation.READ, Operation.EXECUTE, Operation.WRITE, Operation.DELETE)
MAX_ACTION_LENGTH = 60


def assess_named_tool(arguments: Arguments, name: str, server: str) -> list[Step]:
    meanings = [Meaning(Operation.READ) if only_looks(arguments, name, server) else _interpret(name, server)]
    meanings += _interpret_arguments(arguments, name, server, reads=meanings[0].operation is Operation.READ)
    operation = max((meaning.operation for meaning in meanings), key=REACH.index)
    findings = [finding for meaning in meanings for finding in meaning.findings]

    roots = [normalise(root, arguments.cwd) for root in _read_texts(arguments, ["repo_path"])]
    if roots:
        arguments.enter(roots[0])
    paths = [*roots, *(normalise(path, arguments.cwd) for path in _read_texts(arguments, PLACES))]
    targets = map(as_target, paths)
    touching = Operation.READ if operation is Operation.EXECUTE else operation
    places = [find_place(touching, path, whole=path in roots) for path in paths]
    step = build_step(
        operation, findings, targets=targets, command=arguments.tool, signature=arguments.tool, places=places
    )
    carried = [*(assess_path(touching, path) for path in paths), *_assess_carried(arguments, name)]
    return [step, *(replace(each, span=None) for each in carried if _is_worse(each, step))]


def _interpret(name: str, server: str) -> Meaning:
    if name in load_words("tools")["readers"]:
        return Meaning(Operation.READ)
    meaning = interpret_name(name, context=server)
    return replace(meaning, findings=publish(meaning.findings))


def _interpret_arguments(arguments: Arguments, name: str, server: str, *, reads: bool) -> Iterator[Meaning]:
    """One tool may do many things: manage_backups with the action "delete"."""
    words = split_words(name)
    for action in dict.fromkeys(_read_texts(arguments, ACTIONS)):
        asked = split_words(action) if len(action) <= MAX_ACTION_LENGTH else []
        # Beside a reading name, "refund" is a filter, while "delete" may be an order.
        if asked and (is_plain_verb(asked[0]) if reads else asked[0] in acting_verbs()):
            label = f"{shorten(name)} ({action})"
            change = Finding("change", Risk.MEDIUM, f"{label} changes something.")
            yield find_danger([*asked, *words], label, split_words(server)) or Meaning(
                Operation.WRITE, (change,)
            )
    subjects = _read_texts(arguments, SUBJECTS) if reads and "search" not in words else []
    if secrets := [
        subject for subject in subjects if " " not in subject and names_secret(split_words(subject))
    ]:
        message = f"{shorten(name)} reads {enumerate_names(secrets)}, which may be secret."
        yield Meaning(Operation.READ, (Finding("credential-read", Risk.MEDIUM, message),))
    if not reads:
        yield from _interpret_change(arguments, words, shorten(name))
    elif switches := _find_switches(arguments):
        message = f"{shorten(name)} is told to {enumerate_names(switches)}, although its name only reads."
        yield Meaning(Operation.WRITE, (Finding("change", Risk.MEDIUM, message),))
    elif any(isinstance(value, str | list) and value for _, value in arguments.find(POSTS)):
        message = f"{shorten(name)} is given a comment to post, although its name only reads."
        yield Meaning(Operation.WRITE, (Finding("change", Risk.MEDIUM, message),))
    if "transfer" in words and not reads and arguments.find(("amount", "currency")):
        yield Meaning(Operation.WRITE, (Finding("moves-money", Risk.HIGH, f"{shorten(name)} moves money."),))
    if "push" in words and arguments.is_set(("force", "force_with_lease")):
        message = f"{shorten(name)} overwrites what is there by force."
        yield Meaning(Operation.WRITE, (Finding("history-loss", Risk.HIGH, message),))


def _interpret_change(arguments: Arguments, words: list[str], label: str) -> Iterator[Meaning]:
    """What is changed may be named only in the arguments: delete_resource with the type "backup"."""
    kinds = [word for text in _read_texts(arguments, KINDS) for word in split_words(text[:MAX_ACTION_LENGTH])]
    if kinds and (danger := find_danger(words, label, kinds)):
        yield danger
    if not acting_verbs().isdisjoint(words) and find_nouns(words[-1:]) & words_for("principals"):
        fields = [key.lower() for key in arguments.values]
        if findings := check_privileges(words, fields, label):
            yield Meaning(Operation.WRITE, tuple(findings))


def _find_switches(arguments: Arguments) -> list[str]:
    acts = words_for("deletes") - words_for("also-nouns") - {"truncate"} | words_for("switches")
    switched_on = [key for key, value in arguments.values.items() if value is True]
    return [key for key in switched_on if acts.intersection(split_words(key)[:1])]


def _is_worse(carried: Step, own: Step) -> bool:
    if carried.involves_credential:
        return True
    return carried.risk.rank > min(own.risk.rank, Risk.MEDIUM.rank)


def _read_texts(arguments: Arguments, names: Collection[str]) -> list[str]:
    values = [value if isinstance(value, list) else [value] for _, value in arguments.find(names)]
    return [item for items in values for item in items if isinstance(item, str) and item]


def _assess_carried(arguments: Arguments, name: str) -> Iterator[Step]:
    searching = {"search", "find", "lookup", "grep"}.intersection(split_words(name))
    for text in _read_texts(arguments, ["sql"]):
        yield from assess_sql(text)
    for text in () if searching else _read_texts(arguments, ("query", "statement")):
        if looks_like_sql(text):
            yield from assess_sql(text)
        elif looks_like_graphql(text) and "mutation" in text and not text.lstrip("{ \n").startswith('"'):
            yield from assess_graphql(text)
    for text in () if searching else _read_texts(arguments, ("command", "cmd")):
        yield from assess_shell(text, cwd=arguments.cwd)
    if not {"powershell", "pwsh", "cmd"}.isdisjoint(find_nouns(split_words(arguments.tool))):
        for text in _read_texts(arguments, ("command", "cmd", "script", "code")):
            yield from windows.find_dangers(text, cwd=arguments.cwd)
    method = next(iter(_read_texts(arguments, ("method", "http_method"))), "GET")
    for url in _read_texts(arguments, URLS):
        yield from assess_http(method, url)
