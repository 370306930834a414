"""What the log keeps of people coming, going and proving who they are."""

from collections.abc import Iterable

from django.http import HttpRequest

from accounts.events import Event, actor_of
from accounts.models import User
from audit import log

# Anyone can cause these in another's name.
_UNPROVEN = (Event.SIGN_IN_FAILED, Event.PASSWORD_RESET_SENT)


@log.transaction()
def record_access(event: Event, person: User, request: HttpRequest, *, methods: Iterable[str] = ()) -> None:
    log.record(
        event,
        actor=actor_of(None if event in _UNPROVEN else person),
        data={"user": person.pk, "methods": list(dict.fromkeys(methods))},
        payload={"name": person.username, "address": request.META.get("REMOTE_ADDR", "")},
    )
