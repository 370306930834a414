"""Accepts a log that was put back from a backup.

Its entries stay and the chain goes on, under a new origin: no origin is ever signed for two different histories.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from audit import checkpoints, log
from audit.entries import SYSTEM
from audit.events import Event
from audit.models import Head, IssuedCheckpoint
from audit.verification import verify_entries
from core.db import deadlines
from core.errors import LogError


def start_new_origin(void_what_was_open: Callable[[], None], *, reason: str, last_note: str | None) -> Head:
    """`last_note` is the newest checkpoint from before the loss, if that is not the one kept outside."""
    verify_entries()
    with checkpoints.one_signer():
        last = _describe_last(last_note)
        with deadlines.disabled(), log.transaction(restoring=True):
            void_what_was_open()
            head = log.lock_head()
            data = {"previous_origin": head.origin, "origin": log.new_origin(), "size": head.size, **last}
            log.record(Event.RESTORED, actor=SYSTEM, data=data, payload={"reason": reason})
            IssuedCheckpoint.objects.filter(size__gt=head.size).delete()
            head.origin, head.lost_size = data["origin"], None
            head.seal = head.compute_seal()
            head.save()
        checkpoints.replace_kept(head := checkpoints.read_head())
    return head


def _describe_last(given: str | None) -> dict[str, Any]:
    key = checkpoints.verifier_key()
    if given is not None:
        return {"checkpoint": given, "checkpoint_size": key.open_earlier(given).size}
    # A damaged file, or one from a log whose key is lost too, must not stand in the way of starting again.
    with suppress(LogError):
        if kept := checkpoints.read_kept():
            return {"checkpoint": kept, "checkpoint_size": key.open_earlier(kept).size}
    return {"checkpoint": None, "checkpoint_size": None}
