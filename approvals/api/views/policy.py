from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.serializers import inputs, outputs
from approvals.api.views.base import PersonView
from approvals.judging import try_call


class CheckView(PersonView):
    access = Access((Scope.DECIDE, Scope.POLICIES))

    @extend_schema(operation_id="check_policy", request=inputs.CheckSerializer, responses=outputs.CheckResult)
    def post(self, request: Request) -> Response:
        """How the agent's policy, or the default one, would handle a call. Nothing is stored."""
        verdict = try_call(None, **inputs.CheckSerializer.read(request.data))
        return Response(outputs.present_verdict(verdict))
