"""Replays the live log and compares the other tables with it, since they are what the gate acts on."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.db.models import Max

from accounts.locks import lock_agent
from approvals.events import Event
from approvals.evidence.authority import compare_authority
from approvals.evidence.register import PERSON_TYPES, STANDING_TYPES, Register
from approvals.evidence.replay import OPEN, PREFIX, SUBMITTED, Replay
from approvals.models import ApprovalRequest, PolicyVersion
from audit import jsontext, log
from audit.errors import LogError, Unsound
from audit.models import Entry
from audit.reading import batched, find_histories, read_headers, read_payloads, walk

REQUESTS_AT_ONCE = 200
ROWS_AT_ONCE = 20  # Arguments can be large.
_UNCOMPARED = ("original_arguments", "context", "attachments", "findings", "assessment", "outcome", "offered")


def compare_with_log() -> None:
    """Raise LogError at the first difference. Safe beside writers: a difference is confirmed under their lock."""
    compare_authority()
    _compare_policies()
    register = _LiveRegister()
    for batch in batched(walk(Entry.objects.filter(type=SUBMITTED)), REQUESTS_AT_ONCE):
        for id, _ in list(_find_differences([header.tags["request"] for header in batch], register)):
            _confirm_difference(id, register)
    _find_unlogged_requests()


class _LiveRegister(Register):
    _position = 0

    def catch_up(self) -> None:
        end = Entry.objects.aggregate(last=Max("seq", default=-1))["last"] + 1
        unread = Entry.objects.filter(type__in=(*PERSON_TYPES, *STANDING_TYPES), seq__lt=end)
        for header in walk(unread, start=self._position):
            self.note(header)
        self._position = end


def _compare_policies() -> None:
    # Read before the entries, so that a version which is activated meanwhile cannot look unlogged.
    versions = PolicyVersion.objects.values_list("number", "text")
    stored = {number: sha256(text.encode()).digest() for number, text in versions.iterator(ROWS_AT_ONCE)}
    for header in walk(Entry.objects.filter(type=Event.POLICY_ACTIVATED)):
        number, [payload] = header.data["policy"], read_payloads([header.seq])
        digest = stored.pop(number, None)
        if not PolicyVersion.objects.filter(number=number).exists():
            raise Unsound(header.seq, f"policy version {number} is missing from the database")
        if digest and payload and digest != sha256(jsontext.loads(payload.text)["text"].encode()).digest():
            raise Unsound(header.seq, f"policy version {number} in the database differs from it")
    for number in stored:
        raise LogError(f"Policy version {number} is in the database, but the log never activated it.")


def _confirm_difference(id: str, register: _LiveRegister) -> None:
    with log.transaction():
        for agent_id in ApprovalRequest.objects.filter(pk=id).values_list("agent_id", flat=True):
            lock_agent(agent_id)
        for _, difference in _find_differences([id], register):
            raise difference


def _find_differences(ids: list[str], register: _LiveRegister) -> Iterator[tuple[str, Unsound]]:
    replays = {id: Replay(register) for id in ids}
    seqs = [seq for seq, _ in find_histories(ids, type_prefix=PREFIX)]
    register.catch_up()
    for header in read_headers(seqs):
        replays[header.tags["request"]].apply(header)
    for batch in batched(replays, ROWS_AT_ONCE):
        rows = ApprovalRequest.objects.select_related("agent").defer(*_UNCOMPARED).in_bulk(batch)
        seqs = sorted({each.seq for id in batch for each in (replays[id].submitted, replays[id].verdict)})
        payloads = {
            seq: jsontext.loads(payload.text) if payload else None
            for seq, payload in zip(seqs, read_payloads(seqs), strict=True)
        }
        for id in batch:
            replay = replays[id]
            if (row := rows.get(UUID(id))) is None:
                yield id, Unsound(replay.submitted.seq, f"request {id} is missing from the database")
            elif name := _first_difference(_describe_row(row), _describe_replay(replay, payloads)):
                problem = f"request {id} in the database differs from its entries in `{name}`"
                yield id, Unsound(replay.submitted.seq, problem)


def _describe_row(row: ApprovalRequest) -> dict[str, Any]:
    return {
        "status": row.status,
        "cause": row.cause,
        "revision": row.revision,
        "agent": row.agent.actor,
        "run": row.run,
        "environment": row.environment,
        "tool": row.tool,
        "risk": row.risk,
        "role": row.role,
        "teams": row.team_names,
        "escalate_to": row.escalate_to_names,
        "approvals": row.approvals_needed,
        "independent": row.independent,
        "excluded": sorted(row.excluded_ids),
        "confirm": row.confirm,
        "browser_only": row.browser_only,
        "approvals_given": row.approvals_given,
        "supervisor_required": row.supervisor_required,
        "expires_at": row.expires_at if row.status in OPEN else None,
        "erased": row.erased_at is not None,
        "arguments": jsontext.canonical(row.arguments),
        "facts": jsontext.canonical(row.facts),
    }


def _describe_replay(replay: Replay, payloads: dict[int, Any]) -> dict[str, Any]:
    sent, shown = payloads[replay.submitted.seq], payloads[replay.verdict.seq]
    return {
        **{name: replay.verdict.tags.get(name, "") for name in ("run", "environment", "tool", "risk")},
        **replay.needs,
        "status": replay.status,
        "cause": replay.cause,
        "revision": replay.verdict.data["revision"],
        "agent": replay.submitted.actor,
        # Standing approvals count as one, however many people granted those that a call used.
        "approvals_given": 1 if replay.by_standing_approval else len(replay.approvers),
        "supervisor_required": replay.supervisor_required,
        "expires_at": replay.deadline if replay.status in OPEN else None,
        "erased": sent is None,
        "arguments": jsontext.canonical(shown["arguments"] if shown else {}),
        "facts": jsontext.canonical(sent.get("facts", {}) if sent else {}),
    }


def _find_unlogged_requests() -> None:
    ids = ApprovalRequest.objects.order_by("pk").values_list("pk", flat=True)
    batch = list(ids[:REQUESTS_AT_ONCE])
    while batch:
        names = set(map(str, batch))
        for id in names - {request for _, request in find_histories(names, type_prefix=SUBMITTED)}:
            raise LogError(f"Request {id} is in the database, but the log never received it.")
        batch = list(ids.filter(pk__gt=batch[-1])[:REQUESTS_AT_ONCE])


def _first_difference(stored: dict[str, Any], logged: dict[str, Any]) -> str | None:
    return next((name for name, value in stored.items() if value != logged[name]), None)
