"""Deletes payloads, leaving their headers and an entry that says so."""

import logging
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from audit import log
from audit.events import Event
from audit.models import Entry, Payload
from audit.reading import batched
from core.db.journal import empty_journal

logger = logging.getLogger(__name__)


def erase_payloads(
    entries: QuerySet[Entry], *, actor: str, tags: Mapping[str, str], payload: Mapping[str, Any], **data: Any
) -> None:
    """Call it inside `log.transaction`, and `scrub_journal` after. An erasure's own payload is never erased."""
    seqs = [seq for seq, type in entries.values_list("seq", "type") if type != Event.ERASED]
    for batch in batched(sorted(seqs)):
        payloads = Payload.objects.filter(seq__in=batch)
        if targets := sorted(payloads.values_list("seq", flat=True)):
            payloads.delete()
            log.record(
                Event.ERASED,
                actor=actor,
                tags=tags,
                data={"entries": targets, **data},
                payload=payload,
            )


def scrub_journal() -> None:
    """SQLite zeroes what is deleted, but its write-ahead log keeps the old pages until it is emptied."""
    if not empty_journal():
        logger.warning("Another program is using the database, so erased content remains in its journal.")
