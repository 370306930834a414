"""The auditors' routes, and erasure."""

from datetime import UTC
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.models import Role
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.views.base import PersonView
from audit import checkpoints
from audit.entries import format_time
from audit.models import Payload
from audit.reading import read_payloads
from compliance.actions.erasure import erase_request
from compliance.api.serializers import (
    EntriesQuerySerializer,
    EntryObject,
    EntryPage,
    Erased,
    ErasureSerializer,
    ExportQuerySerializer,
)
from compliance.exports.builder import ExportBuilder
from compliance.search import build_filter, name_actors, search
from core import jsontext
from core.db.sizes import count_fitting, size_of


class AuditorView(PersonView):
    access = Access((Scope.AUDIT,), (Role.AUDITOR,))
    http_method_names = ["get"]  # A HEAD would record an export and then throw it away.


class EntryListView(AuditorView):
    @extend_schema(
        operation_id="list_audit_entries", parameters=[EntriesQuerySerializer], responses=EntryPage
    )
    def get(self, request: Request) -> Response:
        """The log, newest first. `header` is the exact text that was hashed; an erased `payload` is null."""
        query = EntriesQuerySerializer.read(request.query_params)
        entries, before = search(
            build_filter(query, zone=UTC), before=query.get("cursor"), limit=query["limit"]
        )
        payloads = Payload.objects.filter(seq__in=[entry.seq for entry in entries])
        sizes = dict(payloads.values_list("seq", size_of(Payload)))
        fitting = count_fitting(len(entry.header) + sizes.get(entry.seq, 0) for entry in entries)
        if fitting < len(entries):
            entries, before = entries[:fitting], entries[fitting - 1].seq
        names = name_actors(entry.actor for entry in entries)
        results = [
            EntryObject(
                seq=entry.seq,
                time=format_time(entry.time),
                type=entry.type,
                actor=entry.actor,
                actor_name=names[entry.actor],
                tags=dict(entry.decoded.tags),
                data=dict(entry.decoded.data),
                payload=jsontext.loads(payload.text) if payload else None,
                header=entry.header,
            )
            for entry, payload in zip(entries, read_payloads([entry.seq for entry in entries]), strict=True)
        ]
        more = None if before is None else replace_query_param(request.build_absolute_uri(), "cursor", before)
        return Response(EntryPage(results=results, next=more))


class ExportView(AuditorView):
    @extend_schema(
        operation_id="export_audit",
        parameters=[ExportQuerySerializer],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """A zip of evidence that `sayso audit verify` checks offline. The export is itself logged."""
        query = ExportQuerySerializer.read(request.query_params)
        content = query.get("without_content") not in ("true", "1")
        return download(ExportBuilder(build_filter(query, zone=UTC), content=content, actor=self.person))


class CheckpointView(AuditorView):
    @extend_schema(operation_id="sign_checkpoint", responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """A signed note of the log as it stands. Keep it, to check later exports against."""
        return HttpResponse(checkpoints.sign_checkpoint(), content_type="text/plain; charset=utf-8")


class EraseView(PersonView):
    access = Access((Scope.ERASE,), (Role.ADMIN,))

    @extend_schema(operation_id="erase_request", request=ErasureSerializer, responses=Erased)
    def post(self, request: Request, id: UUID) -> Response:
        """An admin erases the content of a settled request, and of those denied as repeats of it."""
        return Response(
            Erased(erased=erase_request(id, actor=self.person, **ErasureSerializer.read(request.data)))
        )


def download(evidence: ExportBuilder) -> StreamingHttpResponse:
    response = StreamingHttpResponse(iter(evidence), content_type="application/zip")
    response["Content-Disposition"] = content_disposition_header(True, evidence.file_name) or ""
    return response
