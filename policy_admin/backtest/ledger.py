"""What had been approved and bought at any moment. Kept in a temporary file, since it grows with the history."""

import math
import sqlite3
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from approvals import models
from approvals.models.purchases import from_micros, to_micros
from approvals.spending import digest_item
from policy import Budget, Period, Purchase
from policy_admin.backtest.history import ActiveSpan, Revision

SCHEMA = """
CREATE TABLE approval (request, agent, run, tool, approved, ended);
CREATE INDEX approval_run ON approval (agent, run, approved);
CREATE TABLE purchase (request, agent, run, item, micros, started, approved, ended);
CREATE INDEX purchase_item ON purchase (item, started);
CREATE INDEX purchase_run ON purchase (agent, run, approved);
CREATE INDEX purchase_time ON purchase (agent, approved);
"""
OTHERS_STILL_LIVE = "request != :request AND ended > :now"


class Ledger:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # With no name, SQLite spills to a file that it removes on closing.
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_approval(self, approval: models.ApprovalRequest, life: ActiveSpan) -> None:
        row = (*_identify(approval), approval.tool, _seconds(life.approved), _seconds(life.end))
        self._db.execute("INSERT INTO approval VALUES (?, ?, ?, ?, ?, ?)", row)

    def add_purchase(self, revision: Revision, purchase: Purchase) -> None:
        reported = Decimal((revision.approval.outcome or {}).get("cost", 0))
        micros = to_micros(max(purchase.cost, reported))
        self._add_purchase(
            revision.approval, digest_item(revision.approval, purchase.item), micros, revision.life
        )

    def add_stored_purchase(self, purchase: models.Purchase, life: ActiveSpan) -> None:
        self._add_purchase(purchase.request, purchase.item_digest, purchase.cost_micros, life)

    def approved_before(self, revision: Revision) -> dict[UUID, str]:
        """The tool of each request that a person had approved in this one's run."""
        query = "SELECT request, tool FROM approval WHERE agent = :agent AND run = :run AND approved < :now"
        return {UUID(bytes=request): tool for request, tool in self._ask(query, revision)}

    def is_repeat(self, revision: Revision, purchase: Purchase) -> bool:
        query = "SELECT 1 FROM purchase WHERE item = :item AND started >= :now - :window AND started < :now"
        found = self._ask(
            query,
            revision,
            item=digest_item(revision.approval, purchase.item),
            window=purchase.window_seconds,
        )
        return found.fetchone() is not None

    def overspends(self, revision: Revision, purchase: Purchase, budget: Budget) -> bool:
        day = revision.life.start.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        since = _seconds(day.replace(day=1) if budget.per is Period.MONTH else day)
        period = "run = :run" if budget.per is Period.RUN else "approved >= :since"
        # total() cannot overflow, and is exact up to nine billion units of currency.
        query = f"SELECT total(micros) FROM purchase WHERE agent = :agent AND {period} AND approved < :now"
        (spent,) = self._ask(query, revision, since=since).fetchone()
        return from_micros(int(spent) + to_micros(purchase.cost)) > budget.limit

    def _add_purchase(
        self, approval: models.ApprovalRequest, item: str, micros: int, life: ActiveSpan
    ) -> None:
        row = (*_identify(approval), item, micros, *map(_seconds, life))
        self._db.execute("INSERT INTO purchase VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _ask(self, query: str, revision: Revision, **values: object) -> sqlite3.Cursor:
        request, agent, run = _identify(revision.approval)
        values |= {"request": request, "agent": agent, "run": run, "now": _seconds(revision.life.start)}
        return self._db.execute(f"{query} AND {OTHERS_STILL_LIVE}", values)


def _identify(approval: models.ApprovalRequest) -> tuple[bytes, int, str]:
    return approval.pk.bytes, approval.agent_id, approval.run


def _seconds(moment: datetime | None) -> float:
    """What never happened is later than everything."""
    return moment.timestamp() if moment else math.inf
