"""What a backtest finds."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from approvals.terms import Terms
from policy import Handling
from risk import Risk


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    request: UUID
    at: datetime
    agent: str
    tool: str
    summary: str
    fate: str
    """What really became of the call."""
    risk: Risk
    """The worse of then and now, so that a draft cannot bury a call by lowering it."""
    rule: str
    before: Terms
    after: Terms

    @property
    def weight(self) -> tuple[bool, int, int, datetime]:
        """Calls that would gain or lose a person's attention come first, and the riskiest of those."""
        before, after = self.before.handling, self.after.handling
        crosses = (before.rank < Handling.REVIEW.rank) != (after.rank < Handling.REVIEW.rank)
        return crosses, abs(before.rank - after.rank), self.risk.rank, self.at


@dataclass(slots=True)
class Changes:
    count: int = 0
    listed: list[Change] = field(default_factory=list)

    @property
    def unlisted(self) -> int:
        return self.count - len(self.listed)


@dataclass(slots=True)
class Report:
    limit: int
    erased: int = 0
    replayed: int = 0
    loosened: Changes = field(default_factory=Changes)
    tightened: Changes = field(default_factory=Changes)

    def add(self, change: Change) -> None:
        self.replayed += 1
        loosened = change.after.asks_less_than(change.before)
        if loosened or change.before.asks_less_than(change.after):
            changes = self.loosened if loosened else self.tightened
            changes.count += 1
            changes.listed.append(change)
            if len(changes.listed) > 2 * self.limit:
                self.trim()

    def trim(self) -> None:
        for changes in (self.loosened, self.tightened):
            changes.listed.sort(key=lambda change: change.weight, reverse=True)
            del changes.listed[self.limit :]
