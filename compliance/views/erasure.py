"""The page on which an admin finds requests and erases them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import ngettext

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.models import ApprovalRequest
from approvals.views.inbox_list import ROW_COLUMNS
from compliance.actions.erasure_by_search import Preview, PreviewChanged, erase_previewed, preview_erasure
from compliance.forms import ErasureForm, ErasureSearchForm

MAX_LISTED = 200


@person_required(Role.ADMIN)
def erasure(request: PersonRequest) -> HttpResponse:
    """The search is posted, so that a customer's name does not end up in an address or a server's log."""
    search = ErasureSearchForm(request.POST or None)
    form = ErasureForm(request.POST if "token" in request.POST else None)
    context: dict[str, Any] = {"search": search, "form": form}
    if search.is_valid():
        typed, zone = search.cleaned_data, timezone.get_current_timezone()
        if form.is_valid():
            token, reason = request.POST["token"], form.cleaned_data["reason"]
            try:
                count = erase_previewed(typed, token, zone=zone, actor=request.user, reason=reason)
            except PreviewChanged:
                context["has_changed"] = True
            else:
                done = ngettext(
                    "Erased the content of %d request.", "Erased the content of %d requests.", count
                )
                messages.success(request, done % count)
                return redirect("erasure")
        context |= _describe(preview_erasure(typed, zone=zone), request)
    return render(request, "compliance/audit/erasure.html", context)


def _describe(preview: Preview, request: PersonRequest) -> dict[str, Any]:
    listed = ApprovalRequest.objects.filter(pk__in=preview.ids[:MAX_LISTED])
    return {
        "preview": preview,
        "listed": listed.select_related("agent").only(*ROW_COLUMNS).order_by("-created_at"),
        "readable": set(listed.visible_to(request.user).values_list("pk", flat=True)),
    }
