"""Chat, pagers and push, through Apprise."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.text import Truncator

from notifications import escaping, networks
from notifications.batching import Batch
from notifications.encryption import Address
from notifications.errors import Refused, Undelivered
from notifications.messages import MAX_LISTED, Message, write_message
from notifications.models import Destination

if TYPE_CHECKING:
    from apprise import NotifyBase

# What Apprise may put around a title.
TITLE_MARKUP_BYTES = 16

# These act on the server's own desktop or disk, or would go round the check on addresses.
_UNSUPPORTED_SCHEME = re.compile(r"(?i)(blink1|dbus|gio|glib|gnome|kde|macosx|qt|syslog|windows|mailtos?):")
_UNSUPPORTED_OPTION = re.compile(r"(?i)[?&;]\s*(template|redirect)\s*=")

# Apprise's log lines quote addresses and answers.
logging.getLogger("apprise").propagate = False


def check(url: str) -> str:
    """Raise Undelivered unless messages may go to this URL. Returns the service's name."""
    return str(_load_service(url).service_name)


def send(destination: Destination, batch: Batch) -> None:
    import apprise

    service = _load_service(Address.decrypt(destination.sealed_address).url)
    message = _write_to_fit(batch, service)
    service.overflow_mode = apprise.OverflowMode.TRUNCATE  # For a title with a limit of its own.
    result = apprise.Apprise(service).notify(
        title=message.headline,
        body=_render(message),
        body_format=apprise.NotifyFormat.TEXT,
        notify_type=apprise.NotifyType.WARNING if message.is_urgent else apprise.NotifyType.INFO,
        interpret_escapes=False,
        timeout=settings.DELIVERY_TIMEOUT_SECONDS,
    )
    if not result:
        status = re.search(r"error=([1-5]\d\d)\b", " ".join(line.message for line in result.logs()))
        raise Undelivered(
            f"The service answered {status[1]}."
            if status
            else "The service could not be reached, or did not accept the message."
        )


def _write_to_fit(batch: Batch, service: "NotifyBase") -> Message:
    """Apprise would send a long message as it is, or cut it anywhere. This keeps the count and whole links."""
    for message in _write_ever_shorter(batch):
        if _measure(message, service) <= service.body_maxlen:
            return message
    raise Refused(f"This service takes {service.body_maxlen} characters, which is too few for this message.")


def _write_ever_shorter(batch: Batch) -> Iterator[Message]:
    for count in range(MAX_LISTED, 0, -1):
        yield (message := write_message(batch, escaping.escape_for_chat, max_listed=count))
    yield replace(message, details=[])
    bare = Message(
        title=message.headline,
        checkpoint=message.checkpoint,
        is_urgent=message.is_urgent,
        action=message.action,
        url=message.url,
    )
    for length in range(len(bare.title), 0, -1):
        yield replace(bare, title=Truncator(bare.title).chars(length))


def _measure(message: Message, service: "NotifyBase") -> int:
    """At its largest: many services count the title too, some the markup, and some count bytes."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    text = f"{message.headline}\n{_render(message)}".replace("\n", "\r\n")
    converted = convert_between(NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT), text)
    return len(converted.encode()) + TITLE_MARKUP_BYTES


def _render(message: Message) -> str:
    return render_to_string("notifications/chat.txt", {"message": message}).strip()


def _load_service(url: str) -> "NotifyBase":
    import apprise  # Late, since it takes a good part of a second and most processes never need it.

    if _UNSUPPORTED_SCHEME.match(url):
        raise Refused("Sayso does not send to this service. For e-mail, add a shared e-mail address.")
    if option := _UNSUPPORTED_OPTION.search(unquote(url)):
        raise Refused(f"Sayso does not allow the option “{option[1].lower()}” in a service's URL.")
    service = apprise.Apprise.instantiate(
        url, asset=apprise.AppriseAsset(app_id="Sayso", http_redirects=False)
    )
    if service is None:
        raise Refused("Apprise does not understand this URL. Compare it with the examples.")
    if not service.enabled:
        raise Refused("This service needs a Python package that is not installed beside Sayso.")
    # Hosted services keep a token where the host would be, and that must not be sent to a name server.
    if "host" in service.template_tokens and service.host:
        with suppress(networks.UnknownHost):
            networks.resolve(service.host.strip("[]"))
    return service
