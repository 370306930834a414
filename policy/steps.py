"""What assessment finds in a call, before any rule is applied."""

from dataclasses import dataclass
from enum import StrEnum

from policy.terms import Operation, Risk


class Language(StrEnum):
    SHELL = "shell"
    SQL = "sql"
    GRAPHQL = "graphql"


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    risk: Risk
    message: str


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that a call does: a simple command, a redirection, a statement, an HTTP request."""

    operation: Operation
    risk: Risk
    findings: tuple[Finding, ...] = ()
    targets: tuple[str, ...] = ()
    """Normalised paths, tables or URLs."""
    command: str = ""
    """The step's own words, which a rule's `command` matches."""
    signature: str | None = None
    """What "calls like this one" share, such as `npm install`. None if the step could not be understood."""
    span: tuple[int, int] | None = None
    """Where the step stands in the source text, in characters."""


@dataclass(frozen=True, slots=True)
class Source:
    """The text that a shell, SQL or GraphQL call runs."""

    language: Language
    text: str
    argument: str
    """The argument that holds it."""


@dataclass(frozen=True, slots=True)
class Assessment:
    steps: tuple[Step, ...]
    """Never empty."""
    source: Source | None = None
