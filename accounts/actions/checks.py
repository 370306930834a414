from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Model

from accounts.locks import lock_person
from accounts.models import User
from core.errors import Conflict, NotPermitted, Refusal


def ensure_admin(actor: User | None) -> None:
    if actor and not lock_person(actor).is_admin:
        raise NotPermitted("Only an admin may do this.")


def save_valid(instance: Model) -> None:
    try:
        instance.clean_fields()  # First, because the database cannot even look for a name with a NUL in it.
        instance.clean()
        instance.validate_constraints()
        instance.validate_unique()
        with transaction.atomic():
            instance.save()
    except ValidationError as error:
        raise Refusal(error.messages[0]) from error
    except IntegrityError as error:
        raise Conflict("Somebody else has just taken that name. Try again.") from error
