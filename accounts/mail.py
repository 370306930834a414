import logging
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from accounts.actions.invitations import LIFETIME
from accounts.models import Role, User

logger = logging.getLogger(__name__)


def send(address: str, subject: str, template: str, context: dict[str, Any]) -> bool:
    """Whether the mail server took the message. Never call this inside a transaction."""
    try:
        return bool(send_mail(subject, render_to_string(template, context).strip() + "\n", None, [address]))
    except (OSError, ValueError) as error:
        logger.warning("The message “%s” could not be sent: %s", subject, error)
        return False


def send_invitation(address: str, link: str, *, roles: Iterable[Role], sender: User) -> bool:
    context = {"link": link, "roles": roles, "sender": sender, "days": LIFETIME.days}
    return settings.EMAIL_ENABLED and send(
        address, _("You are invited to Sayso"), "accounts/mail/invitation.txt", context
    )
