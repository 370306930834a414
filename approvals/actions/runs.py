"""Stop, resume and steer. No `agent` means everything; no `run` means the whole agent."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from accounts.locks import lock_agent, lock_all_agents, lock_person
from accounts.models import Agent, User
from approvals.actions.redeem import REPLAY_WINDOW
from approvals.actions.secrets import conceal_instruction, conceal_note, drop_secrets
from approvals.actions.transitions import apply_deadlines, settle
from approvals.errors import NotEligible
from approvals.events import Event
from approvals.models import OPEN, ApprovalRequest, Cause, Instruction, Status, Stop
from audit import log
from audit.columns import STORED, read_columns
from core.db import deadlines
from core.errors import NotFound


def may_stop(person: User, agent: Agent | None) -> bool:
    """Or steer. Resuming is a supervisor's alone."""
    return person.is_supervisor or (agent is not None and agent.owner_id == person.pk)


def list_stopped_machines(*, owner: User, **kwargs: object) -> list[str]:
    """Their personal agents that somebody else has stopped, even those that they have revoked since."""
    stops = Stop.objects.filter(agent__owner=owner, agent__personal=True, run="").exclude(stopped_by=owner)
    return list(stops.values_list("agent__name", flat=True))


def stop(agent: Agent | None, run: str = "", *, actor: User, reason: str = "") -> int:
    """Cancel what is open in this scope and deny what comes. Returns how many requests were cancelled."""
    reason = conceal_note(reason)
    try:
        return _stop(agent, run, actor, reason)
    except OperationalError as error:
        if not deadlines.is_statement_timeout(error):
            raise
    # Two transactions of a frozen process can hold a lock one after the other, which outlasts a single wait.
    return _stop(agent, run, actor, reason)


@log.transaction()
def _stop(agent: Agent | None, run: str, actor: User, reason: str) -> int:
    actor, agent = _lock_scope(actor, agent)
    if not may_stop(actor, agent):
        raise NotEligible(
            "Stopping needs the supervisor role" + (", or the agent's owner." if agent else ".")
        )
    if not Stop.objects.filter(agent=agent, run=run).exists():
        started = Stop.objects.create(agent=agent, run=run, stopped_by=actor, reason=reason)
        _record(Event.STOPPED, agent, run, actor, reason, {STORED: read_columns(started, "created_at")})
    now, requests = timezone.now(), _requests_in(agent, run)
    # An approval's deadline is later than its use, which lets the index find those used lately.
    replayable = requests.filter(status=Status.REDEEMED, expires_at__gt=now - REPLAY_WINDOW)
    replayable.exclude(attempt_digest="").update(attempt_digest="")
    return cancel_open(requests, Cause.STOPPED, now, actor=actor.actor, reason=reason)


@log.transaction()
def resume(agent: Agent | None, run: str = "", *, actor: User, reason: str = "") -> None:
    """Lift the stop on exactly this scope. A wider or narrower one stays."""
    actor, agent = _lock_scope(actor, agent)
    if not actor.is_supervisor:
        raise NotEligible("Resuming needs the supervisor role.")
    if Stop.objects.filter(agent=agent, run=run).delete()[0]:
        _record(Event.RESUMED, agent, run, actor, conceal_note(reason), {})


@log.transaction()
def steer(agent: Agent, run: str, *, actor: User, text: str) -> Instruction:
    actor, agent = lock_person(actor), lock_agent(agent.pk)
    if not may_stop(actor, agent):
        raise NotEligible("Steering needs the supervisor role, or the agent's owner.")
    instruction = Instruction(agent=agent, run=run, text=text, author=actor)
    conceal_instruction(instruction)
    instruction.save(force_insert=True)
    payload = {
        "name": actor.username,
        "text": instruction.text,
        STORED: read_columns(instruction, "created_at"),
    }
    _record_instruction(Event.INSTRUCTION_SENT, instruction, actor, payload)
    return instruction


@log.transaction()
def acknowledge_instruction(instruction_id: UUID, *, agent: Agent) -> Instruction:
    instruction = lock_agent(agent.pk).instructions.filter(pk=instruction_id).first()
    if instruction is None:
        raise NotFound("This agent has no such instruction.")
    if instruction.acknowledged_at is None:
        instruction.acknowledged_at = timezone.now()
        instruction.save(update_fields=["acknowledged_at"])
        drop_secrets(instruction.pk)
        payload = {STORED: read_columns(instruction, "acknowledged_at")}
        _record_instruction(Event.INSTRUCTION_ACKNOWLEDGED, instruction, agent, payload)
    return instruction


def cancel_open(
    requests: QuerySet[ApprovalRequest], cause: Cause, now: datetime, *, actor: str, reason: str
) -> int:
    """Cancel those of these requests that are open. The caller has locked their agents."""
    count = 0
    for approval in _in_batches(requests.filter(status__in=OPEN)):
        if approval.is_overdue(now):
            apply_deadlines(approval, now)
        else:
            settle(approval, Status.CANCELLED, cause, now, actor=actor, reason=reason)
            approval.save_progress()
            count += 1
    return count


def _in_batches(requests: QuerySet[ApprovalRequest], size: int = 200) -> Iterable[ApprovalRequest]:
    ids = list(requests.values_list("pk", flat=True))
    for start in range(0, len(ids), size):
        yield from ApprovalRequest.objects.filter(pk__in=ids[start : start + size]).select_related("agent")


def _lock_scope(actor: User, agent: Agent | None) -> tuple[User, Agent | None]:
    actor = lock_person(actor)
    if agent:
        return actor, lock_agent(agent.pk)
    lock_all_agents()
    return actor, None


def _requests_in(agent: Agent | None, run: str) -> QuerySet[ApprovalRequest]:
    requests = ApprovalRequest.objects.filter(agent=agent) if agent else ApprovalRequest.objects.all()
    return requests.filter(run=run) if run else requests


def _record(
    event: Event, agent: Agent | None, run: str, actor: User, reason: str, more: dict[str, Any]
) -> None:
    log.record(
        event,
        actor=actor.actor,
        tags={"agent": agent.name if agent else "", "run": run},
        data={"scope": "run" if run else "agent" if agent else "everything"},
        payload={"name": actor.username, "reason": reason, **more},
    )


def _record_instruction(
    event: Event, instruction: Instruction, actor: User | Agent, payload: dict[str, Any]
) -> None:
    tags = {"agent": instruction.agent.name, "run": instruction.run}
    log.record(
        event, actor=actor.actor, tags=tags, data={"instruction": str(instruction.pk)}, payload=payload
    )
