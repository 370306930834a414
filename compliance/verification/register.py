"""What the replay must know besides a request's own entries: who held which role, and the standing approvals."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field

from audit.entries import Header, parse_time

USER_CREATED = "user.created"
PERSON_TYPES = (USER_CREATED, "user.changed")
GRANTED, REVOKED = STANDING_TYPES = ("standing_approval.granted", "standing_approval.revoked")


@dataclass
class _Grant:
    header: Header
    revoked_seq: int | None = None
    used_by: set[str] = field(default_factory=set)


class Register:
    def __init__(self) -> None:
        self._people: dict[str, list[Header]] = defaultdict(list)
        self._grants: dict[int, _Grant] = {}

    def note(self, header: Header) -> None:
        """Entries come in order. Those of other types are passed over."""
        if header.type in PERSON_TYPES:
            self._people[person_in(header)].append(header)
        elif header.type == GRANTED:
            self._grants[header.data["standing_approval"]] = _Grant(header)
        elif header.type == REVOKED and (grant := self._grants.get(header.data["standing_approval"])):
            grant.revoked_seq = header.seq

    def account_of(self, person: str, *, before: int) -> Header | None:
        """The entry that last set this person's roles and teams."""
        history = self._people.get(person, [])
        count = bisect(history, before, key=lambda header: header.seq)
        return history[count - 1] if count else None

    def find_account_fault(self, decision: Header) -> str | None:
        account = self.account_of(decision.actor, before=decision.seq)
        if account is None or not account.data["active"]:
            return f"{decision.actor} decided without an active account in the log"
        for kind in ("roles", "teams"):
            if unearned := set(decision.data[kind]) - set(account.data[kind]):
                return (
                    f"{decision.actor} decided with {kind} that the log never gave them: {sorted(unearned)}"
                )
        return None

    def find_standing_fault(self, decision: Header) -> str | None:
        """Counts this use of each standing approval that the decision names."""
        if not (numbers := decision.data.get("standing_approvals")):
            return "it names no standing approval"
        for number in numbers:
            grant = self._grants.get(number)
            if fault := _use(grant, decision) if grant else "was never granted":
                return f"standing approval {number} {fault}"
        return None


def person_in(header: Header) -> str:
    return f"user:{header.data['user']}"


def _use(grant: _Grant, decision: Header) -> str | None:
    granted, terms = grant.header, grant.header.data
    scope = ("agent", "environment", "tool", *(["run"] if terms["this_run"] else []))
    grant.used_by.add(decision.tags["request"])
    if granted.seq > decision.seq or granted.actor != decision.actor:
        return f"had not been granted by {decision.actor}"
    if any(granted.tags.get(name) != decision.tags.get(name) for name in scope):
        return "is for another agent, environment, tool or run"
    if grant.revoked_seq is not None and grant.revoked_seq < decision.seq:
        return "had been revoked"
    if parse_time(decision.data["checked"]) >= parse_time(terms["deadline"]):
        return "had ended"
    return "had been used up" if len(grant.used_by) > terms["max_uses"] else None
