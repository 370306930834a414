"""The Audit page's list of requests, and the story of one."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.models import ApprovalRequest
from approvals.views.detail import allow_media, describe_call
from approvals.views.timeline import read_timeline
from audit.models import Entry
from audit.reading import find_histories
from compliance.approvers import Approval, How
from compliance.forms import HOW_LABELS, RequestSearchForm
from compliance.requests import Listed, describe_requests, list_requests
from compliance.search import name_actors
from compliance.views.entries import PAGE_SIZE, describe_search, present_entries

MAX_ENTRIES = 200


@person_required(Role.AUDITOR)
@require_safe
def requests(request: PersonRequest) -> HttpResponse:
    return show_requests(request, RequestSearchForm(request.GET))


@person_required(Role.AUDITOR)
@require_safe
def story(request: PersonRequest, id: UUID) -> HttpResponse:
    [row] = describe_requests([get_object_or_404(ApprovalRequest.objects.select_related("agent"), pk=id)])
    seqs = [seq for seq, _request in find_histories([str(id)], type_prefix="")]
    entries = Entry.objects.filter(seq__in=seqs[:MAX_ENTRIES]).defer("subtrees").order_by("seq")
    context = describe_call(row.request, request.user, timezone.now()) | {
        "row": _present([row])[0],
        "timeline": read_timeline(row.request),
        "entries": present_entries(list(entries)),
        "has_more_entries": len(seqs) > MAX_ENTRIES,
    }
    response = render(request, "compliance/audit/story.html", context)
    allow_media(response)
    return response


def show_requests(request: PersonRequest, form: RequestSearchForm) -> HttpResponse:
    context = describe_search(form, "audit")
    if form.is_valid():
        before = form.cleaned_data["before"]
        page = list_requests(form.filter, before=before, limit=PAGE_SIZE)
        context |= {"rows": _present(page.rows), "older": page.next_before, "is_paged": bool(before)}
    return render(request, "compliance/audit/requests.html", context, status=200 if form.is_valid() else 400)


def _present(rows: list[Listed]) -> list[dict[str, Any]]:
    names = name_actors(actor for row in rows for actor in row.actors)
    return [
        {
            "call": row.request,
            "approvals": [_word(each, row.request, names) for each in row.approvals],
            "rejected_by": names.get(row.rejected_by or ""),
            "ran": row.ran,
        }
        for row in rows
    ]


def _word(approval: Approval, request: ApprovalRequest, names: dict[str, str]) -> dict[str, Any]:
    name = names.get(approval.actor or "")
    if How.STANDING_APPROVAL in approval.how:
        return {"how": _("%(name)s's standing approval") % {"name": name}}
    words = [str(HOW_LABELS[how]) for how in approval.how if how != How.STAND_IN]
    if approval.stands_in_for:
        words.append(_("standing in for %(name)s") % {"name": names[approval.stands_in_for]})
    if approval.revision != request.revision:
        words.append(_("before an edit"))
    return {"name": name, "how": ", ".join(words)}
