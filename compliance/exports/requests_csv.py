"""requests.csv: one row a request. The verifier rebuilds each row and compares bytes, so this is part of the format."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from audit.chain import Record
from audit.entries import Header, format_time
from audit.exports.format import VERSION
from compliance.approvers import Approval, How, read_approval
from compliance.verification.replay_seats import list_seats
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
    "policy_name": "Policy",
    "policy": "Policy version",
    "seats": "Approvals needed",
    "revision": "Revision",
    "status": "Status",
    "cause": "Cause",
    "approved_by": "Approved in person by",
    "how": "How approved",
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
_SINCE_VERSION_2 = ("policy_name", "seats", "approved_by", "how")
_NAMES = (
    *("agent", "on_behalf_of", "run", "environment", "tool", "reason", "rule", "policy_name"),
    *("approved_by", "decided_by", "summary"),
)
_HOW = {
    How.PERSON: "in person",
    How.STAND_IN: "as a stand-in",
    How.SLACK: "in Slack",
    How.STANDING_APPROVAL: "by a standing approval",
    How.POLICY: "by policy",
    How.COPY: "as a copy was saved",
    How.TERMINAL: "left to the terminal",
    How.OBSERVED: "let through by observe mode",
}

# Spelled out, because Unicode's tables differ between releases of Python. The joiners that Persian and
# Indic scripts need are left alone.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ufeff\uffa0\ufff9-\ufffc\U000e0000-\U000e0fff]"
)
_FORMULA = re.compile("^(?=[ \xa0\u3000]*[-=+@\uff0d\uff1d\uff0b\uff20])")
# Where a list is separated by semicolons, a spreadsheet starts a new cell after each one.
_STARTS_FORMULA = '(?= *"* *[=+@]|"*-)'
_AFTER_SEMICOLON = re.compile(f"(?<=;){_STARTS_FORMULA}")
# An SQL comment of plain words can call nothing, and the quote or the semicolon after it ends the formula.
_SEMICOLON = re.compile(f';{_STARTS_FORMULA}(?!--[-0-9A-Za-z_ .]*[0-9A-Za-z.](?:[";]|\\Z))')
# What a spreadsheet would turn into a number or a date. A short whole number comes out as it went in.
_NUMERIC = re.compile(r"(?!(0|[1-9][0-9]{0,10})\Z) *[$(]?\.?[0-9][-+0-9.,:/ eE%)]*")
_PLAIN = re.compile("([0-9A-Za-z][-0-9A-Za-z ,.:_]*)?")
_BOUNDS = re.compile(rb',"([0-9]{1,18})","([0-9]{1,18})"\r\n\Z')


class Row:
    """Built from a request's entries in order. It takes them as they come: judging them is the replay's job."""

    def __init__(self, *, content: bool, version: int = VERSION) -> None:
        self._version = version
        self.cells = dict.fromkeys(COLUMNS, "") | {"content": "included" if content else "left out"}
        self.deciders: list[str] = []
        self.granters: list[str] = []
        """Those whose standing approvals it used. They decided nothing about this call."""
        self.observed = False

    def add(self, header: Header, payload: Mapping[str, Any] | None, names: Mapping[str, str]) -> None:
        cells, data, step = self.cells, header.data, header.type.partition(".")[2]
        cells["first"], cells["last"] = cells["first"] or str(header.seq), str(header.seq)
        if payload is None and cells["content"] == "included":
            cells["content"] = "erased"
        payload = payload or {}
        if "policy" in data:
            self._set(data, "policy", "revision")
            cells.update(policy_name=data.get("policy_name", "default"), approved_by="", how="")
            self._set(header.tags, "risk")
            self._set(payload, "rule")
        if "requirements" in data:
            cells["seats"] = _describe_seats(data["requirements"])
        if approval := read_approval(header):
            self._add_approval(approval, payload.get("name"), names)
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
                ran_at_once = payload and "arguments" not in payload
                ran = cells["asked"] if ran_at_once else _arguments(payload)
                cells.update(status=step, ran_at=_time(header), ran=ran)
            case "outcome":
                if cells["cause"] == "terminal":
                    cells.update(ran_at=_time(header), ran=cells["asked"])
                cells["outcome"] = str(data.get("status"))
                self._set(payload, "summary")

    def encode(self) -> bytes:
        if self._version == 1:
            return _line(_quote_formulas(self.cells[name]) for name in _list_columns(1))
        return _line(_keep_as_text(text, is_name=name in _NAMES) for name, text in self.cells.items())

    def _set(self, source: Mapping[str, Any], *names: str) -> None:
        self.cells.update(
            {name: "" if source.get(name) is None else _clip(str(source[name])) for name in names}
        )

    def _add_approval(self, approval: Approval, name: str | None, names: Mapping[str, str]) -> None:
        how = ", ".join(_HOW[each] for each in approval.how)
        if absent := approval.stands_in_for:
            how += f" (for {names.get(absent, absent)})"
        if approval.actor:
            name = name or names.get(approval.actor, approval.actor)
            how = f"{name}: {how}"
            if How.PERSON in approval.how:
                self._append("approved_by", name, ", ")
        self._append("how", how, " | ")

    def _append(self, column: str, text: str, separator: str) -> None:
        self.cells[column] = _clip(separator.join(filter(None, [self.cells[column], text])))

    def _add_decision(self, header: Header, name: str, payload: Mapping[str, Any]) -> None:
        data = header.data
        said = f"{name}: {data.get('decision')}, revision {data.get('revision')}, {data.get('channel')}"
        said += f" ({payload['reason']})" if payload.get("reason") else ""
        is_standing = data.get("channel") == How.STANDING_APPROVAL and self._version > 1
        people = self.granters if is_standing else self.deciders
        people += [] if name in people else [name]
        self.cells["decided_by"] = _clip(", ".join(self.deciders))
        self._append("decisions", f"{name}'s standing approval was used" if is_standing else said, " | ")


def heading(version: int = VERSION) -> bytes:
    # Without a byte order mark, Excel reads the file in the local code page.
    return "\ufeff".encode() + _line(COLUMNS[name] for name in _list_columns(version))


def read_bounds(line: bytes) -> tuple[int, int] | None:
    """The first and the last entry of the row on this line."""
    match = _BOUNDS.search(line[-50:])
    return (int(match[1]), int(match[2])) if match else None


def name_in(record: Record) -> str | None:
    """The user name in the entry that made a person."""
    return (record.read_payload() or {}).get("name")


def _list_columns(version: int) -> list[str]:
    return [name for name in COLUMNS if version > 1 or name not in _SINCE_VERSION_2]


def _describe_seats(needs: dict[str, Any]) -> str:
    return " and ".join(
        f"{seat['count']} {seat['role']}" + (f" in {', '.join(seat['teams'])}" if seat["teams"] else "")
        for seat in list_seats(needs)
        if seat["count"]
    )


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
    return ('"' + '","'.join(cell.replace('"', '""') for cell in cells) + '"\r\n').encode()


def _keep_as_text(text: str, *, is_name: bool) -> str:
    if is_name and _NUMERIC.fullmatch(text):
        return f"'{text}"
    # Inside the JSON of arguments, this escape still means a semicolon.
    return _SEMICOLON.sub(r"\\u003b", _escape(text))


def _quote_formulas(text: str) -> str:
    return _AFTER_SEMICOLON.sub("'", _escape(text))


def _escape(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    text = _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _FORMULA.sub("'", text)
