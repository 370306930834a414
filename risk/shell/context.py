"""What every part of the rater shares while a script is followed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from risk import effort
from risk.enums import Operation, Purpose, Risk
from risk.shell.files import Files
from risk.shell.syntax import DEEPEST_NESTING, Script, Span, TooComplex
from risk.shell.values import Scope, Stream, Value
from risk.steps import Finding, Step
from risk.wording import describe_purpose, withhold


class Context(ABC):
    """The shell's state, the steps so far and the limits on work.

    Scripts hold commands, and commands hold scripts. The abstract methods are how the inner parts hand
    those back to the walker without importing it.
    """

    def __init__(self, scope: Scope, size: int, files: Files) -> None:
        self.scope = scope
        self.files = files
        self.earlier: Sequence[Step] = ()
        """In a script, the steps of the call that come before it."""
        self.runs_later = False
        """The command is in a loop or the background, so later steps may come before it."""
        self.traps: list[str] = []
        self.steps: list[Step] = []
        self.span: Span = (0, size)
        """Where the command being followed stands in the outermost text."""
        self.stdin: Stream | None = None
        self.piped_into = ""
        """The text of the command that gets all of this one's output, if it is short and simple."""
        self._pinned = False
        self._depth = 0
        # Loops, variables and wrappers make a text count more than once. A budget keeps the total linear.
        self._budget = 4 * size + 200_000

    @abstractmethod
    def follow_inner(self, text: str) -> None:
        """Follow a script that the current command runs."""

    @abstractmethod
    def follow_script(
        self,
        text: str,
        scope: Scope,
        arguments: Sequence[Value] | None,
        earlier: Sequence[Step],
        *,
        is_sourced: bool,
    ) -> tuple[list[Step], Scope]:
        """The steps of a file's text, with spans in that text, and the state that it ends in."""

    @abstractmethod
    def substitute(self, script: Script) -> Stream:
        """Follow a script in a subshell, and return what it prints."""

    @abstractmethod
    def run_command(self, words: Sequence[Value], settings: Sequence[tuple[str, Value]]) -> Stream:
        """Judge a command as a step of its own, and return what it prints."""

    @abstractmethod
    def assign(self, name: str, value: Value) -> None:
        """Set a variable that stays in the shell."""

    def list_earlier(self, end: int) -> list[Step]:
        return [*self.earlier, *self.steps[:end]]

    def spend(self, amount: int) -> None:
        effort.spend(amount // effort.CHARACTERS_PER_UNIT)
        self._budget -= amount
        if self._budget < 0 < amount:
            raise TooComplex("it repeats or expands too much")

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth >= DEEPEST_NESTING:
            raise TooComplex("it is nested too deeply")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def subshell(self, scope: Scope | None = None) -> Iterator[None]:
        outer = self.scope, self.stdin, self.span
        self.scope = scope or self.scope
        try:
            yield
        finally:
            self.scope, self.stdin, self.span = outer

    @contextmanager
    def keeping_only_dangers(self) -> Iterator[None]:
        """For a guess at what will run, which may raise the call's risk but should not clutter it."""
        start = len(self.steps)
        try:
            yield
        finally:
            dangers = [step for step in self.steps[start:] if step.risk.rank > Risk.MEDIUM.rank]
            self.steps[start:] = [replace(step, findings=withhold(step.findings)) for step in dangers]

    def hold(
        self,
        code: str,
        message: str,
        *,
        command: str = "",
        risk: Risk = Risk.MEDIUM,
        purpose: Purpose | None = None,
    ) -> None:
        findings = (Finding(code, risk, message), *([describe_purpose(purpose)] if purpose else []))
        self.steps.append(Step(Operation.EXECUTE, risk, findings, command=command, span=self.span))

    def refuse(self, cause: str) -> None:
        self.steps.append(Step(Operation.EXECUTE, Risk.FORBIDDEN, (effort.too_large(cause),), span=self.span))

    def locate(self, span: Span) -> Span:
        return self.span if self._pinned else span
