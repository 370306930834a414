"""Erases what a settled request said, from the log's payloads and from every table that holds a copy."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actions.checks import ensure_admin
from accounts.events import actor_of
from accounts.locks import lock_agent
from accounts.models import DEFAULT_POLICY, User
from approvals import events
from approvals.actions.secrets import conceal_note, drop_secrets
from approvals.actions.standing import end_standing_approvals
from approvals.actions.transitions import lock_request
from approvals.models import OPEN, ApprovalRequest, PolicyVersion, Purchase, RequestKind, StandingApproval
from approvals.policies import active_policy
from approvals.search import index_request, scrub_index
from audit import log
from audit.columns import STORED
from audit.entries import format_time
from audit.erasure import erase_payloads, scrub_journal
from audit.models import Entry
from audit.reading import batched, find_histories, read_headers
from compliance.verification.expected import work_out
from core.errors import Conflict, Refusal
from core.models import FormSubmission

MAX_REASON_LENGTH = 2000
BATCH_SIZE = 50

CONTENT = (
    *("arguments", "original_arguments", "facts", "context", "attachments", "findings"),
    *("reason", "impact", "on_behalf_of", "summary", "card", "comment", "sensitive"),
    # With the key, a digest would confirm a guess. The idempotency key's stays, or a retry could run it again.
    *("submitted_digest", "attempt_digest"),
)


class NotSettled(Conflict):
    code = "not_settled"


class AlreadyErased(Conflict):
    code = "already_erased"


def erase_request(request_id: UUID, *, actor: User | None, reason: str) -> int:
    """Returns how many requests were erased: this one, and those denied as repeats of it."""
    reason = _clean(reason)
    with log.transaction():
        ensure_admin(actor)
        approval, now = lock_request(request_id, None, kind=RequestKind.ANY)
        if approval.status in OPEN:
            raise NotSettled(
                f"This request is still {approval.status}. Reject or cancel it, or let it expire."
            )
        if approval.erased_at:
            raise AlreadyErased("This request's content has already been erased.")
        repeats = list(unerased_repeats(approval).values_list("pk", flat=True))
        _erase(approval, now, actor, reason, cause="person")
        for id in repeats:
            _erase(approval.agent.requests.get(pk=id), now, actor, reason, cause="person")
        _forget_forms()
    _scrub()
    return 1 + len(repeats)


def erase_requests(ids: Sequence[UUID], *, actor: User | None, reason: str) -> int:
    """Erase these settled requests and no others, a few to a transaction."""
    reason, total = _clean(reason), 0
    for batch in batched(ids, BATCH_SIZE):
        for agent_id in set(ApprovalRequest.objects.filter(pk__in=batch).values_list("agent", flat=True)):
            with log.transaction():
                ensure_admin(actor)
                total += _erase_of_agent(agent_id, batch, actor, reason, cause="person")
                _forget_forms()
    if total:
        _scrub()
    return total


def unerased_repeats(approval: ApprovalRequest) -> QuerySet[ApprovalRequest]:
    return ApprovalRequest.objects.filter(repeat_of=approval, erased_at=None)


def erasable_before(moment: datetime) -> QuerySet[ApprovalRequest]:
    return ApprovalRequest.objects.filter(created_at__lt=moment, erased_at=None).exclude(status__in=OPEN)


def erase_before(moment: datetime, *, reason: str, policy_name: str | None = None) -> int:
    """Erase every settled request that was made before this moment, a few to a transaction."""
    reason, total = _clean(reason), 0
    old = erasable_before(moment).filter(**({"policy_name": policy_name} if policy_name else {}))
    due = remaining = old.order_by("created_at").values_list("agent_id", "pk", "created_at")
    while batch := list(remaining[:BATCH_SIZE]):
        for agent_id in {agent_id for agent_id, _, _ in batch}:
            total += _erase_of_agent(agent_id, [id for _, id, _ in batch], None, reason, cause="retention")
        # Or each batch would first pass over all that were erased before it.
        remaining = due.filter(created_at__gte=batch[-1][2])
    if total:
        _scrub()
    return total


def apply_retention() -> None:
    """A request is kept for as long as the policy that judged it now says, or else as the server's setting does."""
    for name in {DEFAULT_POLICY, *PolicyVersion.objects.values_list("name", flat=True)}:
        seconds = active_policy(name).policy.retention_seconds
        if (
            kept := timedelta(seconds=seconds)
            if seconds
            else timedelta(days=min(settings.RETENTION_DAYS, 36_500))
        ):
            reason = f"Content is kept for {kept / timedelta(days=1):g} days."
            erase_before(timezone.now() - kept, reason=reason, policy_name=name)


@log.transaction()
def _erase_of_agent(agent_id: int, ids: list[UUID], actor: User | None, reason: str, *, cause: str) -> int:
    agent, now = lock_agent(agent_id), timezone.now()
    found = ApprovalRequest.objects.filter(pk__in=ids)
    due = [approval for approval in found if approval.agent_id == agent_id and not approval.erased_at]
    for approval in due:
        approval.agent = agent
        _erase(approval, now, actor, reason, cause=cause)
    return len(due)


def _forget_forms() -> None:
    """The answer to a recent form, such as an edit, may show it. They are encrypted, so which one is unknown."""
    FormSubmission.objects.exclude(response=None).update(response="")


def _scrub() -> None:
    scrub_index()
    scrub_journal()


def _clean(reason: str) -> str:
    reason = " ".join(reason.split())
    if not reason or len(reason) > MAX_REASON_LENGTH or "\0" in reason:
        raise Refusal(f"Give the reason for the erasure, in at most {MAX_REASON_LENGTH:,} characters.")
    return conceal_note(reason.encode(errors="replace").decode())


def _erase(approval: ApprovalRequest, now: datetime, actor: User | None, reason: str, *, cause: str) -> None:
    id = str(approval.pk)
    # From the log and not the rows, or erasing would make good whatever had been changed in them.
    logged = work_out(read_headers(seq for seq, _ in find_histories([id], type_prefix="")))
    stored = (logged[id].describe_remainder() if logged else {}) | {"erased_at": format_time(now)}
    _empty_row(approval, now)
    drop_secrets(approval.pk)
    approval.cooldowns.all().delete()
    Purchase.objects.filter(request=approval).update(item="")
    granted = StandingApproval.objects.filter(request=approval)
    end_standing_approvals(granted.running(now), now, actor=actor_of(actor))
    granted.update(signatures=[], scope=None)
    entries, payload = Entry.objects.filter(request=id), {"reason": reason, STORED: stored}
    erase_payloads(
        entries, actor=actor_of(actor), tags=events.tags_of(approval), payload=payload, cause=cause
    )


def _empty_row(approval: ApprovalRequest, now: datetime) -> None:
    blank = ApprovalRequest()
    for name in CONTENT:
        setattr(approval, name, getattr(blank, name))
    approval.assessment = approval.assessment.without_content()
    approval.outcome = approval.outcome and _only(approval.outcome, "status", "cost")
    approval.erased_at = now
    approval.save()
    index_request(approval)


def _only(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}
