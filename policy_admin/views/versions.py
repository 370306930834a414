from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.models import DEFAULT_POLICY, Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required
from approvals.actions.policies import activate_policy
from approvals.models import PolicyVersion
from approvals.versions import find_version
from core.errors import Conflict
from policy import PolicyError
from policy_admin.drafts import load_draft, read_base
from policy_admin.views.choosing import link_to, read_name, render_page
from policy_admin.views.diffs import show_changes

PAGE_SIZE = 50


@person_required(Role.ADMIN, Role.AUDITOR)
def list_versions(request: PersonRequest) -> HttpResponse:
    active = find_version(name=read_name(request))
    versions = PolicyVersion.objects.filter(name=active.name).select_related("author").defer("text")
    page = Paginator(versions, PAGE_SIZE).get_page(request.GET.get("page"))
    return render_page(request, "versions", active, {"page": page})


@person_required(Role.ADMIN, Role.AUDITOR)
def show_version(request: PersonRequest, number: int) -> HttpResponseBase:
    name = read_name(request)
    version = find_version(number, name=name)
    if request.method == "POST":
        return _roll_back(request, version)
    active = find_version(name=name)
    is_first = number == (0 if name == DEFAULT_POLICY else 1)
    context = {
        "version": version,
        "changes": None if is_first else show_changes(find_version(number - 1, name=name).text, version.text),
        "draft": load_draft(version.text),
        "undoing": show_changes(active.text, version.text),
    }
    return render_page(request, "version", active, context)


@person_required(Role.ADMIN)
@reauthentication_required
def _roll_back(request: PersonRequest, old: PolicyVersion) -> HttpResponse:
    note = f"Rolled back to version {old.number}"
    try:
        new = activate_policy(
            old.text, name=old.name, note=note, based_on=read_base(request), actor=request.user
        )
    except (Conflict, PolicyError) as error:
        messages.error(request, _("Nothing was changed. %(cause)s") % {"cause": error})
        return redirect(link_to("policy_version", old.name, old.number))
    numbers = {"new": new.number, "old": old.number}
    messages.success(request, _("Version %(new)s is active, with the text of version %(old)s.") % numbers)
    return redirect(link_to("policy_versions", old.name))
