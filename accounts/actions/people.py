from collections.abc import Iterable

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from accounts.actions.checks import ensure_admin, ensure_valid
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_people
from accounts.models import Role, User
from audit import log
from audit.errors import Conflict, NotPermitted, Refusal


def hash_password(password: str | None) -> str:
    """Slow on purpose, so call it before taking locks. None gives an account with no password."""
    if password is not None:
        try:
            validate_password(password)
        except ValidationError as error:
            raise Refusal(" ".join(error.messages)) from error
    return make_password(password)


@log.transaction()
def add_person(
    name: str,
    *,
    roles: Iterable[Role],
    teams: Iterable[str] = (),
    email: str = "",
    password_hash: str | None = None,
    actor: User | None,
) -> User:
    ensure_admin(actor)
    person = User(username=name, email=email, password=password_hash or make_password(None))
    person.set_roles(roles)
    ensure_valid(person)
    person.save()
    person.teams.set(find_or_add_teams(teams, actor=actor))
    _record(Event.USER_CREATED, person, actor)
    return person


@log.transaction()
def change_person(
    person: User,
    *,
    roles: Iterable[Role] | None = None,
    teams: Iterable[str] | None = None,
    email: str | None = None,
    active: bool | None = None,
    actor: User | None,
) -> User:
    """Change what is given and leave the rest."""
    # Every admin is locked, or two could each remove the other.
    admins = User.objects.filter(is_admin=True, is_active=True)
    locked = {user.pk: user for user in lock_people({person.pk, *admins.values_list("pk", flat=True)})}
    if actor and actor.pk not in locked:
        raise NotPermitted("Only an admin may do this.")
    ensure_admin(actor)
    person = locked[person.pk]
    was_admin = person.is_admin and person.is_active
    if teams is not None:
        person.teams.set(find_or_add_teams(teams, actor=actor))
    if roles is not None:
        person.set_roles(roles)
    person.email = person.email if email is None else email
    person.is_active = person.is_active if active is None else active
    ensure_valid(person)
    person.save()
    if was_admin and not admins.exists():
        raise Conflict(f"{person} is the last admin. Make somebody else an admin first.")
    _record(Event.USER_CHANGED, person, actor)
    return person


def set_password(person: User, password: str) -> None:
    person.password = hash_password(password)
    with log.transaction():
        person.save(update_fields=["password"])
        log.record(Event.PASSWORD_CHANGED, actor=actor_of(None), data={"user": person.pk})


@log.transaction()
def record_sign_in(person: User, *, address: str) -> None:
    payload = {"name": person.username, "address": address}
    log.record(Event.USER_SIGNED_IN, actor=person.actor, data={"user": person.pk}, payload=payload)


def _record(event: Event, person: User, actor: User | None) -> None:
    log.record(
        event,
        actor=actor_of(actor),
        data={
            "user": person.pk,
            "roles": person.roles,
            "teams": person.team_names,
            "active": person.is_active,
        },
        payload={"name": person.username, "email": person.email},
    )
