"""Reads stored requests as they stood at the time, a few at once."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.events import Event
from approvals.models import ApprovalRequest, Channel, Decision, Purchase, Status
from audit.models import Entry
from policy import Choice
from policy_admin.backtest.report import Terms

# A request can hold a megabyte.
CHUNK = 100
UNUSED = ("context", "attachments", "findings", "assessment", "impact", "comment")
CONTENT = (*UNUSED, "arguments", "original_arguments", "facts", "reason", "outcome")


class ActiveSpan(NamedTuple):
    """From `start` until `end`, the call had run or still might."""

    start: datetime
    approved: datetime | None
    end: datetime | None


class Revision(NamedTuple):
    approval: ApprovalRequest
    arguments: dict[str, Any]
    terms: Terms
    risk: str
    life: ActiveSpan
    fate: str
    is_edit: bool = False


def each_revision(requests: QuerySet[ApprovalRequest]) -> Iterator[Revision]:
    """An edited request gives two: what the agent sent, and what people made of it in the end."""
    now = timezone.now()
    for approval in requests.select_related("agent__team").defer(*UNUSED).iterator(CHUNK):
        life, fate = _trace(approval), str(Status(approval.as_of(now).status).label)
        if approval.observed:
            fate = _("%(status)s, in observe mode") % {"status": fate}
        if not approval.is_edited:
            yield Revision(approval, approval.arguments, Terms.of(approval), approval.risk, life, fate)
            continue
        edits = sorted(approval.decisions.filter(choice=Choice.EDIT).values_list("created_at", flat=True))
        if submitted := _find_entry(approval, Event.SUBMITTED):
            terms, until = Terms.from_log(submitted.decoded.data), ActiveSpan(life.start, None, edits[0])
            yield Revision(approval, approval.original_arguments, terms, submitted.risk, until, _("Edited"))
        life, fate = life._replace(start=edits[-1]), _("%(status)s, as edited") % {"status": fate}
        yield Revision(
            approval, approval.arguments, Terms.of(approval), approval.risk, life, fate, is_edit=True
        )


def person_approvals() -> Iterator[tuple[ApprovalRequest, ActiveSpan]]:
    by_hand = Decision.objects.filter(request=OuterRef("pk"), choice=Choice.APPROVE)
    by_hand = by_hand.exclude(channel=Channel.STANDING_APPROVAL)
    for approval in (
        ApprovalRequest.objects.filter(Exists(by_hand)).exclude(run="").defer(*CONTENT).iterator()
    ):
        if (life := _trace(approval)).approved:
            yield approval, life


def stored_purchases(*, besides: QuerySet[ApprovalRequest]) -> Iterator[tuple[Purchase, ActiveSpan]]:
    purchases = Purchase.objects.exclude(request__in=besides).select_related("request")
    for purchase in purchases.defer("item", *(f"request__{name}" for name in CONTENT)).iterator():
        yield purchase, _trace(purchase.request)


def _trace(approval: ApprovalRequest) -> ActiveSpan:
    status, start = approval.status, approval.created_at
    had_enough = status != Status.DENIED and approval.approvals_given >= approval.approvals_needed
    was_approved = had_enough or approval.observed
    approved = approval.decided_at if was_approved else None
    if status == Status.REDEEMED:
        return ActiveSpan(start, approved, None)
    if status in (Status.PENDING, Status.APPROVED, Status.EXPIRED):
        return ActiveSpan(start, approved, approval.expires_at)
    # Only the log knows when an approval was taken back.
    cancelled = _find_entry(approval, Event.CANCELLED) if was_approved else None
    return ActiveSpan(start, approved, cancelled.time if cancelled else approval.decided_at)


def _find_entry(approval: ApprovalRequest, event: Event) -> Entry | None:
    # Filtered here, or the database might choose its index of types, which holds nearly every entry.
    return next(
        (entry for entry in Entry.objects.filter(request=str(approval.pk)) if entry.type == event), None
    )
