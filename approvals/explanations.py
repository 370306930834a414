"""A request's `message`: what happened, in words for the model, and whether trying again makes sense."""

from approvals.changes import describe_changes
from approvals.models import OPEN, ApprovalRequest, Cause, Status
from core.visible_text import one_line
from policy import Choice
from risk.sql.counts import COUNT_CODES
from risk.undo import SAVED, UNDOABLE

TOO_FEW_APPROVERS = "too-few-approvers"
MAX_CHANGES = 10
NO_WORKAROUND = "Do not try it again or look for another way to do the same thing."
MAY_ASK_AGAIN = "The call did not run. Ask again if it is still needed."

_APPROVED: dict[str, str] = {
    Cause.POLICY: "The policy allows this call.",
    Cause.PERSON: "A person approved this call.",
    Cause.STANDING_APPROVAL: "A standing approval covers this call.",
    Cause.TERMINAL: "Nobody has approved this call. Ask the person at the terminal, and run it only on a Yes.",
    Cause.OBSERVED: "This agent is in observe mode, so this call goes ahead without review.",
}
_ALLOWED_FOR_COPY = "The policy allows this call, because a copy was saved from which it can be undone."
_CANCELLED: dict[str, str] = {
    Cause.AGENT: "You withdrew this request.",
    Cause.PERSON: "A person took back the approval before it was used. Do not run this call.",
    Cause.FACTS_CHANGED: (
        "The facts changed after the review, so the approval is void. "
        "Submit this request's current arguments again, with the new facts and under a new key."
    ),
    Cause.ASKED: (
        "A person has a question about this call, so it has not run. This is not a rejection. Answer them, and "
        "make the call again, changed if it should be. Put your answer in the call's reason or description, "
        "or if it has neither, in your text just before the call."
    ),
    Cause.POLICY: (
        "The policy no longer allows this call on this approval, so it did not run. "
        f"You may submit it again, under a new key. {NO_WORKAROUND}"
    ),
    Cause.CLOCK: f"Sayso's clock went back, which voids open requests. {MAY_ASK_AGAIN}",
    Cause.OBSERVATION_ENDED: f"Observe mode ended before this approval was used. {MAY_ASK_AGAIN}",
    Cause.AGENT_ENDED: "This agent has been revoked. Do not run this call.",
    Cause.RESTORED: (
        "Sayso was restored from a backup, which voids open requests. This call may already have run: "
        "find out whether it did before you ask again."
    ),
}


def explain(approval: ApprovalRequest) -> str:
    if approval.is_question and approval.cause != Cause.STOPPED:
        return _explain_question(approval)
    return " ".join(
        filter(None, [_explain_status(approval), _explain_edit(approval), _quote_comment(approval)])
    )


def _explain_status(approval: ApprovalRequest) -> str:
    if approval.cause == Cause.STOPPED:
        return "A person has stopped this work. Make no more calls, and tell the user that you were stopped."
    match approval.status:
        case Status.PENDING:
            return _explain_wait(approval)
        case Status.APPROVED | Status.REDEEMED:
            return _explain_approval(approval)
        case Status.REJECTED if approval.assessment.allow_retry:
            return "A person rejected this call. You may ask again once you have dealt with their reason."
        case Status.REJECTED:
            return f"A person rejected this call. {NO_WORKAROUND}"
        case Status.DENIED:
            return _explain_denial(approval)
        case Status.EXPIRED if approval.cause == Cause.UNUSED:
            return f"The approval was not used in time. {MAY_ASK_AGAIN}"
        case Status.EXPIRED:
            return "Nobody decided in time, which means no. Tell the user, and ask again only if it is still needed."
    return _CANCELLED[approval.cause]


def _explain_question(question: ApprovalRequest) -> str:
    match question.status:
        case Status.PENDING if any(finding["code"] == TOO_FEW_APPROVERS for finding in question.findings):
            return "Waiting, but nobody could answer this when it was asked. An admin can add a reviewer to its team."
        case Status.PENDING:
            return "Waiting for a person to answer."
        case Status.ANSWERED:
            return f"A person answered. The answer approves no call. They said: {question.comment}"
        case Status.EXPIRED:
            return "Nobody answered in time. Do not take that for a yes. Tell the user what you need to know."
    if question.cause == Cause.AGENT:
        return "You withdrew this question."
    return "Sayso had to cancel its open questions. Ask again if you still need the answer."


def _explain_wait(approval: ApprovalRequest) -> str:
    shortfall = [finding["message"] for finding in approval.findings if finding["code"] == TOO_FEW_APPROVERS]
    if approval.approvals_needed > 1:
        wait = f"Waiting for people to decide: {approval.approvals_given} of {approval.approvals_needed} have approved."
    else:
        wait = "Waiting for a person to decide."
    return " ".join([wait, *shortfall])


def is_allowed_for_copy(approval: ApprovalRequest) -> bool:
    codes = {finding["code"] for finding in approval.findings}
    return approval.cause == Cause.POLICY and codes >= {UNDOABLE, SAVED}


def _explain_approval(approval: ApprovalRequest) -> str:
    sentence = _ALLOWED_FOR_COPY if is_allowed_for_copy(approval) else _APPROVED[approval.cause]
    return sentence if approval.status == Status.REDEEMED else f"{sentence} Redeem it just before it runs."


def _explain_denial(approval: ApprovalRequest) -> str:
    if approval.cause == Cause.ENVIRONMENT:
        return f"This agent may not act in the environment {_name(approval.environment)}. {NO_WORKAROUND}"
    if approval.cause == Cause.REPEAT:
        did = (
            "edited this same call into another"
            if approval.assessment.repeats is Choice.EDIT
            else "rejected this same call"
        )
        return f"A person {did} a short while ago, so nobody was asked again. {NO_WORKAROUND}"
    return " ".join(filter(None, [explain_policy_denial(approval), _denial_advice(approval)]))


def explain_policy_denial(approval: ApprovalRequest) -> str:
    if approval.cause == Cause.FORBIDDEN:
        opening = "This call is forbidden, and nobody can approve it."
    else:
        opening = (
            f"The policy denies this call (rule {approval.rule})."
            if approval.rule
            else "The policy denies this call."
        )
    # A count comes from rows that nobody has allowed the agent to read.
    reasons = [each["message"] for each in approval.findings if each["code"] not in COUNT_CODES][:3]
    return " ".join(filter(None, [opening, *reasons, approval.assessment.message]))


def _denial_advice(approval: ApprovalRequest) -> str:
    lacks_reason = any(finding["code"] == "reason-required" for finding in approval.findings)
    return "" if lacks_reason and approval.cause == Cause.POLICY else NO_WORKAROUND


def _explain_edit(approval: ApprovalRequest) -> str:
    if approval.original_arguments is None:
        return ""
    changes = describe_changes(approval.original_arguments, approval.arguments)
    if not changes:
        return ""
    if more := len(changes[MAX_CHANGES:]):
        changes[MAX_CHANGES:] = [f"and {more} more"]
    edit = f"A person edited the arguments: {'; '.join(changes)}."
    if approval.status in (*OPEN, Status.REDEEMED):
        return f"{edit} Only the edited call may run; do not retry yours."
    return f"{edit} Do not go back to yours."


def _quote_comment(approval: ApprovalRequest) -> str:
    label = "Their question" if approval.cause == Cause.ASKED else "Reason given"
    return f"{label}: {approval.comment}" if approval.comment else ""


def _name(name: str) -> str:
    return f"`{one_line(name, 80)}`"
