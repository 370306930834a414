"""Edit, review the difference, activate."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.authentication import authenticated_recently
from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import ask_to_confirm
from approvals.actions.policies import activate_policy
from approvals.versions import find_version
from core.errors import Conflict, NotPermitted
from core.visible_text import one_line
from policy import ready_policies
from policy_admin.drafts import Draft, load_draft, read_base, read_draft
from policy_admin.forms import CallForm
from policy_admin.views.diffs import show_changes

NOTE_LENGTH = 200
KEPT_DRAFT = "policy_draft"


@person_required(Role.ADMIN, Role.AUDITOR)
def edit(request: PersonRequest) -> HttpResponse:
    if request.method != "POST":
        return _open(request) if request.user.is_admin else redirect("policy_versions")
    if not request.user.is_admin:
        raise NotPermitted(_("Only an admin may change the policy."))
    draft, based_on, step = read_draft(request), read_base(request), request.POST.get("step")
    if draft.problems or step == "edit":
        return _show_editor(request, draft, based_on, chosen=True)
    note = one_line(request.POST.get("note", ""), NOTE_LENGTH)
    if step != "activate":
        return show_review(request, draft, based_on, note)
    if authenticated_recently(request):
        return _activate(request, draft, based_on, note)
    # A policy can let any call through, so it is guarded like all that gives access.
    request.session[KEPT_DRAFT] = draft.text, based_on, note
    return ask_to_confirm(request, reverse("policy_review"))


@person_required(Role.ADMIN)
def resume_review(request: PersonRequest) -> HttpResponse:
    """Where its author comes back to after confirming who they are."""
    if KEPT_DRAFT not in request.session:
        return redirect("policy")
    text, based_on, note = request.session[KEPT_DRAFT]
    return show_review(request, load_draft(text), based_on, note)


def _open(request: PersonRequest) -> HttpResponse:
    active = find_version()
    ready = next((each for each in ready_policies() if each.name == request.GET.get("start")), None)
    return _show_editor(request, Draft((ready or active).text), active.number, chosen=bool(ready))


def _show_editor(request: PersonRequest, draft: Draft, based_on: int, *, chosen: bool) -> HttpResponse:
    """Unless this text was `chosen`, the page puts back a draft that the browser has kept."""
    context = {
        "draft": draft,
        "based_on": based_on,
        "chosen": chosen,
        "active": find_version(),
        "ready": ready_policies(),
        "call": CallForm(),
    }
    return render(request, "policy_admin/editor.html", context, status=400 if draft.problems else 200)


def show_review(request: PersonRequest, draft: Draft, based_on: int, note: str) -> HttpResponse:
    active = find_version()
    context = {
        "draft": draft,
        "based_on": based_on,
        "active": active,
        "changes": show_changes(active.text, draft.text),
        "note": note,
    }
    return render(request, "policy_admin/review.html", context)


def _activate(request: PersonRequest, draft: Draft, based_on: int, note: str) -> HttpResponse:
    try:
        version = activate_policy(draft.text, note=note, based_on=based_on, actor=request.user)
    except Conflict:
        return show_review(request, draft, based_on, note)
    request.session.pop(KEPT_DRAFT, None)
    messages.success(request, _("Version %(number)s is active.") % {"number": version.number})
    return redirect("policy")
