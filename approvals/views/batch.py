"""Several requests at once: every call is listed in full before the one confirmation."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.permissions import PersonRequest, person_required
from approvals.actions.decide import BatchResult, decide_batch
from approvals.actions.decision_records import DecisionInput
from approvals.api.serializers.inputs import MAX_BATCH
from approvals.eligibility import has_approved, reason_cannot_decide, reason_channel_refused
from approvals.forms import BatchForm
from approvals.models import ApprovalRequest, Status
from approvals.views.decisions import via_browser
from approvals.views.detail import allow_media, describe_call, find_denials
from approvals.views.inbox_list import ROW_COLUMNS, read_query
from core.db.sizes import size_of
from core.errors import Refusal
from policy import Choice

# Each call can be a megabyte. One that does not fit is named, and cannot be approved from here.
MAX_SHOWN_BYTES = 500_000


@person_required()
def batch(request: PersonRequest) -> HttpResponse:
    if request.method == "POST":
        return _decide(request)
    return _show(
        request, [id for id, _revision in _read_pairs([f"{id}:0" for id in request.GET.getlist("id")])]
    )


def _show(request: PersonRequest, ids: list[UUID], reason: str = "") -> HttpResponse:
    items = list(_describe_all(request, ids))
    pending = [item["approval"] for item in items if item["approval"].status == Status.PENDING]
    context = {
        "items": items,
        "reason": reason,
        "query": read_query(request),
        "approvable": sum(not item["denial"] for item in items),
        "rejectable": sum(not reason_cannot_decide(request.user, each) for each in pending),
    }
    response = render(request, "approvals/inbox/batch.html", context)
    allow_media(response)
    return response


def _describe_all(request: PersonRequest, ids: list[UUID]) -> Iterator[dict[str, Any]]:
    found = (
        ApprovalRequest.objects.calls().visible_to(request.user).filter(pk__in=ids).select_related("agent")
    )
    room, now = MAX_SHOWN_BYTES, timezone.now()
    rows: Any = found.only(*ROW_COLUMNS, "requirements").annotate(size=size_of(ApprovalRequest))
    for row in rows.order_by("expires_at"):
        if row.size > room:
            yield {
                "approval": row.as_of(now),
                "denial": _("It is too long to show here. Open it to read it."),
            }
        elif approval := found.filter(pk=row.pk).first():
            room -= row.size
            approval.as_of(now)
            denial = _find_obstacle(request, approval)
            yield describe_call(approval, request.user, now) | {"denial": denial}


def _find_obstacle(request: PersonRequest, approval: ApprovalRequest) -> str | None:
    if approval.status != Status.PENDING:
        return _("It is no longer pending.")
    return (
        find_denials(approval, request.user, has_approved=has_approved(request.user, approval)).approve
        or reason_channel_refused(via_browser(request), approval)
        or (_("It needs CONFIRM typed on its own page.") if approval.requirements.confirm else None)
    )


def _decide(request: PersonRequest) -> HttpResponse:
    form = BatchForm.read(request)
    choice = Choice(form["decision"])
    # Each button has its own list: what the page said that this button would decide.
    seen = _read_pairs(request.POST.getlist(choice))
    results = decide_batch(choice, DecisionInput(request.user, via_browser(request), form["reason"]), seen)
    if summary := _sum_up(results):
        messages.success(request, summary)
    if not (left := [result for result in results if result.refusal]):
        return redirect(reverse("inbox") + read_query(request))
    reasons = " ".join(dict.fromkeys(str(result.refusal) for result in left))
    messages.error(request, _("These were not decided. %(reasons)s") % {"reasons": reasons})
    return _show(request, [result.id for result in left], form["reason"])


def _sum_up(results: list[BatchResult]) -> str:
    counts = Counter(result.status for result in results if result.refusal is None)
    approved, waiting, rejected = counts[Status.APPROVED], counts[Status.PENDING], counts[Status.REJECTED]
    sentences = {
        ngettext("Approved %(count)d request.", "Approved %(count)d requests.", approved): approved,
        ngettext(
            "%(count)d request has your approval and needs somebody else's.",
            "%(count)d requests have your approval and need somebody else's.",
            waiting,
        ): waiting,
        ngettext("Rejected %(count)d request.", "Rejected %(count)d requests.", rejected): rejected,
    }
    return " ".join(sentence % {"count": count} for sentence, count in sentences.items() if count)


def _read_pairs(values: list[str]) -> list[tuple[UUID, int]]:
    if len(values) > MAX_BATCH:
        raise Refusal(_("A batch holds at most %(count)d requests.") % {"count": MAX_BATCH})
    try:
        return [(UUID(id), int(revision)) for id, revision in (value.split(":") for value in values)]
    except ValueError:
        raise Refusal(_("This selection is damaged. Select the requests again.")) from None
