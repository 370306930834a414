"""report.html: a summary of an export that prints well and needs no other file."""

from collections import Counter
from collections.abc import Iterator

from django.template.loader import render_to_string

from audit.exports.writing import ExportWriter
from compliance.approvers import PROVABLE
from compliance.exports.requests_csv import Row
from compliance.search import describe_filter
from core.visible_text import one_line

MAX_LISTED = 300


class Report:
    def __init__(self, draft: ExportWriter, *, by: str) -> None:
        self._draft, self._by = draft, by
        self.total = self._reviewed = 0
        self._statuses: Counter[str] = Counter()
        self._risks: Counter[str] = Counter()
        self._agents: Counter[str] = Counter()
        self._observed: Counter[str] = Counter()
        self._people: Counter[str] = Counter()
        self._granters: Counter[str] = Counter()
        self._listed: list[dict[str, str]] = []

    def add(self, row: Row) -> None:
        cells = row.cells
        self.total += 1
        self._statuses["left to the terminal" if cells["cause"] == "terminal" else cells["status"]] += 1
        self._risks[cells["risk"]] += 1
        self._agents[cells["agent"]] += 1
        if row.observed:
            self._observed[cells["agent"]] += 1
        self._people.update(row.deciders)
        self._granters.update(row.granters)
        self._reviewed += bool(row.deciders)
        if row.deciders and len(self._listed) < MAX_LISTED:
            call = one_line(cells["ran"] or cells["asked"], 300)
            self._listed.append(cells | {"call": call, "decisions": one_line(cells["decisions"], 400)})

    def write(self) -> Iterator[bytes]:
        context = {
            "draft": self._draft,
            "scope": describe_filter(self._draft.filter),
            "is_provable": self._draft.filter.criteria.keys() <= PROVABLE,
            "granters": self._granters.most_common(),
            "entries": self._draft.end - self._draft.start,
            "by": self._by,
            "total": self.total,
            "reviewed": self._reviewed,
            "statuses": self._statuses.most_common(),
            "risks": self._risks.most_common(),
            "agents": self._agents.most_common(),
            "observed": self._observed.most_common(),
            "people": self._people.most_common(),
            "listed": self._listed,
        }
        yield render_to_string("compliance/audit/report.html", context).encode()
