"""What the client measured where the call will run, and what else would be worth measuring.

`facts.looks` holds the answers by kind and subject: `{"file": {"/srv/shop/clean.sh": {"text": "…"}}}`.
An answer with an `error` says why that could not be measured.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

LOOKS = "looks"
FILE, GLOB = "file", "glob"
MAX_WANTED = 200

Answer = Mapping[str, Any]


class Look(NamedTuple):
    kind: str
    subject: str


@dataclass(slots=True)
class Inquiry:
    facts: Mapping[str, Any]
    wanted: dict[Look, None] = field(default_factory=dict)


_inquiry: ContextVar[Inquiry | None] = ContextVar("inquiry", default=None)


@contextmanager
def answering_from(facts: Mapping[str, Any]) -> Iterator[Inquiry]:
    inquiry = Inquiry(facts)
    reset = _inquiry.set(inquiry)
    try:
        yield inquiry
    finally:
        _inquiry.reset(reset)


def ask(kind: str, subject: str) -> Answer | None:
    """None if nobody has looked. A client that can is then sent to, and the call is rated again."""
    if (inquiry := _inquiry.get()) is None:
        return None
    answer = list_answers(inquiry.facts, kind).get(subject)
    if isinstance(answer, Mapping):
        return answer
    if len(inquiry.wanted) < MAX_WANTED:
        inquiry.wanted[Look(kind, subject)] = None
    return None


def has_answers() -> bool:
    """Whether the call comes from a client that looks, and so may be expected to have."""
    return (inquiry := _inquiry.get()) is not None and LOOKS in inquiry.facts


def list_answers(facts: Mapping[str, Any], kind: str) -> Mapping[str, Any]:
    """By subject. Any caller can send facts, so the answers may have any shape."""
    looks = facts.get(LOOKS)
    answers = looks.get(kind) if isinstance(looks, Mapping) else None
    return answers if isinstance(answers, Mapping) else {}


def list_texts(facts: Mapping[str, Any]) -> dict[str, str]:
    """The files that were read, by path."""
    answers = list_answers(facts, FILE).items()
    return {
        path: each["text"]
        for path, each in answers
        if isinstance(each, Mapping) and isinstance(each.get("text"), str)
    }


def without_answers(facts: Mapping[str, Any]) -> dict[str, Any]:
    """A program's own fact of the same name stays."""
    kinds = facts.get(LOOKS)
    is_ours = isinstance(kinds, Mapping) and all(isinstance(each, Mapping) for each in kinds.values())
    return {name: value for name, value in facts.items() if not (name == LOOKS and is_ours)}
