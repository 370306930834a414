"""How a finding reads outside Sayso, in mail, chat and webhooks.

A finding's message may quote any operand, and an operand may be a password. So the message never leaves. What does
is Sayso's own sentence for the finding's code, unless the code that made the finding wrote a better one from nothing
but its own words and what it knows to be a path, a table, a host or a program.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.resources import files

from risk.enums import Purpose, Risk
from risk.steps import Finding

# Without the marks that bring credentials or parameters into a URL or a connection string.
PLAIN_NAME = re.compile(r"[\w ./~*…:,+-]+")
UNKNOWN_CODE = "needs a closer look"


def public_finding(code: str, risk: Risk, message: str) -> Finding:
    """For a message that may leave Sayso as it is."""
    return Finding(code, risk, message, message)


def publish(findings: Iterable[Finding], *names: str) -> tuple[Finding, ...]:
    """For messages that quote nothing but these paths, tables or hosts."""
    is_plain = all(map(PLAIN_NAME.fullmatch, names))
    return tuple(replace(each, outside=each.message) if is_plain else each for each in findings)


def withhold(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """For findings that rest on a guess at which word is a path, a table or a host."""
    return tuple(replace(each, outside="") for each in findings)


def attribute(findings: Iterable[Finding], subject: str) -> tuple[Finding, ...]:
    """Say which program or request it is about, in each finding that has no better wording."""
    return tuple(
        each if each.outside else replace(each, outside=describe(each.code, subject)) for each in findings
    )


def describe_purpose(purpose: Purpose) -> Finding:
    return public_finding(purpose.value, Risk.MEDIUM, describe(purpose, "It"))


def describe(code: str, subject: str = "The call") -> str:
    return f"{subject} {load_wordings().get(code, UNKNOWN_CODE)}."


@cache
def load_wordings() -> dict[str, str]:
    lines = files("risk").joinpath("data", "wordings.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(maxsplit=1) for line in lines if line and not line.startswith("#"))
