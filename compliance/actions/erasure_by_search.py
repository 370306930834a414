"""Erases all that a search finds, and nothing that its preview did not show."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from accounts.models import User
from approvals.models import OPEN, ApprovalRequest
from audit.entries import format_time, parse_time
from compliance.actions.erasure import erase_requests
from compliance.requests import find_requests
from compliance.search import FIELDS, build_filter
from core import keys
from core.errors import Conflict, Refusal

# A name may also stand in content that the index leaves out.
UNINDEXED = ("facts", "context", "attachments", "comment", "outcome")


class PreviewChanged(Conflict):
    code = "preview_changed"


@dataclass(frozen=True)
class Preview:
    made_at: datetime
    ids: list[UUID]
    """The settled requests that were found and those denied as repeats of them, newest first."""
    still_open: int

    @property
    def token(self) -> str:
        text = " ".join([format_time(self.made_at), *map(str, self.ids)])
        return f"{format_time(self.made_at)}_{keys.digest('erasure preview', text)}"


def preview_erasure(typed: Mapping[str, str | None], *, zone: tzinfo, at: datetime | None = None) -> Preview:
    if not any((typed.get(name) or "").strip() for name in FIELDS):
        raise Refusal("Say what to search for. With no filter, every request would be erased.")
    at = at or timezone.now()
    matches = find_requests(build_filter(typed, zone=zone, now=at), also_in=UNINDEXED).values("pk")
    found = ApprovalRequest.objects.filter(Q(pk__in=matches) | Q(repeat_of__in=matches))
    rows = found.filter(erased_at=None, created_at__lte=at).order_by("-created_at", "pk")
    statuses = dict(rows.values_list("pk", "status"))
    ids = [id for id, status in statuses.items() if status not in OPEN]
    return Preview(at, ids, still_open=len(statuses) - len(ids))


def erase_previewed(
    typed: Mapping[str, str | None], token: str, *, zone: tzinfo, actor: User | None, reason: str
) -> int:
    """The search is run again as of the preview, so that later requests do not count."""
    try:
        at = parse_time(token.partition("_")[0])
    except ValueError:
        raise Refusal("That is not the token of a preview.") from None
    preview = preview_erasure(typed, zone=zone, at=at)
    if not constant_time_compare(preview.token, token):
        raise PreviewChanged("Nothing was erased: the search now finds other requests. Preview it again.")
    return erase_requests(preview.ids, actor=actor, reason=reason)
