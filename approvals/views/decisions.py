"""The decision bar's one form handler."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.authentication import authenticated_recently
from accounts.permissions import PersonRequest, person_required
from approvals.actions import standing
from approvals.actions.cancel import cancel_request
from approvals.actions.cooldowns import lift_cooldown
from approvals.actions.decide import approve_request, ask_agent, reject_request
from approvals.actions.decision_records import DecisionInput
from approvals.actions.escalate import escalate_request, extend_request
from approvals.actions.questions import answer_question
from approvals.actions.reassign import hand_over_request, take_over_request
from approvals.actions.transitions import find_request
from approvals.eligibility import Via
from approvals.forms import ActionForm
from approvals.models import Channel, RequestKind, Status
from core.errors import Refusal


def via_browser(request: PersonRequest) -> Via:
    return Via(Channel.BROWSER, authenticated_recently(request))


@require_POST
@person_required()
def act(request: PersonRequest, id: UUID) -> HttpResponse:
    """Answers the inbox's script with a sentence to show, and a plain form with the request's page."""
    try:
        status, message = 200, _perform(request, id, ActionForm.read(request))
    except Refusal as refusal:
        status, message = refusal.status, str(refusal)
    if "Sayso-Part" in request.headers:
        return JsonResponse({"message": message}, status=status)
    messages.add_message(request, messages.SUCCESS if status == 200 else messages.ERROR, message)
    return redirect("request", id)


def _perform(request: PersonRequest, id: UUID, form: dict[str, Any]) -> str:
    person, revision = request.user, form["revision"]
    reason = " ".join(filter(None, [form["preset"], form["reason"]]))
    decision = DecisionInput(person, via_browser(request), reason, form["confirm"])
    match form["action"]:
        case "approve":
            grant = _read_grant(request, id, form)
            approval = approve_request(id, decision, revision=revision, grant=grant)
            if grant:
                return _("Approved, with a standing approval: calls like this will go ahead without asking.")
            return _("Approved.") if approval.status == Status.APPROVED else _("Your approval is counted.")
        case "reject":
            reject_request(id, decision, revision=revision, allow_retry=form["allow_retry"])
            return _("Rejected.")
        case "ask":
            ask_agent(id, decision, revision=revision)
            return _("Sent back to the agent with your question.")
        case "answer":
            answer_question(id, replace(decision, reason=_read_answer(request, id, form)))
            return _("Answered.")
        case "escalate":
            escalate_request(id, actor=person, reason=reason)
            return _("Escalated to the supervisors.")
        case "extend":
            extend_request(id, actor=person, kind=RequestKind.ANY)
            return _("The deadline is extended.")
        case "hand_over":
            hand_over_request(id, actor=person, team=form["team"], seat=form["seat"], reason=reason)
            return _("Handed to the %(team)s team.") % {"team": form["team"]}
        case "take_over":
            take_over_request(id, actor=person, reason=reason)
            return _("It is now yours to decide.")
        case "take_back":
            approval = cancel_request(id, actor=person, reason=reason)
            if approval.decisions.filter(channel=Channel.STANDING_APPROVAL).exists():
                return _("The approval is taken back, and the standing approval that gave it has ended.")
            return _("The approval is taken back.")
    lift_cooldown(id, actor=person)
    return _("The agent may ask again.")


def _read_answer(request: PersonRequest, id: UUID, form: dict[str, Any]) -> str:
    choices = find_request(id, request.user, kind=RequestKind.QUESTION).arguments.get("choices", [])
    chosen = [choice for place, choice in enumerate(choices) if place == form["choice"]]
    return "\n\n".join(filter(None, [*chosen, form["reason"]]))


def _read_grant(request: PersonRequest, id: UUID, form: dict[str, Any]) -> standing.Grant | None:
    if not (reach := form["reach"]):
        return None
    grant = standing.Grant(max_uses=form["max_uses"] or standing.Grant.max_uses)
    if form["chooses"] and (scope := find_request(id, request.user).assessment.scope):
        ticked = request.POST.getlist("keep")
        grant = replace(
            grant, keep=[name for index, name in enumerate(scope.arguments) if str(index) in ticked]
        )
    return replace(grant, this_run=True) if reach == "run" else replace(grant, seconds=int(reach))
