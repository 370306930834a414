"""Exports and checkpoints from the Audit page, and the page that erases a request."""

from collections.abc import Iterator
from uuid import UUID

from django.core.cache import cache
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.eligibility import can_see
from approvals.models import OPEN, ApprovalRequest
from audit import checkpoints
from compliance.actions.erasure import erase_request, unerased_repeats
from compliance.api.views import download
from compliance.exports.builder import ExportBuilder
from compliance.forms import ErasureForm, RequestSearchForm
from compliance.views.requests import show_requests
from core.errors import Conflict, LogError

PROGRESS_SECONDS = 600


@person_required(Role.AUDITOR)
@require_POST
def export(request: PersonRequest) -> HttpResponseBase:
    form = RequestSearchForm(request.POST)
    if not form.is_valid():
        return show_requests(request, form)
    key = _progress_key(request, request.POST.get("ticket", ""))
    try:
        evidence = ExportBuilder(
            form.filter,
            content="without_content" not in request.POST,
            with_sensitive="with_sensitive" in request.POST,
            actor=request.user,
            progress=lambda done, total: cache.set(key, {"done": done / total}, PROGRESS_SECONDS),
        )
    except LogError as error:
        raise Conflict(str(error)) from error
    response = download(evidence)
    response.streaming_content = _then_report(evidence, key)
    return response


@person_required(Role.AUDITOR)
@require_safe
def export_progress(request: PersonRequest, ticket: UUID) -> HttpResponse:
    """`done` runs from 0 to 1, and is -1 after a failure. `problem` is HTML that says why it will not verify."""
    return JsonResponse(cache.get(_progress_key(request, str(ticket)), {"done": None}))


@person_required(Role.AUDITOR)
@require_POST
def checkpoint(request: PersonRequest) -> HttpResponse:
    try:
        note = checkpoints.sign_checkpoint()
    except LogError as error:
        raise Conflict(str(error)) from error
    disposition = f'attachment; filename="sayso-checkpoint-{timezone.now():%Y-%m-%d-%H%M%S}.txt"'
    return HttpResponse(note, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition})


@person_required(Role.ADMIN)
def erase(request: PersonRequest, id: UUID) -> HttpResponse:
    """It shows none of the content, which an admin with no other role may not read."""
    approval = get_object_or_404(ApprovalRequest.objects.select_related("agent"), pk=id).as_of(timezone.now())
    form = ErasureForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        erase_request(id, actor=request.user, reason=form.cleaned_data["reason"])
        return redirect("erase", id)
    context = {
        "approval": approval,
        "form": form,
        "is_open": approval.status in OPEN,
        "repeats": unerased_repeats(approval).count(),
        "may_see": can_see(request.user, approval),
    }
    return render(request, "compliance/audit/erase.html", context)


def _progress_key(request: PersonRequest, ticket: str) -> str:
    return f"export:{request.user.pk}:{ticket.encode()[:36].hex()}"


def _then_report(evidence: ExportBuilder, key: str) -> Iterator[bytes]:
    done, problem = -1, ""
    try:
        yield from evidence
        done, problem = 1, evidence.draft.problem
    except LogError as error:
        problem = str(error)
        raise
    finally:
        notice = problem and render_to_string("compliance/audit/problem.html", {"problem": problem})
        cache.set(key, {"done": done} | ({"problem": notice} if notice else {}), PROGRESS_SECONDS)
