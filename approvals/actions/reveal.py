from collections.abc import Collection
from uuid import UUID

from accounts.locks import lock_person
from accounts.models import User
from accounts.scopes import Scope
from approvals import events
from approvals.actions.transitions import lock_request
from approvals.eligibility import Via, reason_channel_refused
from approvals.errors import NotEligible
from approvals.hidden_values import Values, may_read, open_values
from approvals.models import RequestKind
from audit import log
from core.errors import Conflict
from core.placeholders import Hidden


class NothingHidden(Conflict):
    code = "nothing_hidden"


@log.transaction()
def reveal_values(
    request_id: UUID, *, actor: User, via: Via, scopes: Collection[str] = tuple(Scope)
) -> Values:
    """By placeholder: the secrets for whoever may decide the request, and the sensitive values for an auditor."""
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor, kind=RequestKind.ANY)
    decides = Scope.DECIDE in scopes and may_read(actor, approval)
    audits = Scope.AUDIT in scopes and actor.is_auditor
    if not (decides or audits):
        raise NotEligible(
            "Only somebody who may approve this request, or an auditor, can reveal what it hides."
        )
    concealer = open_values(approval)
    secrets = concealer.of_kind(Hidden.SECRET) if decides else {}
    sensitive = concealer.of_kind(Hidden.SENSITIVE) if audits else {}
    if secrets and (denial := reason_channel_refused(via, approval)):
        raise NotEligible(denial)
    if not (values := secrets | sensitive):
        raise NothingHidden(
            "There is nothing for you to reveal. Secrets are shown only to those who may approve a request, "
            "and are deleted once it has ended."
        )
    events.record(
        events.Event.REVEALED,
        approval,
        now,
        actor=actor.actor,
        payload={"name": actor.username, "placeholders": list(values)},
        secrets=len(secrets),
        sensitive=len(sensitive),
    )
    return values
