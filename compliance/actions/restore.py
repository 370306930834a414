"""After a restore, an approval that was used since the backup looks unused. So nothing that was open stays open."""

from django.utils import timezone

from approvals.actions.cancel_all import void_all_open
from approvals.models import Cause
from audit.models import Head
from audit.restore import start_new_origin

REPEAT_LOST_CHANGES = (
    "Repeat every stop, revocation, deactivation, erasure, and change of role, "
    "password or policy made since the backup."
)


def accept_restore(*, reason: str = "", last_note: str | None = None) -> Head:
    return start_new_origin(
        lambda: void_all_open(Cause.RESTORED, timezone.now()), reason=reason, last_note=last_note
    )
