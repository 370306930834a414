from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db.models import F

from accounts.actions.keys import revoke_key
from accounts.models import DeviceCode, Invitation, Key
from audit.clock import ClockStep


def bring_ends_forward(step: ClockStep, **_: object) -> None:
    """Keys, invitations, codes and sessions keep the time that they had left, so none that had ended works again."""
    for key in Key.objects.filter(ends_at__gt=step.now).order_by("pk"):
        assert key.ends_at is not None
        revoke_key(key, after=max(key.ends_at - step.was, timedelta(0)), actor=None)
    Invitation.objects.update(expires_at=F("expires_at") - step.length)
    DeviceCode.objects.update(expires_at=F("expires_at") - step.length, polled_at=None)
    Session.objects.update(expire_date=F("expire_date") - step.length)
