from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from accounts.permissions import PersonRequest, person_required
from approvals.actions.reveal import NothingHidden, reveal_values
from approvals.actions.transitions import find_request
from approvals.errors import NotEligible
from approvals.models import RequestKind
from approvals.views.decisions import via_browser


@never_cache
@person_required()
def reveal(request: PersonRequest, id: UUID) -> HttpResponse:
    """A `GET` only offers it, so that a link or a reload reveals nothing."""
    approval = find_request(id, request.user, kind=RequestKind.ANY)
    values = None
    if request.method == "POST":
        try:
            values = reveal_values(id, actor=request.user, via=via_browser(request))
        except (NotEligible, NothingHidden) as refusal:
            messages.error(request, str(refusal))
            return redirect("request", id)
    context = {"approval": approval, "values": values and list(values.items())}
    return render(request, "approvals/inbox/reveal.html", context)
