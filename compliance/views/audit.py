"""The Audit pages, and the page that erases a request."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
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
from audit.chain import erased_by
from audit.events import Event
from audit.merkle import leaf_hash
from audit.models import Entry, Payload
from compliance.actions.erasure import erase_request, unerased_repeats
from compliance.api.views import download
from compliance.exports.builder import ExportBuilder
from compliance.forms import ErasureForm, SearchForm
from compliance.search import name_actors, search
from core.errors import Conflict, LogError

PAGE_SIZE = 50
PROGRESS_SECONDS = 600
MAIN_FIELDS = ("since", "until", "person", "agent", "tool", "risk", "type")


@person_required(Role.AUDITOR)
@require_safe
def entries(request: PersonRequest) -> HttpResponse:
    return _show_entries(request, SearchForm(request.GET))


@person_required(Role.AUDITOR)
@require_safe
def entry(request: PersonRequest, seq: int) -> HttpResponse:
    found, payload = get_object_or_404(Entry, seq=seq), Payload.objects.filter(seq=seq).first()
    context: dict[str, Any] = {
        "entry": _present([found])[0],
        "leaf": leaf_hash(found.header.encode()).hex(),
        "has_next": Entry.objects.filter(seq=seq + 1).exists(),
    }
    # An auditor comes here to look at the very entry that failed verification.
    with suppress(ValueError, TypeError):
        context["data"] = found.decoded.data.items()
        context |= {"content": payload.content.items()} if payload else {"erasure": _find_erasure(found)}
    return render(request, "compliance/audit/entry.html", context)


@person_required(Role.AUDITOR)
@require_POST
def export(request: PersonRequest) -> HttpResponseBase:
    form = SearchForm(request.POST)
    if not form.is_valid():
        return _show_entries(request, form)
    key = _progress_key(request, request.POST.get("ticket", ""))
    try:
        evidence = ExportBuilder(
            form.filter,
            content="without_content" not in request.POST,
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


def _show_entries(request: PersonRequest, form: SearchForm) -> HttpResponse:
    form.offer_choices()
    more = [field for field in form if field.name not in MAIN_FIELDS]
    context: dict[str, Any] = {
        "form": form,
        "main_fields": [form[name] for name in MAIN_FIELDS],
        "more_fields": more,
        "shows_more": any(field.data for field in more),
        "is_filtered": any(field.data for field in form),
    }
    with suppress(LogError):
        context["key"] = checkpoints.verifier_key()
    if form.is_valid():
        before = request.GET.get("before", "")
        cursor = int(before) if before.isdecimal() and len(before) < 19 else None
        page = search(form.filter, before=cursor, limit=PAGE_SIZE)
        context |= {
            "entries": _present(page.entries),
            "older": page.next_before,
            "is_paged": cursor is not None,
        }
    return render(request, "compliance/audit/entries.html", context, status=200 if form.is_valid() else 400)


def _present(entries: list[Entry]) -> list[dict[str, Any]]:
    names = name_actors(entry.actor for entry in entries)
    return [
        {
            **vars(entry),
            "name": names[entry.actor],
            "title": entry.type.replace(".", " ").replace("_", " "),
            "detail": _detail_of(entry),
        }
        for entry in entries
    ]


def _detail_of(entry: Entry) -> str:
    with suppress(ValueError):
        for name in ("decision", "cause", "code", "status", "scope"):
            if entry.decoded.data.get(name) not in (None, "person"):  # The person is named beside it.
                return str(entry.decoded.data[name]).replace("_", " ")
    return ""


def _find_erasure(target: Entry) -> Entry | None:
    erasures = Entry.objects.filter(request=target.request, type=Event.ERASED)
    return next((each for each in erasures.iterator() if target.seq in erased_by(each.decoded)), None)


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
