"""Questions, from an agent to people and from a reviewer to the agent."""

from typing import Any, cast
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Agent
from accounts.permissions import IsAgent
from approvals.actions.cancel import cancel_request
from approvals.actions.decide import ask_agent
from approvals.actions.decision_records import DecisionInput
from approvals.actions.expire import read_request
from approvals.actions.questions import answer_question, ask_question
from approvals.api.serializers import inputs, questions
from approvals.api.serializers.outputs import RequestObject, present_request
from approvals.api.serializers.questions import QuestionObject, present_question, present_questions
from approvals.api.views.base import AgentView, PersonView, SharedView
from approvals.api.views.requests import IDEMPOTENCY_KEY, hold_while_pending, list_page, read_key, read_wait
from approvals.models import ApprovalRequest, RequestKind


class QuestionListView(SharedView):
    def get_permissions(self) -> Any:
        return [IsAgent()] if self.request.method == "POST" else super().get_permissions()

    @extend_schema(
        operation_id="list_questions",
        parameters=[questions.QuestionQuerySerializer],
        responses=questions.QuestionPage,
    )
    def get(self, request: Request) -> Response:
        """The questions that the caller may see, newest first."""
        query = questions.QuestionQuerySerializer.read(request.query_params)
        found = ApprovalRequest.objects.questions().visible_to(self.caller)
        return list_page(found, request, query, present_questions)

    @extend_schema(
        operation_id="ask_question",
        parameters=[IDEMPOTENCY_KEY],
        request=questions.AskPersonSerializer,
        responses={200: QuestionObject, 201: QuestionObject},
    )
    def post(self, request: Request) -> Response:
        """Ask a person something. The answer approves nothing."""
        body = questions.AskPersonSerializer.read(request.data)
        agent = cast(Agent, self.caller)
        question, created = ask_question(**body, agent=agent, idempotency_key=read_key(request))
        return Response(present_question(question, self.caller), status=201 if created else 200)


class QuestionDetailView(SharedView):
    @extend_schema(
        operation_id="get_question", parameters=[inputs.WaitQuerySerializer], responses=QuestionObject
    )
    def get(self, request: Request, id: UUID) -> Response:
        """The question as it stands, or as soon as it is no longer pending."""
        question = read_request(id, viewer=self.caller, kind=RequestKind.QUESTION)
        return hold_while_pending(
            Response(present_question(question, self.caller)), question, read_wait(request)
        )


class AnswerView(PersonView):
    kind = RequestKind.QUESTION

    @extend_schema(
        operation_id="answer_question", request=questions.AnswerSerializer, responses=QuestionObject
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Answer an agent's question. The first answer stands."""
        answer = DecisionInput(self.person, self.via, self.read_body(questions.AnswerSerializer)["text"])
        return Response(present_question(answer_question(id, answer), self.caller))


class CancelQuestionView(AgentView):
    kind = RequestKind.QUESTION

    @extend_schema(operation_id="cancel_question", request=inputs.ReasonSerializer, responses=QuestionObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Withdraw a question that no longer needs an answer."""
        body = self.read_body(inputs.ReasonSerializer)
        return Response(
            present_question(cancel_request(id, actor=self.agent, kind=self.kind, **body), self.caller)
        )


class AskAgentView(PersonView):
    @extend_schema(operation_id="ask_agent", request=questions.AskAgentSerializer, responses=RequestObject)
    def post(self, request: Request, id: UUID) -> Response:
        """Return a call to its agent with a question. It starts no cooldown, and is not a rejection."""
        body = self.read_body(questions.AskAgentSerializer)
        question = DecisionInput(self.person, self.via, body["text"])
        return Response(present_request(ask_agent(id, question, revision=body["revision"]), self.caller))
