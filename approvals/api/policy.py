from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.api import answers, bodies
from approvals.api.base import PersonView
from approvals.judging import try_call
from approvals.policies import active_policy


class Check(PersonView):
    @extend_schema(operation_id="check_policy", request=bodies.Check, responses=answers.CheckResult)
    def post(self, request: Request) -> Response:
        """How the active policy would handle a call. Nothing is stored."""
        verdict = try_call(active_policy().policy, **bodies.Check.read(request.data))
        return Response(answers.present_verdict(verdict))
