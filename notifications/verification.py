"""What the log says of destinations and of Slack, for verification to compare with their tables."""

from collections.abc import Iterator

from audit.columns import EXEMPT_COLUMNS, STORED, Unlogged, describe_row
from audit.tables import Change, Row, Table
from notifications.audience import new_mailbox
from notifications.events import Event, SlackEvent
from notifications.models import Destination, SlackAccount, SlackWorkspace

EXEMPT_COLUMNS["notifications.Destination"] = dict.fromkeys(
    ["first_seq", "leased_until", "rests_until", "failures", "problem"],
    "How far sending has got, which changes without an entry.",
)
EXEMPT_COLUMNS["notifications.SlackWorkspace"] = dict.fromkeys(
    ["listener", "listening_until", "problem"], "The state of the connection, which changes without an entry."
) | {"id": "A constraint allows only one."}


class Destinations(Table):
    model, types = Destination, tuple(Event)

    def apply(self, change: Change) -> None:
        data = change.header.data
        subject = f"destination {data['destination']}"
        if change.header.type == Event.REMOVED:
            self.logged.pop(subject, None)
            return
        # Release 0.1.0 paused a destination that answered 410 without an entry.
        may_have_paused = data["active"] and STORED not in change.payload
        self.expect(
            subject,
            change,
            id=data["destination"],
            is_active=Unlogged.ANYTHING if may_have_paused else data["active"],
            person=data["user"],
            name=change.payload["name"],
            hint=change.payload["address"],
            **{name: data[name] for name in ("kind", "topics", "teams", "lowest_risk")},
            **change.read_stored("sealed_address", "created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for each in Destination.objects.select_related("person"):
            subject = f"destination {each.pk}"
            if subject in self.logged or not _is_as_opened(each):
                yield Row(subject, describe_row(each, sealed_address=each.fingerprint), each.name)


class SlackWorkspaces(Table):
    model, types = SlackWorkspace, (SlackEvent.CONNECTED, SlackEvent.DISCONNECTED)
    _SUBJECT = "Slack workspace"

    def apply(self, change: Change) -> None:
        if change.header.type == SlackEvent.DISCONNECTED:
            self.logged.pop(self._SUBJECT, None)
            return
        self.expect(
            self._SUBJECT,
            change,
            team_id=change.header.data["slack_team"],
            name=change.payload["name"],
            **change.read_stored("sealed_tokens", "created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for each in SlackWorkspace.objects.all():
            yield Row(self._SUBJECT, describe_row(each, sealed_tokens=each.fingerprint))


class SlackAccounts(Table):
    model, types = SlackAccount, (SlackEvent.LINKED, SlackEvent.UNLINKED)

    def apply(self, change: Change) -> None:
        data = change.header.data
        subject = f"Slack account of user:{data['user']}"
        if change.header.type == SlackEvent.UNLINKED:
            self.logged.pop(subject, None)
            return
        self.expect(
            subject,
            change,
            person=data["user"],
            team_id=data["slack_team"],
            user_id=data["slack_user"],
            name=change.payload["name"],
            **change.read_stored("created_at"),
        )

    def read_rows(self) -> Iterator[Row]:
        for each in SlackAccount.objects.all():
            yield Row(f"Slack account of user:{each.person_id}", describe_row(each), each.name)


def _is_as_opened(destination: Destination) -> bool:
    """A person's own mailbox has no entry for as long as it holds the defaults."""
    if destination.person is None:
        return False
    opened = new_mailbox(destination.person)
    opened.pk, opened.created_at = destination.pk, destination.created_at
    return describe_row(destination) == describe_row(opened)
