"""Reads the log from a stored position, and turns entries into deliveries.

The deliveries and the new position commit together, so a crash neither loses nor repeats any.
"""

from collections.abc import Iterator
from datetime import timedelta
from hashlib import sha256
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.events import Event as AccountEvent
from accounts.models import Agent, User
from approvals.events import Event
from approvals.models import QUESTION, ApprovalRequest, Cause, Channel, Status
from audit import log
from audit.models import Entry, Head
from notifications.audience import active_destinations, address_to, load_listeners
from notifications.models import Delivery, Destination, Kind, Position, SlackPost
from notifications.notices import Notice, load_requests
from notifications.topics import Topic
from policy import Handling

BATCH_SIZE = 500
MAX_BATCHES = 20
# Reading past this many dull entries again costs less than a write at every look.
SAVE_EVERY = 1000
# E-mail has no moment of being added. This covers a worker that starts a little after the server.
EMAIL_LOOKS_BACK = timedelta(minutes=5)


def _says(field: str, value: str) -> Q:
    # Headers are canonical JSON, in which an agent's quotation marks are escaped, so this cannot be forged.
    return Q(header__contains=f'"{field}":"{value}"')


_TYPES = (Event.SUBMITTED, Event.DECIDED, Event.APPROVED, Event.ESCALATED, Event.UNASSIGNED)
_MOVES = (Event.REASSIGNED, Event.ABSENCE_STARTED)
_ABOUT_AGENTS: dict[str, Topic] = {
    Event.STOPPED: Topic.STOPPED,
    AccountEvent.OBSERVATION_STARTED: Topic.OBSERVATION,
    AccountEvent.OBSERVATION_ENDED: Topic.OBSERVATION,
}
_ENDINGS = (Event.REJECTED, Event.EXPIRED, Event.CANCELLED, Event.ANSWERED)
# The database leaves out calls that were simply allowed, which are nearly all of a busy log.
_NEWSWORTHY = Q(type__in=(*_MOVES, *_TYPES, *_ENDINGS, *_ABOUT_AGENTS)) & (
    Q(type__in=(Event.ESCALATED, Event.UNASSIGNED, *_MOVES, *_ENDINGS, *_ABOUT_AGENTS))
    | _says("handling", Handling.REVIEW)
    | _says("handling", Handling.NOTIFY)
    | _says("handling", QUESTION)
    | _says("cause", Cause.PERSON)
)


def fan_out() -> None:
    for _ in range(MAX_BATCHES):
        if not _fan_out_batch():
            return


def log_size() -> int:
    return Head.objects.values_list("size", flat=True).first() or 0


def notifiable_entries(seq: int) -> QuerySet[Entry]:
    is_posted = Exists(SlackPost.objects.filter(request=OuterRef("request")))
    return Entry.objects.filter(_NEWSWORTHY | Q(is_posted), seq__gte=seq).order_by("seq")


def _fan_out_batch() -> bool:
    """Returns whether there is more."""
    # Read before the destinations are, so that none added before these entries can be missed.
    end = log_size()
    start = _find_position(end)
    if start is None or start >= end:
        return False
    entries = list(notifiable_entries(start).filter(seq__lt=end)[:BATCH_SIZE])
    if not entries and end - start < SAVE_EVERY:
        return False
    reached = entries[-1].seq + 1 if len(entries) == BATCH_SIZE else end
    deliveries = _address(entries) if entries else []
    with log.transaction():
        # Of several workers that read the same entries, one moves the position.
        if Position.objects.filter(next_seq=start).update(next_seq=reached):
            Delivery.objects.bulk_create(deliveries, ignore_conflicts=True, batch_size=500)
    return reached < end


def _address(entries: list[Entry]) -> list[Delivery]:
    """Any entry may change a request's message in Slack, but only some are news."""
    latest, now = {entry.request: entry for entry in entries}, timezone.now()
    changes = [
        Delivery(
            destination_id=post.destination_id,
            topic=Topic.CHANGED,
            key=f"{Topic.CHANGED}:{_digest(latest[post.request])}",
            seq=latest[post.request].seq,
            request_id=UUID(post.request),
            due_at=now,
        )
        for post in SlackPost.objects.filter(request__in=latest)
    ]
    news = Entry.objects.filter(_NEWSWORTHY, seq__in=[entry.seq for entry in entries]).order_by("seq")
    return [*changes, *address_to(load_listeners(), _read_notices(list(news)))]


def _digest(entry: Entry) -> str:
    """After a restore, a `seq` is used again for something else. The header is not."""
    return sha256(entry.header.encode()).hexdigest()[:32]


def _find_position(end: int) -> int | None:
    """Where to read from, or None if nobody listens."""
    position = Position.objects.first()
    if not (settings.EMAIL_ENABLED or active_destinations().exists() or SlackPost.objects.exists()):
        if position:
            with log.transaction():
                Position.objects.all().delete()
        return None
    if position is None:
        with log.transaction():
            Position.objects.bulk_create([Position(next_seq=_choose_start(end))], ignore_conflicts=True)
        return Position.objects.values_list("next_seq", flat=True).first()
    if position.next_seq > end and position.next_seq > (size := log_size()):
        _rewind(size)
    return position.next_seq


def _choose_start(end: int) -> int:
    starts = [end, active_destinations().exclude(kind=Kind.MAILBOX).aggregate(seq=Min("first_seq"))["seq"]]
    if settings.EMAIL_ENABLED:
        recent = Entry.objects.filter(time__gte=timezone.now() - EMAIL_LOOKS_BACK).order_by("time", "seq")
        starts.append(recent.values_list("seq", flat=True).first())
    return min(seq for seq in starts if seq is not None)


@log.transaction()
def _rewind(size: int) -> None:
    """The log is shorter than it was, as when it was restored from an older backup than these tables."""
    Position.objects.update(next_seq=size)
    Destination.objects.filter(first_seq__gt=size).update(first_seq=size)
    Delivery.objects.filter(seq__gte=size).delete()


def _read_notices(entries: list[Entry]) -> Iterator[Notice]:
    requests = load_requests((UUID(entry.request) for entry in entries if entry.request), timezone.now())
    for entry in entries:
        digest = _digest(entry)
        if entry.type in _ABOUT_AGENTS:
            agent = Agent.objects.select_related("team").filter(name=entry.agent).first()
            yield Notice(_ABOUT_AGENTS[entry.type], digest, entry, agent=agent)
        elif entry.type == Event.ABSENCE_STARTED:
            for waiting in _list_awaiting(entry.decoded.data["user"]):
                yield Notice(Topic.REVIEW, f"{digest}:{waiting.pk.hex[:16]}", entry, waiting)
        elif entry.request and (approval := requests.get(UUID(entry.request))):
            for topic in _topics_of(entry, approval):
                yield Notice(topic, f"{topic}:{digest}", entry, approval)


def _list_awaiting(person_id: int) -> list[ApprovalRequest]:
    now = timezone.now()
    waiting = ApprovalRequest.objects.awaiting(User.objects.get(pk=person_id), now)
    return list(load_requests(waiting.values_list("pk", flat=True), now).values())


def _topics_of(entry: Entry, approval: ApprovalRequest) -> list[Topic]:
    if entry.type == Event.REASSIGNED and "repeated_from" in entry.decoded.data:
        return []  # It came with the submit, which is told of.
    if approval.is_question:
        if entry.type == Event.SUBMITTED:
            return [Topic.REVIEW, Topic.QUESTION_ASKED]
        if entry.type == Event.REASSIGNED:
            return [Topic.REVIEW]
        return [Topic.QUESTION_SETTLED, *[Topic.EXPIRED] * (entry.type == Event.EXPIRED)]
    if approval.handling != Handling.REVIEW:
        ran = approval.handling == Handling.NOTIFY and approval.status != Status.DENIED
        return [Topic.RAN] if ran and entry.type == Event.SUBMITTED else []
    if approval.observed:
        return []
    if entry.type in (
        Event.SUBMITTED,
        Event.DECIDED,
        Event.UNASSIGNED,
        Event.REASSIGNED,
    ):  # Of decisions, only edits are newsworthy.
        return [Topic.REVIEW]
    if entry.type == Event.ESCALATED:
        return [Topic.ESCALATED]
    if entry.type != Event.EXPIRED:
        return [Topic.SETTLED]
    if approval.cause == Cause.TIMEOUT:
        return [Topic.SETTLED, Topic.EXPIRED]
    by_hand = approval.decisions.exclude(channel=Channel.STANDING_APPROVAL).exists()
    return [Topic.SETTLED, Topic.LAPSED] if by_hand else [Topic.SETTLED]
