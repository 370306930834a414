"""What the replay must know besides a request's own entries: people, agents, standing approvals and observe mode."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

from audit.entries import Header, parse_time

USER_CREATED = "user.created"
PERSON_TYPES = (USER_CREATED, "user.changed")
GRANTED, REVOKED = STANDING_TYPES = ("standing_approval.granted", "standing_approval.revoked")
OBSERVATION_STARTED = "observation.started"
OBSERVATION_TYPES = (OBSERVATION_STARTED, "observation.ended")
AGENT_TYPES = ("agent.created", "agent.changed")
ABSENCE_STARTED = "absence.started"
ABSENCE_TYPES = (ABSENCE_STARTED, "absence.ended")
REGISTERED_TYPES = (*PERSON_TYPES, *ABSENCE_TYPES, *AGENT_TYPES, *STANDING_TYPES, *OBSERVATION_TYPES)
DEFAULT_POLICY = "default"
LONGEST_OBSERVATION = timedelta(days=90)


@dataclass
class _Grant:
    header: Header
    revoked_seq: int | None = None
    used_by: set[str] = field(default_factory=set)


class ReplayContext:
    def __init__(self) -> None:
        self._people: dict[str, list[Header]] = defaultdict(list)
        self._agents: dict[str, list[Header]] = defaultdict(list)
        self._absences: dict[str, dict[int, list[Header]]] = defaultdict(lambda: defaultdict(list))
        """By stand-in, and then by the person who is away."""
        self._grants: dict[int, _Grant] = {}
        self._observations: dict[str, list[Header]] = defaultdict(list)

    def note(self, header: Header) -> None:
        """Entries come in order. Those of other types are passed over."""
        if header.type in PERSON_TYPES:
            self._people[person_in(header)].append(header)
        elif header.type in ABSENCE_TYPES:
            self._absences[stand_in_of(header)][header.data["user"]].append(header)
        elif header.type in AGENT_TYPES:
            self._agents[agent_in(header)].append(header)
        elif header.type in OBSERVATION_TYPES:
            self._observations[agent_in(header)].append(header)
        elif header.type == GRANTED:
            self._grants[header.data["standing_approval"]] = _Grant(header)
        elif header.type == REVOKED and (grant := self._grants.get(header.data["standing_approval"])):
            grant.revoked_seq = header.seq

    def account_of(self, person: str, *, before: int) -> Header | None:
        """The entry that last set this person's roles and teams."""
        return _find_latest(self._people.get(person, []), before)

    def may_have_left(self, person_id: int, *, before: int) -> bool:
        """An identity provider shuts somebody out by leaving them no role."""
        account = self.account_of(f"user:{person_id}", before=before)
        if account is None:
            return False
        return not (account.data["active"] and (account.data["roles"] or account.data.get("admitted")))

    def is_personal(self, agent: str, *, before: int) -> bool:
        settings = _find_latest(self._agents.get(agent, []), before)
        return bool(settings and settings.data.get("personal"))

    def find_policy(self, agent: str, *, before: int) -> str:
        settings = _find_latest(self._agents.get(agent, []), before)
        return policy_name_in(settings) if settings else DEFAULT_POLICY

    def find_owner(self, agent: str, *, before: int) -> int | None:
        settings = _find_latest(self._agents.get(agent, []), before)
        return settings.data["owner"] if settings else None

    def list_covered(self, decision: Header) -> frozenset[int]:
        """Those who had themselves named the decider as their stand-in, and were still away."""
        covered, checked = set(), parse_time(decision.data["checked"])
        for person_id, history in self._absences.get(decision.actor, {}).items():
            absence = _find_latest(history, decision.seq)
            if not (absence and absence.type == ABSENCE_STARTED and absence.actor == person_in(absence)):
                continue
            if absence.data["ends"] is None or checked < parse_time(absence.data["ends"]):
                covered.add(person_id)
        return frozenset(covered)

    def find_observation_fault(self, agent: str, step: Header) -> str | None:
        """Why this step of a request lies in no period for which its agent was observed."""
        period = _find_latest(self._observations.get(agent, []), step.seq)
        if period is None:
            return "had never been started"
        if period.type != OBSERVATION_STARTED:
            return "had been ended"
        deadline = parse_time(period.data["deadline"])
        if deadline - parse_time(period.data["checked"]) > LONGEST_OBSERVATION:
            return f"was to last over {LONGEST_OBSERVATION.days} days"
        return "had run out" if parse_time(step.data["checked"]) >= deadline else None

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


def policy_name_in(header: Header) -> str:
    return str(header.data.get("policy_name", DEFAULT_POLICY))


def stand_in_of(header: Header) -> str:
    return f"user:{header.data['stand_in']}"


def agent_in(header: Header) -> str:
    return f"agent:{header.data['agent']}"


def _find_latest(history: list[Header], before: int) -> Header | None:
    count = bisect(history, before, key=lambda header: header.seq)
    return history[count - 1] if count else None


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
