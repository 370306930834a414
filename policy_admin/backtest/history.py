"""Reads stored requests as they stood at the time, a few at once."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.events import Event
from approvals.models import ApprovalRequest, Cause, Channel, Decision, Purchase, Status
from audit.models import Entry
from policy import Choice, Handling

# A request can hold a megabyte.
CHUNK = 100
UNUSED = ("context", "attachments", "findings", "assessment", "impact", "comment")
CONTENT = (*UNUSED, "arguments", "original_arguments", "facts", "reason", "outcome")


class ActiveSpan(NamedTuple):
    """From `start` until `end`, the call had run or still might."""

    start: datetime
    approved: datetime | None
    end: datetime | None


class Answer(TextChoices):
    """What people said to a call."""

    APPROVED = "approved", gettext_lazy("Approved")
    GRANTED = "granted", gettext_lazy("Standing approval")
    """A standing approval covered it."""
    EDITED = "edited", gettext_lazy("Edited")
    REJECTED = "rejected", gettext_lazy("Rejected")
    """Or its approval was taken back."""
    OBSERVED = "observed", gettext_lazy("Observed")
    """It went ahead in observe mode, and nobody was asked."""
    TERMINAL = "terminal", gettext_lazy("Left to the terminal")
    """Sayso does not learn the answer, or who gave it."""
    NONE = "unanswered", gettext_lazy("Unanswered")


class Revision(NamedTuple):
    approval: ApprovalRequest
    arguments: dict[str, Any]
    life: ActiveSpan
    fate: str
    answer: Answer
    is_edit: bool = False


def select_newest(requests: QuerySet[ApprovalRequest], last: int | None) -> QuerySet[ApprovalRequest]:
    """Fixed at both ends, since agents go on asking meanwhile."""
    times = requests.order_by("-created_at").values_list("created_at", flat=True)
    if (newest := times.first()) is None:
        return requests.none()
    requests = requests.filter(created_at__lte=newest)
    oldest = times.filter(created_at__lte=newest)[last - 1 : last].first() if last else None
    return requests.filter(created_at__gte=oldest) if oldest else requests


def select_held(requests: QuerySet[ApprovalRequest]) -> QuerySet[ApprovalRequest]:
    """Those that the policy of the day held for a person, or would have but for observe mode."""
    return requests.filter(handling__in=(Handling.ASK, Handling.REVIEW)).exclude(status=Status.DENIED)


def select_refused() -> QuerySet[ApprovalRequest]:
    """Those that a person rejected, edited or took back. As a union, since OR would read every row."""
    ended = Q(status__in=(Status.REJECTED, Status.CANCELLED), cause=Cause.PERSON)
    edited = Decision.objects.filter(choice=Choice.EDIT).values("request")
    return ApprovalRequest.objects.filter(
        pk__in=ApprovalRequest.objects.filter(ended).values("pk").union(edited)
    )


def each_revision(requests: QuerySet[ApprovalRequest]) -> Iterator[Revision]:
    """An edited request gives two: what the agent sent, and what people made of it in the end."""
    now = timezone.now()
    requests = requests.annotate(by_hand=_approved_by_hand())
    for approval in requests.select_related("agent__team").defer(*UNUSED).iterator(CHUNK):
        life, fate = _trace(approval), approval.as_of(now).status_label
        if approval.observed:
            fate = _("%(status)s, in observe mode") % {"status": fate}
        answer = _read_answer(approval, life, by_hand=approval.by_hand)
        if not approval.is_edited:
            yield Revision(approval, approval.arguments, life, fate, answer)
            continue
        edits = sorted(approval.decisions.filter(choice=Choice.EDIT).values_list("created_at", flat=True))
        until = ActiveSpan(life.start, None, edits[0])
        yield Revision(approval, approval.original_arguments, until, _("Edited"), Answer.EDITED)
        life, fate = life._replace(start=edits[-1]), _("%(status)s, as edited") % {"status": fate}
        yield Revision(approval, approval.arguments, life, fate, answer, is_edit=True)


def person_approvals(*, beside: QuerySet[ApprovalRequest]) -> Iterator[tuple[ApprovalRequest, ActiveSpan]]:
    """Those in the runs of these requests."""
    in_runs = ApprovalRequest.objects.filter(agent__in=beside.values("agent"), run__in=beside.values("run"))
    for approval in in_runs.filter(_approved_by_hand()).exclude(run="").defer(*CONTENT).iterator():
        if (life := _trace(approval)).approved:
            yield approval, life


def stored_purchases(*, besides: QuerySet[ApprovalRequest]) -> Iterator[tuple[Purchase, ActiveSpan]]:
    purchases = Purchase.objects.exclude(request__in=besides).select_related("request")
    for purchase in purchases.defer("item", *(f"request__{name}" for name in CONTENT)).iterator():
        yield purchase, _trace(purchase.request)


def _approved_by_hand() -> Exists:
    approvals = Decision.objects.filter(request=OuterRef("pk"), choice=Choice.APPROVE)
    return Exists(approvals.exclude(channel=Channel.STANDING_APPROVAL))


def _read_answer(approval: ApprovalRequest, life: ActiveSpan, *, by_hand: bool) -> Answer:
    if approval.status in (Status.REJECTED, Status.CANCELLED) and approval.cause == Cause.PERSON:
        return Answer.REJECTED
    if approval.observed:
        return Answer.OBSERVED
    if approval.cause == Cause.TERMINAL:
        return Answer.TERMINAL
    if not (life.approved and approval.approvals_given):
        return Answer.NONE
    return Answer.APPROVED if by_hand else Answer.GRANTED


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
