"""Editing a call: change it, see the diff and the new risk, then send it."""

import copy
import hashlib
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.permissions import PersonRequest, person_required
from approvals.actions.decide import edit_request, edit_would_count, preview_edit
from approvals.actions.decision_records import CONFIRMATION, DecisionInput
from approvals.actions.expire import read_request
from approvals.actions.transitions import ensure_pending
from approvals.assessments import Assessment
from approvals.eligibility import can_see, reason_channel_refused
from approvals.errors import ConfirmationRequired, NotEligible, StaleRevision
from approvals.events import Event
from approvals.forms import EditForm
from approvals.hidden_values import show_to, show_to_decider
from approvals.models import ApprovalRequest, Status
from approvals.views import call
from approvals.views.decisions import via_browser
from approvals.views.detail import find_denials
from approvals.views.edit_fields import make_fields, read_fields
from approvals.views.inbox_list import read_query
from audit.models import Entry, Payload
from core import jsontext
from core.errors import Refusal


@person_required()
def edit(request: PersonRequest, id: UUID) -> HttpResponse:
    approval = read_request(id, viewer=request.user)
    context: dict[str, Any] = {"approval": approval, "query": read_query(request)}
    if request.method != "POST":
        _ensure_editable(request, approval)
        if reason_channel_refused(via_browser(request), approval):
            return redirect(f"{reverse('confirm_identity')}?{urlencode({'next': request.get_full_path()})}")
        context |= {
            "fields": make_fields(show_to(request.user, approval).arguments, whole=False),
            "revision": approval.revision,
        }
        return render(request, "approvals/inbox/edit.html", context)

    form = EditForm.read(request)
    # Whatever goes wrong from here on, the page comes back with what was typed.
    drawn = copy.copy(approval)
    drawn.arguments, drawn.assessment = _read_arguments(approval, form["revision"]), Assessment()
    fields = make_fields(show_to(request.user, drawn).arguments, whole="arguments" in request.POST)
    fields, arguments = read_fields(fields, request.POST)
    context |= {"fields": fields, "revision": form["revision"], "reason": form["reason"]}
    try:
        _ensure_editable(request, approval, form["revision"])
        if arguments is not None and form["step"] == "as_json":
            context["fields"] = make_fields(arguments, whole=True)
        elif arguments is not None and form["step"] != "change":
            context |= _preview(request, approval, arguments)
            if form["step"] == "send":
                return _send(request, approval, arguments, form, context["previewed"])
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "approvals/inbox/edit.html", context)


def _read_arguments(approval: ApprovalRequest, revision: int) -> dict[str, Any]:
    """Those that the form was drawn from. Its fields are numbered, so another revision's would misname them."""
    if revision != approval.revision:
        entries = Entry.objects.filter(request=str(approval.pk), type__in=[Event.SUBMITTED, Event.DECIDED])
        of_revision = [entry.seq for entry in entries if entry.decoded.data["revision"] == revision]
        if made_it := Payload.objects.filter(seq__in=of_revision).order_by("seq").first():
            return dict(made_it.content["arguments"])
    return dict(approval.arguments)


def _ensure_editable(request: PersonRequest, approval: ApprovalRequest, revision: int | None = None) -> None:
    ensure_pending(approval)
    if revision not in (None, approval.revision):
        raise StaleRevision(_("Somebody else edited this request meanwhile. Go back and read it again."))
    if denial := find_denials(approval, request.user, has_approved=False).edit:
        raise NotEligible(denial)


def _preview(request: PersonRequest, approval: ApprovalRequest, arguments: dict[str, Any]) -> dict[str, Any]:
    if len(jsontext.dumps(arguments).encode()) > settings.MAX_BODY_BYTES:
        raise Refusal(_("The edited call is too large for the agent to redeem. Make it smaller."))
    shown = preview_edit(revised := copy.copy(approval), arguments, request.user)
    would_count = edit_would_count(
        revised, DecisionInput(request.user, via_browser(request), confirm=CONFIRMATION)
    )
    return {
        "revised": shown,
        "call": call.lay_out(shown),
        "changes": call.show_changes(show_to_decider(approval).arguments, shown.arguments),
        "would_count": would_count,
        "previewed": _digest_preview(revised, would_count=would_count),
    }


def _digest_preview(revised: ApprovalRequest, *, would_count: bool) -> str:
    """Of all that the preview says. The policy, the spending or the person's roles may change after it."""
    shown = ("arguments", "risk", "findings", "rule", "approvals_needed")
    said = [would_count, revised.assessment.message, revised.requirements.confirm]
    said += [getattr(revised, name) for name in shown]
    return hashlib.sha256(jsontext.dumps(said).encode()).hexdigest()


def _send(
    request: PersonRequest,
    approval: ApprovalRequest,
    arguments: dict[str, Any],
    form: dict[str, Any],
    previewed: str,
) -> HttpResponse:
    if form["confirm"] not in ("", CONFIRMATION):
        raise ConfirmationRequired(
            _("Type CONFIRM in capitals, or leave the field empty to send without approving.")
        )
    if form["previewed"] != previewed:
        raise Refusal(_("This has changed since you checked it, so nothing was sent. Check it again."))
    decision = DecisionInput(request.user, via_browser(request), form["reason"], form["confirm"])
    edited = edit_request(approval.pk, decision, revision=form["revision"], arguments=arguments)
    if not can_see(request.user, edited):
        messages.success(request, _("Edited. It has moved to another team, so it is no longer yours to see."))
        return redirect(reverse("inbox") + read_query(request))
    approved = edited.status == Status.APPROVED
    messages.success(
        request, _("Edited and approved.") if approved else _("Edited. It is waiting for approval.")
    )
    return redirect(edited.get_absolute_url() + read_query(request))
