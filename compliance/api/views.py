"""The auditors' routes, and erasure."""

from collections.abc import Iterator
from datetime import UTC
from itertools import chain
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
from audit.errors import Unsound
from compliance.actions.erasure import erase_request
from compliance.api.entries import present_entries
from compliance.api.feed import answer_feed, is_feed
from compliance.api.serializers import (
    EntriesQuerySerializer,
    EntryPage,
    Erased,
    ErasureSerializer,
    ExportQuerySerializer,
)
from compliance.exports.builder import ExportBuilder
from compliance.search import build_filter, ensure_logged, search
from core.errors import Conflict

HELD_BACK_BYTES = 1024 * 1024
"""So much of an export is made before its status is sent. To wait for all of a long one would time clients out."""


class LogAltered(Conflict):
    code = "log_altered"


class AuditorView(PersonView):
    access = Access((Scope.AUDIT,), (Role.AUDITOR,))
    http_method_names = ["get"]  # A HEAD would record an export and then throw it away.


class EntryListView(AuditorView):
    @extend_schema(
        operation_id="list_audit_entries", parameters=[EntriesQuerySerializer], responses=EntryPage
    )
    def get(self, request: Request) -> Response:
        """The log, newest first. `header` is the exact text that was hashed; an erased `payload` is null.

        With `after`, every later entry, oldest first. With `format=ocsf` too, each result is an OCSF event.
        """
        query = EntriesQuerySerializer.read(request.query_params)
        if is_feed(query):
            return answer_feed(request, query)
        entries, before = search(
            build_filter(query, zone=UTC), before=query.get("cursor"), limit=query["limit"]
        )
        results = present_entries(entries)
        if len(results) < len(entries):
            before = results[-1]["seq"]
        more = None if before is None else replace_query_param(request.build_absolute_uri(), "cursor", before)
        return Response(EntryPage(results=[*results], next=more))


class ExportView(AuditorView):
    @extend_schema(
        operation_id="export_audit",
        parameters=[ExportQuerySerializer],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """A zip of evidence that `sayso audit verify` checks offline. The export is itself logged.

        If an entry was altered, the answer is 409 `log_altered`, or a download that has begun breaks off.
        """
        query = ExportQuerySerializer.read(request.query_params)
        content = not query.get("without_content")
        with_sensitive = query.get("with_sensitive", False)
        ensure_logged(filter := build_filter(query, zone=UTC))
        evidence = ExportBuilder(filter, content=content, with_sensitive=with_sensitive, actor=self.person)
        response = download(evidence)
        if not query.get("allow_altered"):
            response.streaming_content = _make_start(_stop_if_altered(evidence))
        return response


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


def _stop_if_altered(evidence: ExportBuilder) -> Iterator[bytes]:
    """The zip's list of files is in the last chunk, so what was sent by then cannot pass for an export."""
    try:
        for chunk in evidence:
            if problem := evidence.draft.problem:
                raise LogAltered(
                    f"This export would not verify, because the log was altered. {problem} "
                    "To keep it as evidence of that, pass allow_altered=true."
                )
            yield chunk
    except Unsound as error:
        raise LogAltered(f"This export cannot be made, because the log was altered. {error}") from error


def _make_start(chunks: Iterator[bytes]) -> Iterator[bytes]:
    start = bytearray()
    while len(start) < HELD_BACK_BYTES and (chunk := next(chunks, None)) is not None:
        start += chunk
    return chain([bytes(start)], chunks)


def download(evidence: ExportBuilder) -> StreamingHttpResponse:
    response = StreamingHttpResponse(iter(evidence), content_type="application/zip")
    response["Content-Disposition"] = content_disposition_header(True, evidence.file_name) or ""
    return response
