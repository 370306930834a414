"""Why a policy file is refused."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True, slots=True)
class Problem:
    line: int | None
    message: str

    def __str__(self) -> str:
        return self.message if self.line is None else f"Line {self.line}: {self.message}"


class PolicyError(ValueError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refuse(line: int | None, message: str) -> PolicyError:
    return PolicyError([Problem(line, message)])


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}."
