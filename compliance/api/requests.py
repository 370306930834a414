"""Requests as an auditor lists them, and their erasure by a search."""

from datetime import UTC
from typing import TypedDict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.models import Role
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.serializers.fields import StrictCharField
from approvals.api.views.base import PersonView
from audit.entries import format_time
from compliance.actions.erasure_by_search import erase_previewed, preview_erasure
from compliance.api.serializers import Erased, ErasureSerializer, RequestFilterSerializer
from compliance.api.views import AuditorView
from compliance.requests import Listed, list_requests
from compliance.search import build_filter, name_actors


class RequestsQuerySerializer(RequestFilterSerializer):
    limit = serializers.IntegerField(min_value=1, max_value=100, default=50)
    cursor = serializers.UUIDField(required=False)


class PreviewedErasureSerializer(RequestFilterSerializer, ErasureSerializer):
    token = StrictCharField(max_length=200, help_text="From the preview of the same search.")


class ApprovalObject(TypedDict):
    by: str | None
    how: list[str]
    revision: int
    stands_in_for: str | None


class AuditedRequest(TypedDict):
    id: str
    url: str
    created_at: str
    agent: str
    on_behalf_of: str | None
    run: str | None
    environment: str
    tool: str
    title: str | None
    summary: str
    risk: str
    policy_name: str
    revision: int
    status: str
    cause: str | None
    approvals: list[ApprovalObject]
    rejected_by: str | None
    ran: bool | None
    outcome: str | None
    erased: bool


class AuditedRequestPage(TypedDict):
    results: list[AuditedRequest]
    next: str | None


class ErasurePreview(TypedDict):
    requests: list[str]
    still_open: int
    token: str


class AuditedRequestListView(AuditorView):
    @extend_schema(
        operation_id="list_audit_requests", parameters=[RequestsQuerySerializer], responses=AuditedRequestPage
    )
    def get(self, request: Request) -> Response:
        """Requests, newest first, each with everyone who approved it and how, and whether it ran."""
        query = RequestsQuerySerializer.read(request.query_params)
        filter = build_filter(query, zone=UTC)
        rows, before = list_requests(filter, before=query.get("cursor"), limit=query["limit"])
        names = name_actors(actor for row in rows for actor in row.actors)
        more = replace_query_param(request.build_absolute_uri(), "cursor", str(before)) if before else None
        return Response(AuditedRequestPage(results=[_present(row, names) for row in rows], next=more))


class ErasurePreviewView(PersonView):
    access = Access((Scope.ERASE,), (Role.ADMIN,))

    @extend_schema(operation_id="preview_erasure", request=RequestFilterSerializer, responses=ErasurePreview)
    def post(self, request: Request) -> Response:
        """The settled requests that a search finds, with the token that erases them. It changes nothing."""
        preview = preview_erasure(RequestFilterSerializer.read(request.data), zone=UTC)
        ids = list(map(str, preview.ids))
        return Response(ErasurePreview(requests=ids, still_open=preview.still_open, token=preview.token))


class ErasureView(PersonView):
    access = Access((Scope.ERASE,), (Role.ADMIN,))

    @extend_schema(operation_id="erase_previewed", request=PreviewedErasureSerializer, responses=Erased)
    def post(self, request: Request) -> Response:
        """An admin erases exactly the requests that the preview listed."""
        body = PreviewedErasureSerializer.read(request.data)
        erased = erase_previewed(body, body["token"], zone=UTC, actor=self.person, reason=body["reason"])
        return Response(Erased(erased=erased))


def _present(row: Listed, names: dict[str, str]) -> AuditedRequest:
    request = row.request
    return AuditedRequest(
        id=str(request.pk),
        url=request.url,
        created_at=format_time(request.created_at),
        agent=request.agent.name,
        on_behalf_of=request.on_behalf_of or None,
        run=request.run or None,
        environment=request.environment,
        tool=request.tool,
        title=request.card.text or None,
        summary=request.summary,
        risk=request.risk,
        policy_name=request.policy_name,
        revision=request.revision,
        status=request.status,
        cause=request.cause or None,
        approvals=[
            ApprovalObject(
                by=names.get(each.actor or ""),
                how=list(each.how),
                revision=each.revision,
                stands_in_for=names.get(each.stands_in_for or ""),
            )
            for each in row.approvals
        ],
        rejected_by=names.get(row.rejected_by or ""),
        ran=row.ran,
        outcome=request.outcome and request.outcome["status"],
        erased=request.erased_at is not None,
    )
