"""The refusals that the API names by `code`."""

from approvals.models import ApprovalRequest, RequestKind
from core.errors import Conflict, NotFound, Refusal


class NoSuchRequest(NotFound):
    def __init__(self, kind: RequestKind = RequestKind.CALL) -> None:
        name = "question" if kind is RequestKind.QUESTION else "request"
        super().__init__(f"There is no such {name}, or it is not yours to see.")


class ConfirmationRequired(Refusal):
    code = "confirmation_required"


class DecisionNotAllowed(Refusal):
    code = "decision_not_allowed"


class NotEligible(Refusal):
    status = 403
    code = "not_eligible"


class OverBudget(NotEligible):
    commits = True


class TooManyPending(Refusal):
    status = 429
    code = "too_many_pending"


class WouldBeHeld(Conflict):
    code = "would_be_held"


class StaleRevision(Conflict):
    code = "stale_revision"


class PolicyChanged(Conflict):
    code = "policy_changed"


class AlreadyDecided(Conflict):
    code = "already_decided"


class AlreadyExtended(Conflict):
    code = "already_extended"


class NoSupervisor(Conflict):
    code = "no_supervisor"


class OutcomeReported(Conflict):
    code = "outcome_reported"


class WrongStatus(Conflict):
    """The request is not in a state for this. Finding that out may have recorded its expiry, which stands."""

    commits = True

    def __init__(self, message: str, approval: ApprovalRequest) -> None:
        super().__init__(message)
        self.approval = approval


class NotPending(WrongStatus):
    code = "not_pending"


class NotOpen(WrongStatus):
    code = "not_open"


class NotRedeemed(WrongStatus):
    code = "not_redeemed"


class NotApproved(WrongStatus):
    code = "not_approved"


class AlreadyRedeemed(WrongStatus):
    code = "already_redeemed"


class ArgumentsDiffer(WrongStatus):
    code = "arguments_differ"


class IdempotencyConflict(WrongStatus):
    code = "idempotency_conflict"


class FactsChanged(WrongStatus):
    code = "facts_changed"
