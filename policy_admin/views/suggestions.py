"""What interrupts people most, and the rules drafted for it. The chosen ones go to the editor's review."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.models import ApprovalRequest
from approvals.versions import find_version
from core import jsontext
from core.errors import NotFound, Refusal
from policy_admin.drafts import load_draft, read_base
from policy_admin.views.choosing import link_to, read_name, render_page
from policy_admin.views.editor import show_review

# A page must answer in seconds. The command line reads further back.
REQUESTS = 1000
SECONDS = 8
REFUSAL_SECONDS = 10


@person_required(Role.ADMIN)
def suggest(request: PersonRequest) -> HttpResponse:
    from policy_admin.suggestions import survey_history  # PyYAML is slow to import.

    if request.method == "POST":
        return _review(request)
    visible, focus = ApprovalRequest.objects.calls().visible_to(request.user), None
    if "request" in request.GET:
        try:
            focus = visible.get(pk=UUID(request.GET["request"]))
        except (ValueError, ApprovalRequest.DoesNotExist):
            raise NotFound(_("There is no such request.")) from None
    active = find_version(name=focus.agent.policy if focus else read_name(request))
    survey = survey_history(
        active, visible, last=REQUESTS, seconds=SECONDS, refusal_seconds=REFUSAL_SECONDS, focus=focus
    )
    return render_page(request, "suggestions", active, {"survey": survey, "focus": focus})


def _review(request: PersonRequest) -> HttpResponse:
    """The form brings the rules as they were shown. An admin may write any rule, so they need no seal."""
    from policy_admin.suggestions import add_proposed

    active = find_version(name=read_name(request))
    if read_base(request) != active.number:
        messages.warning(
            request, _("The policy changed meanwhile. These suggestions are for the new version.")
        )
        return redirect(link_to("policy_suggestions", active.name))
    if not (rules := _read_rules(request)):
        messages.warning(request, _("Tick at least one rule."))
        return redirect(link_to("policy_suggestions", active.name))
    draft = load_draft(add_proposed(active.text, rules))
    return show_review(request, active, draft, active.number, _("Added suggested rules"))


def _read_rules(request: PersonRequest) -> list[dict[str, Any]]:
    shapes = {"name": str, "comment": str, "match": dict, "examples": list}
    try:
        rules = [rule for each in request.POST.getlist("rules") for rule in jsontext.parse(each)]
        if all(
            isinstance(({"examples": []} | rule)[key], kind) for rule in rules for key, kind in shapes.items()
        ):
            return rules
    except (jsontext.InvalidJSON, TypeError, KeyError):
        pass
    raise Refusal(_("The form does not hold the suggested rules. Reload the page."))
