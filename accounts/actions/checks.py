from django.core.exceptions import ValidationError
from django.db.models import Model

from accounts.locks import lock_person
from accounts.models import User
from audit.errors import NotPermitted, Refusal


def ensure_admin(actor: User | None) -> None:
    if actor and not lock_person(actor).is_admin:
        raise NotPermitted("Only an admin may do this.")


def ensure_valid(instance: Model) -> None:
    try:
        instance.full_clean()
    except ValidationError as error:
        raise Refusal(error.messages[0]) from error
