"""After a restore, an approval that was used since the backup looks unused. So nothing that was open stays open."""

from django.utils import timezone

from accounts.locks import lock_all_agents
from approvals.actions.runs import cancel_open
from approvals.actions.standing import end_standing_approvals
from approvals.models import ApprovalRequest, Cause, StandingApproval
from audit.entries import SYSTEM
from audit.models import Head
from audit.restore import start_new_origin


def accept_restore(*, reason: str = "", last_note: str | None = None) -> Head:
    return start_new_origin(_void_what_was_open, reason=reason, last_note=last_note)


def _void_what_was_open() -> None:
    lock_all_agents()
    now = timezone.now()
    cancel_open(ApprovalRequest.objects.all(), Cause.RESTORED, now, actor=SYSTEM, reason="")
    ApprovalRequest.objects.exclude(attempt_digest="").update(attempt_digest="")
    end_standing_approvals(StandingApproval.objects.running(now), now, actor=SYSTEM)
