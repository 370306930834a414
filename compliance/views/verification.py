from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from audit import bookmark


@person_required(Role.AUDITOR)
@require_http_methods(["GET", "POST"])
def verification(request: PersonRequest) -> HttpResponse:
    """The part of the Audit page that says what was verified. A POST asks the periodic work to verify it all."""
    if request.method == "GET":
        return render(request, "compliance/audit/verification.html")
    bookmark.ask()
    return redirect("audit")
