"""The figures that Sayso is held to, and the table that says which are met."""

from collections.abc import Mapping, Sequence
from enum import Enum


class Target(Enum):
    ALLOWED_BY_8 = "Allowed calls, 8 callers", "at least", 3, "x the baseline"
    ALLOWED_BY_32 = "Allowed calls, 32 callers", "at least", 4.5, "x the baseline"
    CYCLES = "Approval cycles, 16 callers", "at least", 3, "x the baseline"
    CYCLES_BESIDE_TRACEKIT = "Approval cycles, 16 callers", "at least", 1, "x Tracekit"
    HOOK = "One run of the hook, as the agent waits", "at most", 3.5, "x a bare interpreter"
    RENEWAL = "Wake time while the crowd's polls renew", "at most", 2, "x idle"
    MEMORY = "Memory with the crowd and its pages", "at most", 281, " MiB"
    STORED = "Stored for a call with 5 KB of arguments", "at most", 15, " KB"

    def __init__(self, title: str, bound: str, limit: float, unit: str) -> None:
        self.title, self.bound, self.limit, self.unit = title, bound, limit, unit

    def judge(self, figure: float | None) -> str:
        if figure is None:
            return "not measured"
        is_met = figure >= self.limit if self.bound == "at least" else figure <= self.limit
        return f"{figure:.2f} {'met' if is_met else 'MISSED'}"


Result = tuple[Target, float]


def print_table(figures: Mapping[tuple[Target, str], float], databases: Sequence[str]) -> None:
    print(f"\n{'Figure':43}{'Target':35}" + "".join(f"{database:16}" for database in databases))
    for target in Target:
        wanted = f"{target.bound} {target.limit}{target.unit}"
        verdicts = (target.judge(figures.get((target, database))) for database in databases)
        print(f"{target.title:43}{wanted:35}" + "".join(f"{verdict:16}" for verdict in verdicts))
