from uuid import UUID

from accounts.locks import lock_person
from accounts.models import Agent, User
from approvals.actions.secrets import conceal_words
from approvals.actions.standing import end_with_approval
from approvals.actions.transitions import lock_request, settle
from approvals.eligibility import reason_cannot_decide
from approvals.errors import NotEligible, NotOpen
from approvals.models import OPEN, ApprovalRequest, Cause, RequestKind, Status
from audit import log


@log.transaction()
def cancel_request(
    request_id: UUID, *, actor: User | Agent, reason: str = "", kind: RequestKind = RequestKind.CALL
) -> ApprovalRequest:
    """An agent withdraws its request, or a person takes back an approval that has not been used."""
    actor = lock_person(actor) if isinstance(actor, User) else actor
    approval, now = lock_request(request_id, actor, kind=kind)
    if approval.status not in OPEN:
        raise NotOpen(f"This request is already {approval.status}, so it cannot be cancelled.", approval)
    if isinstance(actor, User):
        if denial := reason_cannot_decide(actor, approval):
            raise NotEligible(denial)
        if approval.status == Status.PENDING:
            raise NotOpen("There is no approval to take back yet. Reject the request instead.", approval)
    cause = Cause.PERSON if isinstance(actor, User) else Cause.AGENT
    reason = conceal_words(approval, reason)
    settle(approval, Status.CANCELLED, cause, now, actor=actor.actor, reason=reason)
    approval.save_progress()
    if isinstance(actor, User):
        end_with_approval(approval, actor, now)
    return approval
