"""The private link by which a Slack user becomes a person. It holds all that it says, so nothing is stored."""

from dataclasses import dataclass
from typing import Self

from django.conf import settings
from django.urls import reverse

from audit.models import Entry
from core.errors import NotFound
from notifications.encryption import Sealed
from notifications.errors import Undelivered
from notifications.events import SlackEvent
from notifications.fanout import log_size

LASTS_MINUTES = 10


class DeadLink(NotFound):
    def __init__(self) -> None:
        super().__init__(
            f"This link has been used, or is over {LASTS_MINUTES} minutes old. Type /sayso in Slack for a new one."
        )


@dataclass(frozen=True, repr=False)
class Link(Sealed):
    team_id: str
    user_id: str
    name: str
    seq: int
    """The size of the log when it was made. A later entry that links this Slack user uses it up."""

    PURPOSE = "Slack links"

    @classmethod
    def make_url(cls, team_id: str, user_id: str, name: str) -> str:
        token = cls(team_id, user_id, name, log_size()).encrypt().rstrip("=")
        return settings.BASE_URL + reverse("link_slack", args=[token])

    @classmethod
    def read(cls, token: str) -> Self:
        try:
            link = cls.decrypt(token + "=" * (-len(token) % 4), max_age_seconds=LASTS_MINUTES * 60)
        except Undelivered:
            raise DeadLink from None
        since = Entry.objects.filter(type=SlackEvent.LINKED, seq__gte=link.seq)
        if any(entry.decoded.data["slack_user"] == link.user_id for entry in since):
            raise DeadLink
        return link
