"""Stop, resume and steer, and the agent's check between steps."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Agent, User
from approvals.actions import runs
from approvals.api.serializers import inputs, outputs
from approvals.api.views.base import AgentView, PersonView
from approvals.eligibility import can_watch
from core.errors import NotFound


def find_agent(name: str, person: User) -> Agent:
    agent = Agent.objects.filter(name=name).first()
    if agent is None or (agent.personal and not can_watch(person, agent)):
        raise NotFound(f"There is no agent called {name}.")
    return agent


class RunDetailView(AgentView):
    @extend_schema(operation_id="check_run", responses=outputs.RunState)
    def get(self, request: Request, run: str) -> Response:
        """Whether this run may go on, and what people have told it. For a check between the loop's steps."""
        return Response(outputs.present_run(self.agent, run))


class AcknowledgeView(AgentView):
    @extend_schema(operation_id="acknowledge_instruction", request=None, responses=outputs.InstructionObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Say that the model has been given this instruction, so that it is no longer repeated."""
        inputs.EmptySerializer.read(request.data)
        return Response(outputs.present_instruction(runs.acknowledge_instruction(id, agent=self.agent)))


class StopView(PersonView):
    @extend_schema(request=inputs.ReasonSerializer, responses=outputs.StopState)
    def post(self, request: Request, name: str = "", run: str = "") -> Response:
        """Cancel what is open in this scope, and deny what comes until it is resumed."""
        agent = find_agent(name, self.person) if name else None
        cancelled = runs.stop(agent, run, actor=self.person, **inputs.ReasonSerializer.read(request.data))
        return Response({"state": "stopped", "cancelled": cancelled})


class ResumeView(PersonView):
    @extend_schema(request=inputs.ReasonSerializer, responses=outputs.StopState)
    def post(self, request: Request, name: str = "", run: str = "") -> Response:
        """Lift the stop on this scope. `state` stays `stopped` if a wider one applies."""
        agent = find_agent(name, self.person) if name else None
        runs.resume(agent, run, actor=self.person, **inputs.ReasonSerializer.read(request.data))
        return Response({"state": outputs.state_of(agent, run), "cancelled": 0})


class SteerView(PersonView):
    @extend_schema(
        operation_id="steer_run", request=inputs.SteerSerializer, responses=outputs.InstructionObject
    )
    def post(self, request: Request, name: str, run: str) -> Response:
        """Queue an instruction. It is repeated to the agent until acknowledged."""
        instruction = runs.steer(
            find_agent(name, self.person), run, actor=self.person, **inputs.SteerSerializer.read(request.data)
        )
        return Response(outputs.present_instruction(instruction))
