"""Several requests at once: every call is listed in full before the one confirmation."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.permissions import PersonRequest, for_people
from approvals.actions.decide import decide_batch
from approvals.actions.votes import Vote
from approvals.api.bodies import MAX_BATCH
from approvals.eligibility import find_channel_obstacle, has_approved
from approvals.models import ApprovalRequest, Status
from approvals.pages import call
from approvals.pages.decisions import Comment, Form, via_browser
from approvals.pages.detail import find_obstacles
from audit.errors import Refusal
from policy import Choice


class BatchForm(Form):
    decision = forms.ChoiceField(choices=[("approve", "approve"), ("reject", "reject")])
    reason = Comment()


@for_people()
def batch(request: PersonRequest) -> HttpResponse:
    if request.method == "POST":
        return _decide(request)
    ids = [id for id, _revision in _read_pairs([f"{id}:0" for id in request.GET.getlist("id")])]
    found = ApprovalRequest.objects.visible_to(request.user).filter(pk__in=ids).select_related("agent")
    items = [_describe(request, each.as_of(timezone.now())) for each in found.order_by("expires_at")]
    context = {
        "items": items,
        "approvable": sum(not item["obstacle"] for item in items),
        "rejectable": sum(item["approval"].status == Status.PENDING for item in items)
        if request.user.decides
        else 0,
    }
    return render(request, "desk/batch.html", context)


def _describe(request: PersonRequest, approval: ApprovalRequest) -> dict[str, Any]:
    if approval.status != Status.PENDING:
        obstacle: str | None = _("It is no longer pending.")
    else:
        obstacle = (
            find_obstacles(approval, request.user, has_approved=has_approved(request.user, approval)).approve
            or find_channel_obstacle(via_browser(request), approval)
            or (_("It needs CONFIRM typed on its own page.") if approval.confirm else None)
        )
    return {"approval": approval, "call": call.lay_out(approval), "obstacle": obstacle}


def _decide(request: PersonRequest) -> HttpResponse:
    form = BatchForm.read(request)
    choice = Choice(form["decision"])
    # Each button has its own list: what the page said that this button would decide.
    seen = _read_pairs(request.POST.getlist(choice))
    results = decide_batch(choice, Vote(request.user, via_browser(request), form["reason"]), seen)
    if done := sum(result.refusal is None for result in results):
        if choice is Choice.APPROVE:
            sentence = ngettext("Approved %(count)d request.", "Approved %(count)d requests.", done)
        else:
            sentence = ngettext("Rejected %(count)d request.", "Rejected %(count)d requests.", done)
        messages.success(request, sentence % {"count": done})
    if not (left := [result for result in results if result.refusal]):
        return redirect("inbox")
    reasons = " ".join(dict.fromkeys(str(result.refusal) for result in left))
    messages.error(request, _("These were not decided. %(reasons)s") % {"reasons": reasons})
    return redirect(f"{request.path}?{'&'.join(f'id={result.id}' for result in left)}")


def _read_pairs(values: list[str]) -> list[tuple[UUID, int]]:
    if len(values) > MAX_BATCH:
        raise Refusal(_("A batch holds at most %(count)d requests.") % {"count": MAX_BATCH})
    try:
        return [(UUID(id), int(revision)) for id, revision in (value.split(":") for value in values)]
    except ValueError:
        raise Refusal(_("This selection is damaged. Select the requests again.")) from None
