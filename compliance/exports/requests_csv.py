"""requests.csv: one row a request. The verifier rebuilds each row and compares bytes, so this is part of the format."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from audit.chain import Record
from audit.entries import Header, format_time
from core import jsontext

TABLE = "requests.csv"
REPORT = "report.html"
MAX_CELL_LENGTH = 4000

COLUMNS = {
    "request": "Request",
    "asked_at": "Asked (UTC)",
    "agent": "Agent",
    "on_behalf_of": "On behalf of",
    "run": "Run",
    "environment": "Environment",
    "tool": "Tool",
    "asked": "Arguments asked for",
    "reason": "Agent's reason",
    "risk": "Risk",
    "rule": "Rule",
    "policy": "Policy version",
    "revision": "Revision",
    "status": "Status",
    "cause": "Cause",
    "decided_by": "Decided by",
    "decided_at": "Decided (UTC)",
    "decisions": "Decisions",
    "ran_at": "Ran (UTC)",
    "ran": "Arguments that ran",
    "outcome": "Outcome",
    "summary": "Outcome summary",
    "content": "Content",
    "first": "First entry",
    "last": "Last entry",
}

# Spelled out, because Unicode's tables differ between releases of Python. The joiners that Persian and
# Indic scripts need are left alone.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ufeff\uffa0\ufff9-\ufffc\U000e0000-\U000e0fff]"
)
# Where a list is separated by semicolons, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile('^(?=[ \xa0\u3000]*[-=+@\uff0d\uff1d\uff0b\uff20])|(?<=;)(?= *"* *[=+@]|"*-)')
_PLAIN = re.compile("([0-9A-Za-z][-0-9A-Za-z ,.:_]*)?")
_BOUNDS = re.compile(rb',"([0-9]{1,18})","([0-9]{1,18})"\r\n\Z')


class Row:
    """Built from a request's entries in order. It takes them as they come: judging them is the replay's job."""

    def __init__(self, *, content: bool) -> None:
        self.cells = dict.fromkeys(COLUMNS, "") | {"content": "included" if content else "left out"}
        self.deciders: list[str] = []
        self.observed = False

    def add(self, header: Header, payload: Mapping[str, Any] | None, names: Mapping[str, str]) -> None:
        cells, data, step = self.cells, header.data, header.type.partition(".")[2]
        cells["first"], cells["last"] = cells["first"] or str(header.seq), str(header.seq)
        if payload is None and cells["content"] == "included":
            cells["content"] = "erased"
        payload = payload or {}
        if "policy" in data:
            self._set(data, "policy", "revision")
            if (name := data.get("policy_name", "default")) != "default":
                cells["policy"] = f"{name} {cells['policy']}"
            self._set(header.tags, "risk")
            self._set(payload, "rule")
        match step:
            case "submitted":
                cells.update(status="pending", asked_at=_time(header), asked=_arguments(payload))
                self._set(header.tags, "request", "agent", "run", "environment", "tool")
                self._set(payload, "on_behalf_of", "reason")
            case "decided":
                self._add_decision(
                    header, payload.get("name") or names.get(header.actor, header.actor), payload
                )
            case "approved" | "rejected" | "denied" | "expired" | "cancelled" | "answered":
                cells.update(status=step, decided_at=cells["decided_at"] or _time(header))
                self._set(data, "cause")
                self.observed |= cells["cause"] == "observed"
            case "redeemed" if cells["cause"] == "terminal":
                cells["status"] = step  # It is not known to have run until it has an outcome.
            case "redeemed":
                cells.update(status=step, ran_at=_time(header), ran=_arguments(payload))
            case "outcome":
                if cells["cause"] == "terminal":
                    cells.update(ran_at=_time(header), ran=cells["asked"])
                cells["outcome"] = str(data.get("status"))
                self._set(payload, "summary")

    def encode(self) -> bytes:
        return _line(self.cells.values())

    def _set(self, source: Mapping[str, Any], *names: str) -> None:
        self.cells.update(
            {name: "" if source.get(name) is None else _clip(str(source[name])) for name in names}
        )

    def _add_decision(self, header: Header, name: str, payload: Mapping[str, Any]) -> None:
        data = header.data
        said = f"{name}: {data.get('decision')}, revision {data.get('revision')}, {data.get('channel')}"
        said += f" ({payload['reason']})" if payload.get("reason") else ""
        self.deciders += [] if name in self.deciders else [name]
        self.cells["decided_by"] = _clip(", ".join(self.deciders))
        self.cells["decisions"] = _clip(" | ".join(filter(None, [self.cells["decisions"], said])))


def heading() -> bytes:
    # Without a byte order mark, Excel reads the file in the local code page.
    return "\ufeff".encode() + _line(COLUMNS.values())


def read_bounds(line: bytes) -> tuple[int, int] | None:
    """The first and the last entry of the row on this line."""
    match = _BOUNDS.search(line[-50:])
    return (int(match[1]), int(match[2])) if match else None


def name_in(record: Record) -> str | None:
    """The user name in the entry that made a person."""
    return (record.read_payload() or {}).get("name")


def _time(header: Header) -> str:
    return format_time(header.time)[:19].replace("T", " ")


def _arguments(payload: Mapping[str, Any]) -> str:
    return _clip(jsontext.dumps(payload["arguments"])) if "arguments" in payload else ""


def _clip(text: str) -> str:
    """A long text loses its middle, since a tail is where trouble hides."""
    if len(text) <= MAX_CELL_LENGTH:
        return text
    return f"{text[:2900]} [… shortened: the entries have it all …] {text[-1000:]}"


def _line(cells: Iterable[str]) -> bytes:
    return ('"' + '","'.join(map(_cell, cells)) + '"\r\n').encode()


def _cell(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    text = _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _FORMULA.sub("'", text).replace('"', '""')
