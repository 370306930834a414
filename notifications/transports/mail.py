"""E-mail, in text and HTML."""

import smtplib
import ssl
from contextlib import closing

from django.conf import settings
from django.core.mail import EmailMultiAlternatives, get_connection
from django.template.loader import render_to_string
from django.urls import reverse

from notifications import escaping
from notifications.batching import Batch
from notifications.encryption import Address
from notifications.errors import Refused, Undelivered
from notifications.messages import Message, write_message
from notifications.models import Destination, Kind

NOT_SET_UP = "E-mail is not set up. Set SAYSO_EMAIL_URL and SAYSO_EMAIL_FROM, for the server and the worker."
# These keep out-of-office replies from coming back.
HEADERS = {"Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "All"}


def send(destination: Destination, batch: Batch) -> None:
    if not settings.EMAIL_ENABLED:
        raise Undelivered(NOT_SET_UP)
    mail = _compose(destination, write_message(batch, escaping.escape_for_mail))
    try:
        # Closed here, since Django leaves the socket open when signing in fails.
        with closing(get_connection()) as connection:
            connection.send_messages([mail])
    except smtplib.SMTPRecipientsRefused as error:
        [(code, _)] = error.recipients.values()
        failure = Refused if code >= 500 else Undelivered
        raise failure(f"The mail server refused the recipient ({code}).") from None
    except smtplib.SMTPAuthenticationError:
        raise Undelivered("The mail server refused the user name or password in SAYSO_EMAIL_URL.") from None
    except smtplib.SMTPResponseException as error:
        raise Undelivered(f"The mail server answered {error.smtp_code}.") from None
    except smtplib.SMTPNotSupportedError:
        raise Undelivered(
            "The mail server does not offer the STARTTLS or sign-in that is asked of it."
        ) from None
    except ssl.SSLError:
        raise Undelivered("TLS failed. Check the mail server's certificate, scheme and port.") from None
    except OSError:
        raise Undelivered("The mail server could not be reached, or did not answer in time.") from None


def _compose(destination: Destination, message: Message) -> EmailMultiAlternatives:
    owner = destination.person if destination.kind == Kind.MAILBOX else None
    recipient = owner.email if owner else Address.decrypt(destination.sealed_address).url
    context = {
        "message": message,
        "preferences_url": settings.BASE_URL + reverse("notification_preferences") if owner else "",
    }
    subject = f"[Sayso] {message.headline}"
    mail = EmailMultiAlternatives(
        subject, render_to_string("notifications/message.txt", context), to=[recipient], headers=HEADERS
    )
    mail.attach_alternative(render_to_string("notifications/message.html", context), "text/html")
    if message.checkpoint:
        # The signature covers exact bytes, and the line endings of a text part do not survive the journey.
        mail.attach("checkpoint", message.checkpoint.encode(), "application/octet-stream")
    return mail
