"""What was used up after a backup looks unused in it. So rows never come back without being voided."""

from typing import IO

from django.contrib.sessions.models import Session

from accounts.models import DeviceCode, Invitation
from audit.models import Head
from compliance.actions.restore import accept_restore
from core.errors import Refusal
from sayso.backups.archive import open_backup
from sayso.backups.key_files import Keys
from sayso.backups.snapshots import load_snapshot


def restore_backup(file: IO[bytes], *, last_note: str | None = None) -> tuple[Head, str]:
    """Return the log's new head, and when the backup was made."""
    with open_backup(file) as backup:
        if backup.keys:
            backup.keys.adopt()
        elif not Keys.in_use().audit:
            raise Refusal(
                "This backup holds no keys. Put audit.key in the data folder, or set SAYSO_AUDIT_KEY."
            )
        with load_snapshot(backup.snapshot):
            Session.objects.all().delete()
            Invitation.objects.all().delete()
            DeviceCode.objects.all().delete()
            head = accept_restore(reason=f"From a backup made at {backup.made_at}.", last_note=last_note)
            if backup.keys:
                backup.keys.save()
    return head, backup.made_at
