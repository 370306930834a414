"""An agent's side of a request, and the routes that agents and people share."""

from collections.abc import Callable, Sequence
from typing import Any, cast
from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Agent, User
from accounts.permissions import IsAgent
from approvals.actions.cancel import cancel_request
from approvals.actions.expire import collect_approval, read_request
from approvals.actions.redeem import redeem_request, report_outcome
from approvals.actions.submit import LookFirst, Submission, submit_request
from approvals.api.pagination import paginate
from approvals.api.serializers import inputs
from approvals.api.serializers.outputs import (
    LookObject,
    RequestObject,
    RequestPage,
    present_request,
    present_requests,
)
from approvals.api.views.base import AgentView, SharedView
from approvals.live.long_polls import ask_to_wait
from approvals.models import ApprovalRequest, Status
from approvals.models.requests import RequestQuerySet

MAX_KEY_LENGTH = 1000
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    OpenApiParameter.HEADER,
    description="A repeat under the same key answers 200 with the same request as it now stands.",
)
CAN_LOOK = OpenApiParameter(
    "can_look",
    str,
    description="The kinds of look that the caller can take, with commas between. The answer may then be 202.",
)


class RequestListView(SharedView):
    def get_permissions(self) -> Any:
        return [IsAgent()] if self.request.method == "POST" else super().get_permissions()

    @extend_schema(
        operation_id="list_requests", parameters=[inputs.ListQuerySerializer], responses=RequestPage
    )
    def get(self, request: Request) -> Response:
        """The requests that the caller may see, newest first."""
        query = inputs.ListQuerySerializer.read(request.query_params)
        found = ApprovalRequest.objects.calls().visible_to(self.caller)
        return list_page(found, request, query, present_requests)

    @extend_schema(
        operation_id="submit_request",
        parameters=[IDEMPOTENCY_KEY, CAN_LOOK],
        request=inputs.SubmitSerializer,
        responses={200: RequestObject, 201: RequestObject, 202: LookObject},
    )
    def post(self, request: Request) -> Response:
        """Ask whether a call may run. With an `attempt`, one that is approved outright is redeemed at once."""
        key = read_key(request)
        submission = Submission(
            **inputs.SubmitSerializer.read(request.data),
            idempotency_key=key,
            can_look=frozenset(request.query_params.get("can_look", "").split(",")),
        )
        try:
            approval, created, proceed, hidden = submit_request(submission, agent=cast(Agent, self.caller))
        except LookFirst as wanted:
            return Response(LookObject(proceed=False, look=wanted.subjects), status=202)
        return Response(
            present_request(approval, self.caller, proceed=proceed, known=hidden),
            status=201 if created else 200,
        )


class RequestDetailView(SharedView):
    @extend_schema(
        operation_id="get_request", parameters=[inputs.WaitQuerySerializer], responses=RequestObject
    )
    def get(self, request: Request, id: UUID) -> Response:
        """The request as it stands, or as soon as it is no longer pending. `proceed` is always false."""
        approval, wait = read_request(id, viewer=self.caller), read_wait(request)
        if wait and isinstance(self.caller, Agent):
            approval = collect_approval(approval, agent=self.caller)
        return hold_while_pending(Response(present_request(approval, self.caller)), approval, wait)


class RedeemView(AgentView):
    @extend_schema(operation_id="redeem_request", request=inputs.RedeemSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Use the approval, immediately before the tool runs. Every refusal is 409."""
        approval = redeem_request(id, agent=self.agent, **self.read_body(inputs.RedeemSerializer))
        return Response(present_request(approval, self.caller, proceed=True))


class OutcomeView(AgentView):
    @extend_schema(operation_id="report_outcome", request=inputs.OutcomeSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Say what came of a redeemed call."""
        approval = report_outcome(id, agent=self.agent, outcome=self.read_body(inputs.OutcomeSerializer))
        return Response(present_request(approval, self.caller))


class CancelView(SharedView):
    @extend_schema(operation_id="cancel_request", request=inputs.ReasonSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """An agent withdraws its request, or a person takes back an unused approval."""
        approval = cancel_request(id, actor=self.caller, **self.read_body(inputs.ReasonSerializer))
        return Response(present_request(approval, self.caller))


def read_key(request: Request) -> str:
    key: str | None = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not 0 < len(key) <= MAX_KEY_LENGTH:
        raise ValidationError({"Idempotency-Key": [f"Expected 1 to {MAX_KEY_LENGTH} characters."]})
    return key or ""


def read_wait(request: Request) -> float:
    return float(inputs.WaitQuerySerializer.read(request.query_params).get("wait", 0))


def hold_while_pending(response: Response, approval: ApprovalRequest, seconds: float) -> Response:
    if seconds and approval.status == Status.PENDING:
        seconds_left = (approval.expires_at - timezone.now()).total_seconds()
        ask_to_wait(response, seconds=seconds, seconds_left=seconds_left)
    return response


def list_page(
    found: RequestQuerySet,
    request: Request,
    query: dict[str, Any],
    present: Callable[[Sequence[ApprovalRequest], User | Agent], list[Any]],
) -> Response:
    found, now = found.select_related("agent"), timezone.now()
    if "status" in query:
        found = found.with_status(Status(query["status"]), now)
    columns = {"risk": "risk", "run": "run", "agent": "agent__name"}
    found = found.filter(**{column: query[name] for name, column in columns.items() if name in query})
    return paginate(
        found,
        request,
        query,
        lambda page: present([each.as_of(now) for each in page], cast(User | Agent, request.user)),
    )
