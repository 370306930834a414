"""Going away, and coming back."""

from datetime import datetime

from django.db.models import Q

from accounts.locks import lock_people
from accounts.models import User
from accounts.oidc.links import has_left
from approvals.events import Event
from approvals.models import Absence
from audit import clock, log
from audit.entries import SYSTEM, format_time
from core.errors import Conflict, NotPermitted, Refusal


@log.transaction()
def start_absence(*, actor: User, stand_in: User, ends_at: datetime | None = None) -> Absence:
    """Takes the place of any earlier absence of the actor's."""
    if stand_in == actor:
        raise Refusal("You cannot stand in for yourself. Choose somebody else.")
    people, earlier = _lock(actor, stand_in)
    now = clock.now()
    if has_left(people[stand_in.pk]):
        raise Refusal(f"{stand_in} has been deactivated or has lost access. Choose somebody else.")
    if ends_at and ends_at <= now:
        raise Refusal("That end has already passed. Choose a later one, or none.")
    if earlier:
        _end(earlier, actor.actor)
    absence = Absence.objects.create(person=actor, stand_in=stand_in, starts_at=now, ends_at=ends_at)
    data = absence.describe() | {"checked": format_time(now)}
    log.record(Event.ABSENCE_STARTED, actor=actor.actor, data=data, payload={"name": stand_in.username})
    return absence


@log.transaction()
def end_absence(*, actor: User) -> None:
    if absence := _lock(actor)[1]:
        _end(absence, actor.actor)


def end_covers(person: User, **_: object) -> None:
    """Answers `person_left`, so that no cover outlasts either account, or comes back with it."""
    for absence in Absence.objects.filter(Q(stand_in=person) | Q(person=person)).order_by("pk"):
        _end(absence, SYSTEM)


def _lock(actor: User, *others: User) -> tuple[dict[int, User], Absence | None]:
    """The stand-in is locked too, so that no decision of theirs is logged after the cover has ended."""
    own = Absence.objects.filter(person=actor)
    ids = {actor.pk, *(each.pk for each in others), *own.values_list("stand_in", flat=True)}
    people, absence = {person.pk: person for person in lock_people(ids)}, own.first()
    if has_left(people[actor.pk]):
        raise NotPermitted("This account no longer has access to Sayso.")
    if absence and absence.stand_in_id not in people:
        raise Conflict("Your stand-in has just been changed. Look again.")
    return people, absence


def _end(absence: Absence, actor: str) -> None:
    log.record(
        Event.ABSENCE_ENDED, actor=actor, data=absence.describe(), payload={"name": absence.stand_in.username}
    )
    absence.delete()
