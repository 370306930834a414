import logging
from typing import Any

from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send(address: str, subject: str, template: str, context: dict[str, Any]) -> bool:
    """Whether the mail server took the message. Never call this inside a transaction."""
    try:
        return bool(send_mail(subject, render_to_string(template, context).strip() + "\n", None, [address]))
    except (OSError, ValueError) as error:
        logger.warning("The message “%s” could not be sent: %s", subject, error)
        return False
