"""Rates an edit of a call that hides values. The editor may never have seen its secrets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple

from accounts.models import User
from approvals.concealment import conceal_arguments, conceal_judgement
from approvals.events import Event
from approvals.hidden_values import open_shown, open_values, restore_call
from approvals.judging import Judgement, judge
from approvals.models import ApprovalRequest
from audit.models import Entry, Payload
from core import jsontext
from core.concealing import Concealer, Swap, apply_swaps, list_placeholders
from core.errors import Conflict, Refusal
from core.placeholders import PLACEHOLDER
from core.secret_shapes import find_secrets
from risk import Language

_LABEL_LENGTH = 60
_HOST = re.compile(r"://(?:[^\s/?#@]{0,300}@)?([^\s/?#'\"]{1,300})")
_URL_PATH = re.compile(r"(https?://[\w.:-]{1,300})/[\w./?=%~-]*")
_WORD = re.compile(r"\S+|\n")
_REMOVAL = re.compile(r"rm [\w./* -]+")
_PROSE = frozenset(
    {"body", "comment", "description", "message", "note", "subject", "summary", "text", "title"}
)


class SecretMoved(Refusal):
    code = "secret_moved"


class Edit(NamedTuple):
    arguments: dict[str, Any]
    """As they are stored."""
    judgement: Judgement
    concealer: Concealer


def judge_edit(approval: ApprovalRequest, arguments: dict[str, Any], editor: User) -> Edit:
    concealer = open_values(approval)
    if (before := restore_call(approval, concealer)) is None:
        raise Conflict("This call's hidden values are no longer kept, so it cannot run. Reject it.")
    shown = open_shown(approval, concealer.values)
    arguments = shown.fill_in(arguments)
    if unknown := sorted(list_placeholders(arguments) - concealer.values.keys()):
        raise Refusal(f"{unknown[0]} stands for nothing in this request. Type the value itself.")
    exact, stored = copy(before), copy(approval)
    exact.arguments = concealer.restore(arguments)
    judgement = judge(exact, exact.arguments)
    if unseen := list_placeholders(arguments) and list_placeholders(arguments) - _list_revealed(
        approval, editor
    ):
        moved = _count_places(arguments) - _count_places(shown.fill_in(approval.arguments))
        is_redirected = not _list_receivers(exact.arguments, judgement) <= _list_receivers(
            before.arguments, judge(before, before.arguments)
        )
        if is_redirected or any(placeholder in unseen for placeholder, *_ in moved):
            raise SecretMoved(
                "This edit puts a hidden secret in another place, or could send it to another host or program. "
                "Reveal the request's secrets first, or take the secret out."
            )
    stored.arguments = conceal_arguments(arguments, approval, judgement, concealer)
    return Edit(stored.arguments, conceal_judgement(judgement, exact, stored, concealer), concealer)


def _list_revealed(approval: ApprovalRequest, person: User) -> set[str]:
    entries = Entry.objects.filter(request=str(approval.pk), type=Event.REVEALED, actor=person.actor)
    payloads = Payload.objects.filter(seq__in=entries.values("seq"))
    return {placeholder for payload in payloads for placeholder in payload.content["placeholders"]}


def _count_places(arguments: dict[str, Any]) -> Counter[tuple[str, tuple[str, ...], str]]:
    """Each placeholder, with its argument and the word before it."""
    return Counter(
        (each[0], path, "".join(text[max(0, each.start() - _LABEL_LENGTH) : each.start()].split()[-1:]))
        for path, text in _walk(arguments)
        for each in PLACEHOLDER.finditer(text)
    )


def _list_receivers(arguments: dict[str, Any], judgement: Judgement) -> set[object]:
    """Whatever could send a secret elsewhere while it stays where it is.

    Any word may be a host, as in `ssh db1`. So each counts, with the word before it, unless it is known to be none.
    """
    receivers: set[object] = set(_HOST.findall(jsontext.dumps(arguments)))
    if (source := judgement.verdict.source) and source.language is Language.SHELL:
        removals = []
        for step in judgement.verdict.steps:
            receivers.add(step.command.partition(" ")[0])
            receivers.update(_HOST.findall(" ".join(step.targets)))
            is_own = step.span and not (step.wrappers or step.origin)
            if is_own and step.span and _REMOVAL.fullmatch(source.text, *step.span):
                removals.append(Swap(*step.span, "rm"))
        if arguments.get(source.argument) == source.text:
            arguments = arguments | {source.argument: apply_swaps(source.text, removals)}
    words: dict[tuple[str, ...], list[str]] = defaultdict(lambda: [""])
    for path, text in _walk(arguments):
        is_prose = (
            path[-1] in _PROSE and not (source and source.argument == path[0]) and not find_secrets(text)
        )
        if path[-1] and not is_prose:
            words[path] += _WORD.findall(_URL_PATH.sub(r"\1", text))
    return receivers | {(path, pair) for path, each in words.items() for pair in pairwise(each)}


def _walk(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield (*path, ""), name
            yield from _walk(each, (*path, name))
    elif isinstance(value, list):
        for each in value:
            yield from _walk(each, path)
