"""Chat, pagers and push, through Apprise."""

import logging
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote

from django.conf import settings
from django.template.loader import render_to_string

from notifications import inert_text, networks
from notifications.batching import Batch
from notifications.errors import Refused, Undelivered
from notifications.messages import write_message
from notifications.models import Destination
from notifications.sealing import Address

if TYPE_CHECKING:
    from apprise import NotifyBase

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

    service = _load_service(Address.unseal(destination.sealed_address).url)
    message = write_message(batch, inert_text.for_chat)
    result = apprise.Apprise(service).notify(
        title=message.headline,
        body=render_to_string("notifications/chat.txt", {"message": message}).strip(),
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
