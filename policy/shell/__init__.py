"""Shell commands as steps."""

import shlex
from collections.abc import Sequence

from policy.steps import Finding, Step
from policy.terms import Operation, Risk


def assess_shell(text: str, *, cwd: str | None = None) -> list[Step]:
    finding = Finding("unknown-program", Risk.MEDIUM, "Runs a command that Sayso does not know.")
    return [Step(Operation.EXECUTE, Risk.MEDIUM, (finding,), span=(0, len(text)))]


def assess_argv(argv: Sequence[str], *, cwd: str | None = None) -> list[Step]:
    """Spans refer to `shlex.join(argv)`."""
    return assess_shell(shlex.join(argv), cwd=cwd)
