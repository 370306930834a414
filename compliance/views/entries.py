"""The Audit page's list of entries, and what it shares with the list of requests."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.models import ApprovalRequest
from approvals.views.inbox_list import ROW_COLUMNS
from audit import checkpoints
from audit.chain import erased_by
from audit.events import Event
from audit.merkle import leaf_hash
from audit.models import Entry, Payload
from compliance.forms import PRESETS, EntrySearchForm, SearchForm
from compliance.search import name_actors, search
from core.errors import LogError

PAGE_SIZE = 50


@person_required(Role.AUDITOR)
@require_safe
def entries(request: PersonRequest) -> HttpResponse:
    form = EntrySearchForm(request.GET)
    context = describe_search(form, "audit_entries")
    if form.is_valid():
        before = request.GET.get("before", "")
        cursor = int(before) if before.isdecimal() and len(before) < 19 else None
        page = search(form.filter, before=cursor, limit=PAGE_SIZE)
        context |= {
            "entries": present_entries(page.entries),
            "older": page.next_before,
            "is_paged": cursor is not None,
        }
    return render(request, "compliance/audit/entries.html", context, status=200 if form.is_valid() else 400)


@person_required(Role.AUDITOR)
@require_safe
def entry(request: PersonRequest, seq: int) -> HttpResponse:
    found, payload = get_object_or_404(Entry, seq=seq), Payload.objects.filter(seq=seq).first()
    context: dict[str, Any] = {
        "entry": present_entries([found])[0],
        "leaf": leaf_hash(found.header.encode()).hex(),
        "has_next": Entry.objects.filter(seq=seq + 1).exists(),
    }
    # An auditor comes here to look at the very entry that failed verification.
    with suppress(ValueError, TypeError):
        context["data"] = found.decoded.data.items()
        context |= {"content": payload.content.items()} if payload else {"erasure": _find_erasure(found)}
    return render(request, "compliance/audit/entry.html", context)


def describe_search(form: SearchForm, url_name: str) -> dict[str, Any]:
    form.offer_choices()
    more = [field for field in form.visible_fields() if field.name not in form.main]
    given = {field.name: field.data for field in form.visible_fields() if field.data}
    context: dict[str, Any] = {
        "form": form,
        "list_url": reverse(url_name),
        "main_fields": [form[name] for name in form.main],
        "more_fields": more,
        "shows_more": any(field.data for field in more),
        "is_filtered": bool(given),
        "presets": PRESETS,
        "shared_query": urlencode({name: given[name] for name in given if name in SearchForm.base_fields}),
    }
    with suppress(LogError):
        context["key"] = checkpoints.verifier_key()
    return context


def present_entries(entries: list[Entry]) -> list[dict[str, Any]]:
    names, calls = name_actors(entry.actor for entry in entries), _find_calls(entries)
    return [
        {
            **vars(entry),
            "name": names[entry.actor],
            "title": entry.type.replace(".", " ").replace("_", " "),
            "detail": _detail_of(entry),
            "call": calls.get(entry.request),
        }
        for entry in entries
    ]


def _find_calls(entries: list[Entry]) -> dict[str, ApprovalRequest]:
    ids = set()
    for entry in entries:
        with suppress(ValueError):
            ids.add(UUID(entry.request))
    found = ApprovalRequest.objects.filter(pk__in=ids).select_related("agent").only(*ROW_COLUMNS)
    return {str(request.pk): request for request in found}


def _detail_of(entry: Entry) -> str:
    with suppress(ValueError):
        data = entry.decoded.data
        if data.get("channel") == "standing_approval":
            return "a standing approval was used"
        for name in ("decision", "cause", "code", "status", "scope"):
            if data.get(name) not in (None, "person"):  # The person is named beside it.
                return str(data[name]).replace("_", " ")
    return ""


def _find_erasure(target: Entry) -> Entry | None:
    erasures = Entry.objects.filter(request=target.request, type=Event.ERASED)
    return next((each for each in erasures.iterator() if target.seq in erased_by(each.decoded)), None)
