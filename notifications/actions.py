"""What admins do to destinations, and people to their own preferences."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from accounts.actions.checks import ensure_admin
from accounts.locks import lock_person
from accounts.models import User
from audit import log
from core.errors import Conflict, NotFound, Refusal
from notifications.audience import mailbox_of, topics_open_to
from notifications.encryption import Address
from notifications.errors import Undelivered
from notifications.events import Event, record
from notifications.fanout import log_size
from notifications.models import OWN_KINDS, Delivery, Destination, Kind, LowestRisk, State
from notifications.topics import Topic
from notifications.transports import chat, mail, slack, webhook

OLD_SECRET_LASTS = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a destination is called, and what it hears."""

    name: str
    topics: Sequence[str]
    teams: Sequence[str] = ()
    lowest_risk: str = LowestRisk.LOW
    person: User | None = None


def add_destination(kind: Kind, url: str, choices: Choices, *, actor: User | None) -> tuple[Destination, str]:
    """Return it with a webhook's signing secret, which cannot be shown again."""
    destination = Destination(kind=kind, hint=_check_address(kind, url))
    address = Address(url, webhook.new_secret() if kind == Kind.WEBHOOK else "")
    with log.transaction():
        ensure_admin(actor)
        _apply(destination, choices)
        destination.sealed_address, destination.first_seq = address.encrypt(), log_size()
        _save(Event.CREATED, destination, actor)
    return destination, address.secret


def change_destination(
    destination: Destination,
    choices: Choices,
    *,
    url: str = "",
    check: Callable[[Destination], None] | None = None,
    actor: User | None,
) -> str:
    """An empty `url` keeps the address. Returns a new signing secret if the old one could not be read."""
    hint = _check_address(Kind(destination.kind), url) if url else ""
    with log.transaction():
        destination, secret = _lock(destination, actor), ""
        if check:
            check(destination)
        _apply(destination, choices)
        if url:
            try:
                address = replace(Address.decrypt(destination.sealed_address), url=url)
            except Undelivered:
                secret = webhook.new_secret() if destination.kind == Kind.WEBHOOK else ""
                address = Address(url, secret)
            destination.sealed_address, destination.hint = address.encrypt(), hint
            destination.rests_until = timezone.now()
        _save(Event.CHANGED, destination, actor, new_address=bool(url))
    return secret


@log.transaction()
def rotate_secret(destination: Destination, *, actor: User | None) -> str:
    """Webhooks are signed with both secrets for a while, so that the receiver can change over in its own time."""
    destination = _lock(destination, actor)
    if destination.kind != Kind.WEBHOOK:
        raise Refusal("Only a webhook has a signing secret.")
    try:
        old = Address.decrypt(destination.sealed_address)
    except Undelivered as error:
        raise Refusal(str(error)) from None
    ends = (timezone.now() + OLD_SECRET_LASTS).timestamp()
    address = Address(old.url, webhook.new_secret(), old.secret, ends)
    destination.sealed_address = address.encrypt()
    _save(Event.CHANGED, destination, actor, new_secret=True)
    return address.secret


@log.transaction()
def set_active(destination: Destination, *, active: bool, actor: User | None) -> None:
    """What happens during a pause is not sent afterwards. Messages that are already in Slack do catch up."""
    destination = _lock(destination, actor)
    if destination.is_active == active:
        return
    destination.is_active, destination.first_seq = active, log_size()
    destination.failures, destination.problem, destination.rests_until = 0, "", timezone.now()
    _save(Event.CHANGED, destination, actor)
    unsent = destination.deliveries.waiting().exclude(topic=Topic.CHANGED)
    unsent.finish(State.SKIPPED, "The destination was paused.")


@log.transaction()
def remove_destination(destination: Destination, *, actor: User | None) -> None:
    destination = _lock(destination, actor)
    record(Event.REMOVED, destination, actor)
    destination.delete()


@log.transaction()
def send_test(destination: Destination, *, actor: User | None) -> None:
    """It joins the queue like any other message, so it tests the worker too."""
    _queue_test(_lock(destination, actor))


@log.transaction()
def retry_deliveries(destination: Destination, *, only: int | None = None, actor: User | None) -> int:
    """Try failed and failing deliveries now. Returns how many there were."""
    destination, now = _lock(destination, actor), timezone.now()
    _wake(destination)
    troubled = destination.deliveries.troubled()
    troubled = troubled if only is None else troubled.filter(pk=only)
    return troubled.update(state=State.WAITING, attempts=0, note="", due_at=now, finished_at=None)


@log.transaction()
def set_preferences(
    person: User,
    *,
    topics: Sequence[str],
    lowest_risk: str,
    check: Callable[[Destination], None] | None = None,
) -> None:
    person = lock_person(person)
    mailbox = _ensure_mailbox(person)
    if check:
        check(mailbox)
    # They were not asked about the rest, which should reach them if they gain a role.
    not_offered = set(mailbox.topics) - set(topics_open_to(person))
    mailbox.topics, mailbox.lowest_risk = sorted({*topics, *not_offered}), lowest_risk
    mailbox.save(update_fields=["topics", "lowest_risk"])
    record(Event.CHANGED, mailbox, person)


@log.transaction()
def send_own_test(person: User) -> None:
    person = lock_person(person)
    if not settings.EMAIL_ENABLED or not person.email:
        raise Refusal(mail.NOT_SET_UP if person.email else "Your account has no e-mail address.")
    _queue_test(_ensure_mailbox(person))


def _check_address(kind: Kind, url: str) -> str:
    """Returns what may be shown of it. This may ask a name server, so it comes before the transaction."""
    try:
        if kind == Kind.EMAIL:
            validate_email(url)
            return url
        if kind in OWN_KINDS:
            raise Refusal("A person's own messages go to the addresses on their account.")
        return {Kind.CHAT: chat.check, Kind.SLACK: slack.check, Kind.WEBHOOK: webhook.check}[kind](url)
    except ValidationError:
        raise Refusal("That is not an e-mail address.") from None
    except Undelivered as error:
        raise Refusal(str(error)) from None


def _lock(destination: Destination, actor: User | None) -> Destination:
    ensure_admin(actor)
    current = Destination.objects.select_for_update(no_key=True).filter(pk=destination.pk).first()
    if current is None:
        raise NotFound("This destination has been removed.")
    return current


def _ensure_mailbox(person: User) -> Destination:
    if (mailbox := mailbox_of(person)).pk is None:
        Destination.objects.bulk_create([mailbox], ignore_conflicts=True)
    return mailbox_of(person)


def _apply(destination: Destination, choices: Choices) -> None:
    destination.name, destination.person = choices.name, choices.person
    destination.topics, destination.teams = list(choices.topics), list(choices.teams)
    destination.lowest_risk = choices.lowest_risk


def _wake(destination: Destination) -> None:
    if not destination.is_active:
        raise Conflict("This destination is paused. Resume it first.")
    Destination.objects.filter(pk=destination.pk).update(rests_until=timezone.now())


def _queue_test(destination: Destination) -> None:
    _wake(destination)
    if not destination.deliveries.waiting().filter(topic=Topic.TEST).exists():
        # Ahead of any backlog, whose next failure would put the destination back to rest.
        first = destination.deliveries.waiting().order_by("due_at").values_list("due_at", flat=True).first()
        due_at = min(first - timedelta(microseconds=1), timezone.now()) if first else timezone.now()
        key = f"test:{secrets.token_hex(16)}"
        Delivery.objects.create(destination=destination, topic=Topic.TEST, key=key, due_at=due_at)


def _save(event: Event, destination: Destination, actor: User | None, **data: bool) -> None:
    destination.save()
    record(event, destination, actor, **data)
