from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required
from approvals.actions.policies import activate_policy
from approvals.models import PolicyVersion
from approvals.versions import find_version
from core.errors import Conflict
from policy import PolicyError
from policy_admin.drafts import load_draft, read_base
from policy_admin.views.diffs import show_changes

PAGE_SIZE = 50


@person_required(Role.ADMIN, Role.AUDITOR)
def list_versions(request: PersonRequest) -> HttpResponse:
    versions = PolicyVersion.objects.select_related("author").defer("text")
    page = Paginator(versions, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "policy_admin/versions.html", {"page": page, "active": find_version()})


@person_required(Role.ADMIN, Role.AUDITOR)
def show_version(request: PersonRequest, number: int) -> HttpResponseBase:
    version = find_version(number)
    if request.method == "POST":
        return _roll_back(request, version)
    active = find_version()
    context = {
        "version": version,
        "active": active,
        "changes": show_changes(find_version(number - 1).text, version.text) if number else [],
        "draft": load_draft(version.text),
        "undoing": show_changes(active.text, version.text),
    }
    return render(request, "policy_admin/version.html", context)


@person_required(Role.ADMIN)
@reauthentication_required
def _roll_back(request: PersonRequest, old: PolicyVersion) -> HttpResponse:
    note = f"Rolled back to version {old.number}"
    try:
        new = activate_policy(old.text, note=note, based_on=read_base(request), actor=request.user)
    except (Conflict, PolicyError) as error:
        messages.error(request, _("Nothing was changed. %(cause)s") % {"cause": error})
        return redirect("policy_version", old.number)
    numbers = {"new": new.number, "old": old.number}
    messages.success(request, _("Version %(new)s is active, with the text of version %(old)s.") % numbers)
    return redirect("policy_versions")
