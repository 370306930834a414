"""What this app writes to the log."""

from enum import StrEnum

from accounts.events import actor_of
from accounts.models import User
from audit import log
from audit.columns import STORED, read_columns
from notifications.models import Destination


class Event(StrEnum):
    CREATED = "destination.created"
    CHANGED = "destination.changed"
    REMOVED = "destination.removed"


class SlackEvent(StrEnum):
    CONNECTED = "slack.connected"
    DISCONNECTED = "slack.disconnected"
    LINKED = "slack.linked"
    UNLINKED = "slack.unlinked"


def record(event: Event, destination: Destination, actor: User | None, **data: bool) -> None:
    state = {
        "destination": destination.pk,
        "kind": destination.kind,
        "active": destination.is_active,
        "topics": destination.topics,
        "teams": destination.teams,
        "lowest_risk": destination.lowest_risk,
        "user": destination.person_id,
    }
    stored = read_columns(destination, "created_at") | {"sealed_address": destination.fingerprint}
    payload = {"name": destination.name, "address": destination.hint, STORED: stored}
    log.record(event, actor=actor_of(actor), data=state | data, payload=payload)
