"""Edit, review the difference, activate."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.authentication import authenticated_recently
from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import ask_to_confirm
from approvals.actions.policies import activate_policy
from approvals.models import PolicyVersion
from approvals.versions import find_base
from core.errors import Conflict, NotPermitted
from core.visible_text import one_line
from policy import BUILTIN_TEXT, ready_policies
from policy_admin.drafts import NOTE_LENGTH, Draft, load_draft, read_base, read_draft
from policy_admin.forms import CallForm
from policy_admin.views.choosing import link_to, read_name, render_page
from policy_admin.views.diffs import show_changes

KEPT_DRAFT = "policy_draft"


@person_required(Role.ADMIN, Role.AUDITOR)
def edit(request: PersonRequest) -> HttpResponse:
    active = find_base(read_name(request))
    if request.method != "POST":
        if request.user.is_admin:
            return _open(request, active)
        return redirect(link_to("policy_versions", active.name))
    if not request.user.is_admin:
        raise NotPermitted(_("Only an admin may change the policy."))
    draft, based_on, step = read_draft(request), read_base(request), request.POST.get("step")
    if draft.problems or step == "edit":
        return _show_editor(request, active, draft, based_on, chosen=True)
    note = one_line(request.POST.get("note", ""), NOTE_LENGTH)
    if step != "activate":
        return show_review(request, active, draft, based_on, note)
    if authenticated_recently(request):
        return _activate(request, active.name, draft, based_on, note)
    # A policy can let any call through, so it is guarded like all that gives access.
    request.session[f"{KEPT_DRAFT}:{active.name}"] = draft.text, based_on, note
    return ask_to_confirm(request, link_to("policy_review", active.name))


@person_required(Role.ADMIN)
def resume_review(request: PersonRequest) -> HttpResponse:
    """Where its author comes back to after confirming who they are."""
    active = find_base(read_name(request))
    if not (kept := request.session.get(f"{KEPT_DRAFT}:{active.name}")):
        return redirect(link_to("policy", active.name))
    text, based_on, note = kept
    return show_review(request, active, load_draft(text), based_on, note)


def _open(request: PersonRequest, active: PolicyVersion) -> HttpResponse:
    ready = next((each for each in ready_policies() if each.name == request.GET.get("start")), None)
    draft = Draft((ready or active).text or BUILTIN_TEXT)
    return _show_editor(request, active, draft, active.number, chosen=bool(ready))


def _show_editor(
    request: PersonRequest, active: PolicyVersion, draft: Draft, based_on: int, *, chosen: bool
) -> HttpResponse:
    """Unless this text was `chosen`, the page puts back a draft that the browser has kept."""
    context = {
        "draft": draft,
        "based_on": based_on,
        "chosen": chosen,
        "unchanged": active.text or BUILTIN_TEXT,
        "ready": ready_policies(),
        "call": CallForm(),
    }
    return render_page(request, "editor", active, context, status=400 if draft.problems else 200)


def show_review(
    request: PersonRequest, active: PolicyVersion, draft: Draft, based_on: int, note: str
) -> HttpResponse:
    context = {
        "draft": draft,
        "based_on": based_on,
        "changes": show_changes(active.text, draft.text),
        "note": note,
    }
    return render_page(request, "review", active, context)


def _activate(request: PersonRequest, name: str, draft: Draft, based_on: int, note: str) -> HttpResponse:
    try:
        version = activate_policy(draft.text, name=name, note=note, based_on=based_on, actor=request.user)
    except Conflict:
        return show_review(request, find_base(name), draft, based_on, note)
    request.session.pop(f"{KEPT_DRAFT}:{name}", None)
    messages.success(request, _("Version %(number)s is active.") % {"number": version.number})
    return redirect(link_to("policy", name))
