"""An agent asks a question, and a person answers it.

A question is a request that can only be answered. It has a request's deadline, teams, stops and log entries.
"""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from accounts.locks import lock_agent, lock_person
from accounts.models import Agent
from approvals import eligibility
from approvals.actions.decision_records import DecisionInput, record_decision
from approvals.actions.secrets import conceal_words, keep_secrets
from approvals.actions.submit import Submission, draft_request, ensure_room, find_earlier, open_request
from approvals.actions.transitions import apply_deadlines, lock_request, settle
from approvals.concealment import conceal_request
from approvals.errors import NotEligible, NotPending
from approvals.judging import Judgement
from approvals.models import QUESTION, ApprovalRequest, Cause, Remark, RequestKind, Status, Stop
from approvals.policies import active_policy
from audit import clock, log
from core import keys
from core.db import rows
from core.errors import Refusal
from core.placeholders import Hidden
from policy import Approver, Handling, Requirements, Verdict
from risk import Risk

TOOL = "ask_person"


def ask_question(
    text: str,
    *,
    agent: Agent,
    choices: Sequence[str] = (),
    run: str = "",
    timeout_seconds: int | None = None,
    idempotency_key: str = "",
) -> tuple[ApprovalRequest, bool]:
    """Returns the question, and whether it is new."""
    submission = Submission(
        tool=TOOL,
        arguments={"text": text, "choices": list(choices)},
        run=run,
        timeout_seconds=timeout_seconds,
        idempotency_key=idempotency_key,
    )
    question = draft_request(submission, agent)
    question.handling = QUESTION
    if idempotency_key:  # So that no key leads from a call to a question, or back.
        question.idempotency_digest = keys.digest("question's idempotency key", idempotency_key)
    with log.transaction():
        question.agent, now = lock_agent(agent.pk), clock.now()
        judgement, concealer = conceal_request(question, _judge_question(question.agent))
        if earlier := find_earlier(question):
            apply_deadlines(earlier, now)
            return earlier, False
        open_request(question, submission, judgement, now)
        if stops := Stop.covering(question.agent, run):
            settle(question, Status.CANCELLED, Cause.STOPPED, now, reason=stops[0].reason)
        else:
            ensure_room(question.agent, now)
        rows.insert(question)
        keep_secrets(question.pk, concealer.of_kind(Hidden.SECRET), is_new=True)
    return question, True


@log.transaction()
def answer_question(question_id: UUID, answer: DecisionInput) -> ApprovalRequest:
    """`answer.reason` is the answer's text."""
    answer = replace(answer, person=lock_person(answer.person))
    answer.person.hold_teams()
    question, now = lock_request(question_id, answer.person, kind=RequestKind.QUESTION)
    if question.status != Status.PENDING:
        raise NotPending(f"This question is already {question.status}, so it takes no answer.", question)
    if denial := eligibility.reason_lacks_authority(answer.person, question):
        raise NotEligible(denial)
    if not answer.reason.strip():
        raise Refusal("The answer is empty. Choose one, or write your own.")
    answer = replace(answer, reason=conceal_words(question, answer.reason, for_agent=True))
    record_decision(question, answer, Remark.ANSWER, now)
    settle(question, Status.ANSWERED, Cause.PERSON, now, actor=answer.person.actor, reason=answer.reason)
    question.save_progress()
    return question


def _judge_question(agent: Agent) -> Judgement:
    """It waits as long as a medium-risk call, for its owner or one reviewer of its team, and offers no decision."""
    active = active_policy(agent.policy)
    tier = active.policy.tiers[Risk.MEDIUM].requirements
    role = Approver.OWNER if agent.personal or tier.needs_owner else Approver.REVIEWER
    needs = Requirements(role=role, teams=tier.teams, timeout_seconds=tier.timeout_seconds, decisions=())
    return Judgement(*active, Verdict(Risk.MEDIUM, Handling.REVIEW, needs, ()))
