"""Shell commands as steps. docs/risk.md describes how they are rated."""

import shlex
from collections.abc import Sequence

from risk.enums import Operation, Risk
from risk.findings import drop_repeats
from risk.shell.files import Files
from risk.shell.values import Scope
from risk.shell.walker import Walker
from risk.steps import Step

__all__ = ["assess_argv", "assess_shell"]


def assess_shell(text: str, *, cwd: str | None = None) -> list[Step]:
    """Every step that the text may take. Never empty, and never raises."""
    walker = Walker(Scope((cwd or None,)), len(text), Files(text))
    if "\0" in text:
        walker.hold("unparseable", "The command holds a NUL character, which shells treat in different ways.")
    try:
        walker.follow(text)
    except RecursionError:  # nesting is bounded, but the caller's stack may be deep already
        walker.refuse("it is nested too deeply")
    return drop_repeats(walker.steps) or [Step(Operation.READ, Risk.LOW, span=(0, len(text)))]


def assess_argv(argv: Sequence[str], *, cwd: str | None = None) -> list[Step]:
    """For a program started without a shell. Spans refer to `shlex.join(argv)`."""
    return assess_shell(shlex.join(argv), cwd=cwd)
