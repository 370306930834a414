"""A person's side of a request."""

from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Key
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.actions import decide
from approvals.actions.cooldowns import lift_cooldown
from approvals.actions.decision_records import DecisionInput
from approvals.actions.escalate import escalate_request, extend_request
from approvals.actions.reassign import hand_over_request, take_over_request
from approvals.actions.reveal import reveal_values
from approvals.actions.standing import Grant, revoke_standing_approval
from approvals.api.pagination import paginate
from approvals.api.serializers import inputs, outputs
from approvals.api.serializers.outputs import RequestObject, present_request, present_standing
from approvals.api.views.base import PersonView
from approvals.grants import list_in_force
from approvals.models import RequestKind
from policy import Choice


class DecideView(PersonView):
    @extend_schema(operation_id="decide_request", request=inputs.DecideSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Approve, reject or edit the revision that you saw."""
        body = self.read_body(inputs.DecideSerializer)
        decision = DecisionInput(self.person, self.via, body.get("reason", ""), body.get("confirm", ""))
        revision, allow_retry = body["revision"], body.get("allow_retry", False)
        if body["decision"] == Choice.APPROVE:
            grant = Grant(**body["standing"]) if "standing" in body else None
            approval = decide.approve_request(id, decision, revision=revision, grant=grant)
        elif body["decision"] == Choice.REJECT:
            approval = decide.reject_request(id, decision, revision=revision, allow_retry=allow_retry)
        else:
            arguments = body["arguments"]
            approval = decide.edit_request(
                id, decision, revision=revision, arguments=arguments, allow_retry=allow_retry
            )
        return Response(present_request(approval, self.caller))


class DecideBatchView(PersonView):
    @extend_schema(
        operation_id="decide_batch", request=inputs.BatchSerializer, responses=outputs.BatchOutcomes
    )
    def post(self, request: Request) -> Response:
        """Approve or reject several requests. Each succeeds or fails on its own."""
        body = inputs.BatchSerializer.read(request.data)
        decision = DecisionInput(self.person, self.via, body.get("reason", ""))
        seen = [(item["id"], item["revision"]) for item in body["requests"]]
        results = [
            {"id": str(result.id), "status": result.status, "code": result.refusal and result.refusal.code}
            for result in decide.decide_batch(Choice(body["decision"]), decision, seen)
        ]
        return Response({"results": results})


class EscalateView(PersonView):
    @extend_schema(operation_id="escalate_request", request=inputs.ReasonSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Alert the supervisors. From now on one approval must be a supervisor's."""
        return Response(
            present_request(
                escalate_request(id, actor=self.person, **self.read_body(inputs.ReasonSerializer)),
                self.caller,
            )
        )


class ExtendView(PersonView):
    @extend_schema(operation_id="extend_request", request=None, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Restart the request's timeout, once."""
        self.read_body(inputs.EmptySerializer)
        return Response(present_request(extend_request(id, actor=self.person), self.caller))


class HandOverView(PersonView):
    @extend_schema(
        operation_id="hand_over_request", request=inputs.HandOverSerializer, responses=RequestObject
    )
    def post(self, request: Request, id: UUID) -> Response:
        """As a supervisor, give an open seat to another team. It takes as many approvals as before."""
        body = self.read_body(inputs.HandOverSerializer)
        return Response(present_request(hand_over_request(id, actor=self.person, **body), self.caller))


class TakeOverView(PersonView):
    @extend_schema(operation_id="take_over_request", request=inputs.ReasonSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """As a supervisor, take the owner's seat. You still have to decide."""
        body = self.read_body(inputs.ReasonSerializer)
        return Response(present_request(take_over_request(id, actor=self.person, **body), self.caller))


class AllowRetryView(PersonView):
    @extend_schema(operation_id="allow_retry", request=None, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Lift the cooldown that rejecting or editing this request started."""
        self.read_body(inputs.EmptySerializer)
        return Response(present_request(lift_cooldown(id, actor=self.person), self.caller))


class RevealView(PersonView):
    kind = RequestKind.ANY
    access = Access((Scope.DECIDE, Scope.AUDIT))

    @extend_schema(operation_id="reveal_values", request=None, responses=outputs.RevealedValues)
    def post(self, request: Request, id: UUID) -> Response:
        """What the placeholders of a request or a question stand for. It is logged."""
        self.read_body(inputs.EmptySerializer)
        scopes = request.auth.scopes if isinstance(request.auth, Key) else tuple(Scope)
        return Response({"values": reveal_values(id, actor=self.person, via=self.via, scopes=scopes)})


class StandingApprovalListView(PersonView):
    @extend_schema(
        operation_id="list_standing_approvals",
        parameters=[inputs.PageQuerySerializer],
        responses=outputs.StandingPage,
    )
    def get(self, request: Request) -> Response:
        """The standing approvals in force that came from requests you may see."""
        query = inputs.PageQuerySerializer.read(request.query_params)
        found = list_in_force(self.person, timezone.now())
        return paginate(found, request, query, lambda page: [present_standing(each) for each in page])


class RevokeStandingApprovalView(PersonView):
    @extend_schema(operation_id="revoke_standing_approval", request=None, responses=outputs.StandingObject)
    def post(self, request: Request, id: int) -> Response:
        """End a standing approval now."""
        inputs.EmptySerializer.read(request.data)
        return Response(present_standing(revoke_standing_approval(id, actor=self.person)))
