"""What the API accepts and returns about questions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict
from uuid import UUID

from rest_framework import serializers

from accounts.models import Agent, User
from approvals.api.serializers import inputs
from approvals.api.serializers.fields import (
    OPTIONAL,
    StrictCharField,
    StrictChoiceField,
    StrictIntegerField,
    StrictSerializer,
)
from approvals.explanations import explain
from approvals.hidden_values import show_to
from approvals.models import ApprovalRequest, Cause, Decision, Remark, Status
from approvals.models.requests import QUESTION_STATUSES
from audit.entries import format_time

MAX_CHOICES = 20
MAX_CHOICE_LENGTH = 200


def _words(help_text: str, max_length: int = inputs.MAX_COMMENT) -> StrictCharField:
    hint = "Expected some words, not only spaces."
    return StrictCharField(max_length=max_length, pattern=r"\s*\S[\s\S]*", hint=hint, help_text=help_text)


class AskPersonSerializer(StrictSerializer):
    text = _words("The question.")
    choices = serializers.ListField(
        child=_words("An answer to offer.", MAX_CHOICE_LENGTH),
        max_length=MAX_CHOICES,
        help_text="Answers to offer. The person may still write their own.",
        **OPTIONAL,
    )
    run = inputs.run_field()
    timeout_seconds = StrictIntegerField(min_value=1, help_text="Shortens the policy's timeout.", **OPTIONAL)


class AnswerSerializer(StrictSerializer):
    text = _words("One of the choices, or anything else.")


class AskAgentSerializer(StrictSerializer):
    text = _words("The question, for the model.")
    revision = StrictIntegerField(help_text="The revision that the person saw.")


class QuestionQuerySerializer(inputs.PageQuerySerializer):
    status = StrictChoiceField([status.value for status in QUESTION_STATUSES], required=False)
    agent = StrictCharField(max_length=200, required=False)
    run = StrictCharField(max_length=200, required=False)


class QuestionObject(TypedDict):
    id: UUID
    url: str
    agent: str
    run: str | None
    teams: list[str]
    text: str
    choices: list[str]
    status: Literal["pending", "answered", "expired", "cancelled"]
    cause: Cause | None
    answer: str | None
    answered_by: str | None
    message: str
    created_at: datetime
    expires_at: datetime


class QuestionPage(TypedDict):
    results: list[QuestionObject]
    next: str | None


def present_question(question: ApprovalRequest, viewer: User | Agent | None) -> dict[str, Any]:
    return present_questions([question], viewer)[0]


def present_questions(
    questions: Sequence[ApprovalRequest], viewer: User | Agent | None
) -> list[dict[str, Any]]:
    answered = [each.pk for each in questions if each.status == Status.ANSWERED]
    answers = Decision.objects.filter(request__in=answered, choice=Remark.ANSWER)
    names = dict(answers.values_list("request", "person__username"))
    return [_present(show_to(viewer, each), names.get(each.pk)) for each in questions]


def _present(question: ApprovalRequest, answered_by: str | None) -> dict[str, Any]:
    return {
        "id": str(question.pk),
        "url": question.url,
        "agent": question.agent.name,
        "run": question.run or None,
        "teams": question.requirements.teams,
        "text": question.arguments.get("text", ""),
        "choices": question.arguments.get("choices", []),
        "status": question.status,
        "cause": question.cause or None,
        "answer": question.comment if question.status == Status.ANSWERED else None,
        "answered_by": answered_by,
        "message": explain(question),
        "created_at": format_time(question.created_at),
        "expires_at": format_time(question.expires_at),
    }
