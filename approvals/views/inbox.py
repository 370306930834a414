"""The inbox, with one request open beside it. Its script fetches either half again by naming it in a header."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from accounts.models import Enrolment
from accounts.permissions import PersonRequest, person_required
from approvals.actions.expire import read_request
from approvals.eligibility import has_inbox
from approvals.forms import InboxFilterForm
from approvals.grants import list_in_force
from approvals.models import RequestKind, Status
from approvals.views import inbox_list
from approvals.views.decisions import via_browser
from approvals.views.detail import allow_media, describe_request
from risk import Risk


@person_required()
def inbox(request: PersonRequest, id: UUID | None = None) -> HttpResponse:
    person, part = request.user, request.headers.get("Sayso-Part")
    if id is None and not has_inbox(person):
        if part:
            return redirect("agents")  # This tells the script that it has lost its inbox.
        enrolment = {"may_enrol": bool(Enrolment.current()), "base_url": settings.BASE_URL}
        return render(request, "approvals/inbox/no_inbox.html", enrolment)
    prefetch_related_objects([person], "teams")
    filters = InboxFilterForm.read(request.GET)
    context: dict[str, Any] = {
        "filters": filters,
        "query": inbox_list.query_string(filters),
        "chosen": id is not None,
    }
    if part != "request" or not id:
        context |= inbox_list.list_inbox(person, filters, timezone.now())
    if part == "list":
        return render(request, "approvals/inbox/list.html", context)

    rows = context.get("rows", [])
    if open_id := id or (rows and rows[-1 if "last" in request.GET else 0].pk):
        approval = read_request(open_id, viewer=person, kind=RequestKind.ANY)
        context |= describe_request(approval, person, via_browser(request), timezone.now())
        context["pane"] = f"approvals/inbox/{'question' if approval.is_question else 'request'}.html"
        if approval.approvals_given:
            context["granted"] = list_in_force(person, timezone.now(), request=approval)
    if part == "request" and id:
        return render(request, context["pane"], context)
    context |= {
        "agent_names": inbox_list.agent_names(person),
        "risks": list(Risk),
        "statuses": Status.choices[1:],
    }
    response = render(request, "approvals/inbox/inbox.html", context)
    allow_media(response)
    return response
