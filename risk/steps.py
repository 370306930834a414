"""What assessment finds in a call, before any rule is applied."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from risk.enums import Action, Operation, Risk
from risk.looks import Look


class Language(StrEnum):
    SHELL = "shell"
    SQL = "sql"
    GRAPHQL = "graphql"


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    risk: Risk
    message: str
    """For reviewers. It may quote anything in the call."""
    outside: str = ""
    """For mail, chat and webhooks, if there is more to say than the code does. See `risk.wording`."""


class Place(NamedTuple):
    """Where a step acts, as a standing approval sees it."""

    use: str
    """An operation; `folder` or `project` for where a command runs; or `step` for what a wrapper runs."""
    name: str
    """A folder, which ends in a slash, or one file, table, server or signature."""


class Change(NamedTuple):
    """What a step does to a path on the agent's own machine."""

    action: Action
    path: str | None
    """From the root or a home folder, and not normalised. None if the text does not tell."""
    source: str | None = None
    """What is copied into that folder with all that it holds, and replaces the files of the same names."""
    endings: tuple[str, ...] = ()
    """If there are any, a file is meant only if its name with one of them added is there too."""


class Wrapper(NamedTuple):
    """A command that runs another, which is among its own words."""

    name: str
    command: str
    starts: tuple[int, ...]
    """Where in `command` each thing that it runs begins."""
    runs_script: bool
    """Whether a shell reads that text, so that it may hold several commands."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a step is written, if that is in a script or a task's file."""

    path: str
    """From the workspace, if it is in there."""
    line: int
    """0 if it is not known."""
    runners: "tuple[Step, ...]" = ()
    """The commands that lead to it, outermost first, each as it is rated without looking."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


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
    places: tuple[Place, ...] = ()
    details: str | None = ""
    """The words that steps like this one share besides, such as `git push origin topic`. None if they are vague."""
    rule: str | None = None
    """The rule that took it, once the rules have been applied."""
    wrappers: tuple[Wrapper, ...] = ()
    """The commands that it runs inside, outermost first."""
    changes: tuple[Change, ...] = ()
    git_questions: tuple[str | None, ...] = ()
    """What to ask a client about the work that git would lose or publish. None where that cannot be put."""
    overlaps: bool = False
    """Its changes may come after later steps, as in a loop, a pipeline or the background."""
    origin: Origin | None = None
    is_read_task: bool = False
    """It runs a task whose commands were all found, and are steps of their own."""
    script_digest: str = ""
    """Of the scripts that the call's own command runs, on that command and on each step in them."""

    @property
    def involves_credential(self) -> bool:
        return any(finding.code.startswith("credential") for finding in self.findings)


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
    is_plain: bool = False
    """The tool is known only by its name, so Sayso cannot tell which of its arguments matter."""
    wanted: tuple[Look, ...] = ()
    """What the client could measure, and has not, that would tell more."""
