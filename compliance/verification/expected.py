"""Works out from a request's entries what its rows must hold. Whether each step was allowed is the replay's job."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from decimal import Decimal
from typing import Any

from accounts.models import DEFAULT_POLICY
from approvals.assessments import Assessment
from approvals.events import Event
from approvals.models import ApprovalRequest, Cause, Channel, Remark
from approvals.models.purchases import to_micros
from approvals.spending import digest_item
from audit.columns import STORED, Columns, Unlogged
from audit.entries import Header, format_time, parse_time
from audit.events import Event as LogEvent
from audit.reading import read_payloads
from core import jsontext

Payload = dict[str, Any]
ANYTHING = Unlogged.ANYTHING

_SENT: Payload = {
    "reason": "",
    "impact": "",
    "on_behalf_of": "",
    "declared_risk": "",
    "context": {},
    "facts": {},
    "attachments": [],
}
_PLAIN_SEAT: Payload = {"person": None, "private": False, "group": 0, "approvers": []}
_STORED_AT_SUBMIT = ("timeout_seconds", "escalate_at", "owner", "idempotency_digest", "submitted_digest")
_STORED_WITH_REVISION = ("summary", "offered", "redeem_within_seconds")
_FOLLOW_UP = ("follows", "assignee", "assigned_until")
_ERASED: Payload = {
    **{name: empty for name, empty in _SENT.items() if name != "declared_risk"},
    "arguments": {},
    "original_arguments": None,
    "findings": [],
    "summary": "",
    "card": {},
    "sensitive": "",
    "comment": "",
    "submitted_digest": "",
}
_OUTLASTS_ERASURE = (
    *("rule", "declared_risk", "offered", "redeem_within_seconds", "timeout_seconds", "escalate_at"),
    *("owner", "idempotency_digest", "outcome", "purchase"),
)
_PAYLOAD_NOT_NEEDED = (Event.APPROVED, Event.REDEEMED, Event.REDEEM_REFUSED)


def work_out(headers: Iterable[Header]) -> dict[str, "Expected"]:
    """By request, from all the entries of each, in order."""
    requests: dict[str, Expected] = {}
    for header, payload in _attach_payloads(list(headers)):
        requests.setdefault(header.tags["request"], Expected()).apply(header, payload)
    return requests


def id_in(actor: str) -> int | None:
    """Of a person or an agent. The system has none."""
    number = actor.partition(":")[2]
    return int(number) if number else None


class Expected:
    """`columns` has the shape that `comparison.describe_request` gives the rows, less what other requests add."""

    def __init__(self) -> None:
        self.columns: dict[str, Any] = {}

    def apply(self, header: Header, payload: Payload | None) -> None:
        """The payload is None if it was erased. The entry that says so comes later, and settles what is left."""
        self._header, self._data, self._payload = header, header.data, payload
        self._stored: Payload = (payload or {}).get(STORED, {})
        columns, data, now = self.columns, header.data, header.data.get("checked")
        match header.type:
            case Event.SUBMITTED:
                self._submit()
            case Event.DECIDED:
                self._decide()
            case Event.APPROVED:
                columns.update(status="approved", cause=data["cause"], decided_at=now)
                columns.update(expires_at=data["deadline"], observed=data["cause"] == Cause.OBSERVED)
            case Event.REJECTED | Event.DENIED | Event.EXPIRED | Event.CANCELLED | Event.ANSWERED:
                self._settle()
            case Event.ESCALATED:
                self._escalate()
            case Event.REASSIGNED:
                self._take_requirements()
            case Event.EXTENDED:
                columns.update(extended=True, expires_at=data["deadline"])
            case Event.FOLLOWED_UP:
                columns.update({name: data[name] for name in _FOLLOW_UP})
            case Event.UNASSIGNED:
                columns.update(assigned_until=None)
            case Event.COLLECTED:
                columns.update(expires_at=data["deadline"])
            case Event.REDEEMED:
                columns.update(status="redeemed", redeemed_at=now)
            case Event.OUTCOME:
                self._report_outcome()
            case Event.COOLDOWN_LIFTED:
                self._lift_cooldowns()
            case Event.COOLDOWN_SHORTENED:
                self._shorten_cooldowns(parse_time(data["was"]) - parse_time(data["checked"]))
            case Event.STANDING_GRANTED:
                self._grant()
            case Event.STANDING_REVOKED:
                for grant in columns["standing_approvals"]:
                    if grant["id"] == data["standing_approval"]:
                        grant["ends_at"] = now
            case LogEvent.ERASED:
                self._erase()

    def describe_remainder(self) -> Payload:
        """What stays in the rows after an erasure, and would otherwise go from the log with the payloads."""
        self._blank_content()
        remainder = {name: self.columns[name] for name in _OUTLASTS_ERASURE}
        return {name: value for name, value in remainder.items() if _is_known(value)}

    def _said(self, name: str, default: Any = None) -> Any:
        return ANYTHING if self._payload is None else self._payload.get(name, default)

    def _take_stored(self, names: Iterable[str]) -> None:
        self.columns.update({name: self._stored.get(name, ANYTHING) for name in names})

    def _submit(self) -> None:
        header, columns = self._header, self.columns
        columns.update({name: header.tags.get(name, "") for name in ("run", "environment", "tool")})
        columns.update({name: self._said(name, empty) for name, empty in _SENT.items()})
        columns.update(id=header.tags["request"], agent=id_in(header.actor), status="pending")
        columns.update(created_at=self._data["checked"], expires_at=self._data["deadline"])
        columns.update(cause="", comment="", observed=False, extended=False, supervisor_required=False)
        columns.update(decisions=[], cooldowns=[], standing_approvals=[])
        columns.update(dict.fromkeys(["escalated_at", "decided_at", "redeemed_at", "erased_at"]))
        columns.update(dict.fromkeys(["original_arguments", "outcome", "repeat_of", *_FOLLOW_UP]))
        self._take_stored(_STORED_AT_SUBMIT)
        self._revise()

    def _revise(self) -> None:
        columns, data = self.columns, self._data
        columns.update(revision=data["revision"], policy_version=data["policy"], handling=data["handling"])
        columns["policy_name"] = data.get("policy_name", DEFAULT_POLICY)
        columns["risk"] = self._header.tags["risk"]
        self._take_requirements()
        columns.update({name: self._said(name) for name in ("arguments", "findings")})
        columns.update(rule=self._said("rule") or "", approvals_given=0, supervisor_approved=False)
        columns["purchase"] = self._read_purchase()
        columns["assessment"] = Columns(
            message=self._said("message", ""),
            content=self._stored.get("assessment", ANYTHING),
            allow_retry=None,
            repeats=None,
        )
        columns["sensitive"] = ANYTHING if self._payload is None else self._stored.get("sensitive", "")
        columns["card"] = ANYTHING if self._payload is None else self._stored.get("card", {})
        self._take_stored(_STORED_WITH_REVISION)

    def _take_requirements(self) -> None:
        columns, needs = self.columns, self._data["requirements"]
        only = {name: needs[name] for name in ("role", "teams", "escalate_to")} | {
            "count": needs["approvals"]
        }
        seats = [Columns(_PLAIN_SEAT | seat) for seat in needs.get("seats", [only])]
        safeguards = {name: needs[name] for name in ("independent", "excluded", "confirm", "browser_only")}
        columns["requirements"] = Columns(
            safeguards, seats=seats, owner=needs.get("owner"), chat=needs.get("chat", False)
        )
        columns["approvals_needed"] = needs["approvals"]
        columns["team_keys"] = jsontext.canonical(dict.fromkeys(needs.get("audience", needs["teams"]), True))

    def _read_purchase(self) -> Any:
        if not isinstance(bought := self._said("purchase"), dict):
            return bought
        buyer = ApprovalRequest(agent_id=self.columns["agent"], tool=self.columns["tool"])
        return Columns(
            request=self.columns["id"],
            item=bought["item"],
            item_digest=digest_item(buyer, bought["item"]),
            cost_micros=to_micros(Decimal(bought["cost"])),
        )

    def _decide(self) -> None:
        columns, data, reason = self.columns, self._data, self._said("reason")
        decision = Columns(request=columns["id"], person=id_in(self._header.actor), choice=data["decision"])
        decision.update(revision=columns["revision"], channel=data["channel"], created_at=data["checked"])
        columns["decisions"].append(decision)
        if data["decision"] in tuple(Remark):
            return  # The entry that ends the request follows, with the same words.
        if data["decision"] == "reject":
            columns["assessment"]["allow_retry"] = data["allow_retry"]
            self._start_cooldown()
        elif data["decision"] == "edit":
            if columns["original_arguments"] is None:
                columns["original_arguments"] = columns["arguments"]
            columns["comment"] = reason
            self._start_cooldown()
            self._revise()
        elif data["channel"] == Channel.STANDING_APPROVAL:
            columns["approvals_given"] = 1  # However many people granted those that the call used.
        else:
            columns["approvals_given"] += 1
            columns["supervisor_approved"] |= "supervisor" in data["roles"]
            columns["comment"] = reason or columns["comment"]
            columns["approvals_needed"] = data.get("approvals", columns["approvals_needed"])
            for index, seat in enumerate(columns["requirements"]["seats"]):
                if index in data.get("seats", ()):
                    seat["approvers"] = [*seat["approvers"], decision["person"]]

    def _settle(self) -> None:
        columns, data = self.columns, self._data
        columns.update(status=self._header.type.partition(".")[2], cause=data["cause"])
        columns.update(comment=self._said("reason", ""), decided_at=columns["decided_at"] or data["checked"])
        if "repeat_of" in data:
            columns["repeat_of"] = data["repeat_of"]
            columns["assessment"]["repeats"] = data.get("after", Unlogged.NOT_NULL)

    def _escalate(self) -> None:
        columns, added = self.columns, self._said("findings", [])
        columns["escalated_at"] = columns["escalated_at"] or self._data["checked"]
        columns["supervisor_required"] = self._data["supervisor_required"]
        if "requirements" in self._data:
            self._take_requirements()
        known = ANYTHING not in (added, columns["findings"])
        columns["findings"] = columns["findings"] + added if known else ANYTHING

    def _report_outcome(self) -> None:
        cost, purchase = self._said("cost"), self.columns["purchase"]
        self.columns["outcome"] = Columns(
            status=self._data["status"], summary=self._said("summary"), cost=cost
        )
        if isinstance(cost, str) and isinstance(purchase, Columns):
            purchase["cost_micros"] = max(purchase["cost_micros"], to_micros(Decimal(cost)))

    def _start_cooldown(self) -> None:
        columns, stored = self.columns, self._stored
        if "cooldown" not in stored or columns["cooldowns"] is ANYTHING:
            columns["cooldowns"] = ANYTHING
            return
        if started := stored["cooldown"]:
            cause = {"choice": self._data["decision"], "reason": self._said("reason")}
            columns["cooldowns"].append(Columns(started, request=columns["id"], **cause))
        exempt = stored.get("call_digest")
        columns["cooldowns"] = [each for each in columns["cooldowns"] if each["call_digest"] != exempt]

    def _lift_cooldowns(self) -> None:
        self.columns["assessment"]["allow_retry"] = True
        for cooldown in self._running_cooldowns():
            if cooldown["call_digest"] in self._stored.get("call_digests", ()):
                cooldown["ends_at"] = self._data["checked"]

    def _shorten_cooldowns(self, by: timedelta) -> None:
        for cooldown in self._running_cooldowns():
            cooldown["ends_at"] = format_time(parse_time(cooldown["ends_at"]) - by)

    def _running_cooldowns(self) -> list[Columns]:
        cooldowns = [] if self.columns["cooldowns"] is ANYTHING else self.columns["cooldowns"]
        return [each for each in cooldowns if each["ends_at"] > self._data["checked"]]

    def _grant(self) -> None:
        columns, data = self.columns, self._data
        grant = Columns({name: columns[name] for name in ("agent", "environment", "tool")})
        grant.update(
            id=data["standing_approval"], request=columns["id"], granted_by=id_in(self._header.actor)
        )
        grant.update(signatures=self._said("signatures"), scope=self._said("scope"))
        grant.update(run=columns["run"] if data["this_run"] else "", max_uses=data["max_uses"])
        grant.update(created_at=data["checked"], ends_at=data["deadline"])
        columns["standing_approvals"].append(grant)

    def _erase(self) -> None:
        self._blank_content()
        self.columns["erased_at"] = self._stored.get("erased_at", Unlogged.NOT_NULL)
        for name in self._stored.keys() & set(_OUTLASTS_ERASURE):
            value = self._stored[name]
            self.columns[name] = Columns(value) if isinstance(value, dict) else value

    def _blank_content(self) -> None:
        columns = self.columns
        columns.update(_ERASED, cooldowns=[])
        columns["assessment"].update(message="", content=Assessment().digest())
        for grant in columns["standing_approvals"]:
            grant.update(signatures=[], scope=None)
        if isinstance(columns["outcome"], Columns):
            columns["outcome"]["summary"] = None
        if isinstance(columns["purchase"], Columns):
            columns["purchase"]["item"] = ""


def _is_known(value: Any) -> bool:
    return all(map(_is_known, value.values())) if isinstance(value, Columns) else value is not ANYTHING


def _attach_payloads(headers: list[Header]) -> Iterator[tuple[Header, Payload | None]]:
    payloads = read_payloads([header.seq for header in headers if header.type not in _PAYLOAD_NOT_NEEDED])
    for header in headers:
        payload = None if header.type in _PAYLOAD_NOT_NEEDED else next(payloads)
        yield header, jsontext.loads(payload.text) if payload else None
