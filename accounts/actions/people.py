from collections.abc import Callable, Iterable

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.dispatch import Signal

from accounts.actions.agents import end_personal_agents
from accounts.actions.checks import ensure_admin, save_valid
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_people, lock_with_admins
from accounts.models import Role, User
from accounts.sessions import end_sessions
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, Refusal

# Sent in the transaction in which somebody leaves, with the locked `person`, once their personal agents have ended.
person_left = Signal()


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
    admitted: bool = False,
    actor: User | None,
) -> User:
    ensure_admin(actor)
    person = User(
        username=name, email=email, password=password_hash or make_password(None), is_admitted=admitted
    )
    person.set_roles(roles)
    _save(person)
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
    admitted: bool | None = None,
    check: Callable[[User], None] | None = None,
    actor: User | None,
) -> User:
    """Change what is given and leave the rest."""
    person = lock_with_admins(person, actor)
    ensure_admin(actor)
    if check:
        check(person)
    before, was_last_admin = (person.describe(), person.email), is_last_admin(person)
    # A first address can only make more of those rules match.
    if person == actor and person.email and email not in (None, person.email):
        raise Conflict("Independence rules match on your e-mail address, so another admin has to change it.")
    if teams is not None:
        person.teams.set(find_or_add_teams(teams, actor=actor))
    if roles is not None:
        person.set_roles(roles)
    person.email = person.email if email is None else email
    person.is_active = person.is_active if active is None else active
    person.is_admitted = person.is_admitted if admitted is None else admitted
    if was_last_admin and not (person.is_admin and person.is_active):
        raise Conflict(f"{person} is the last admin. Make somebody else an admin first.")
    if (person.describe(), person.email) != before:
        _save(person)
        _record(Event.USER_CHANGED, person, actor)
    if not person.is_active:
        end_sessions(person)  # Or they would come back to life with the account.
        offboard(person, actor=actor)
    return person


def offboard(person: User, *, actor: User | None) -> None:
    """End what needs no role, for somebody who has left. The caller has locked them."""
    end_personal_agents(person, actor=actor)
    person_left.send(User, person=person)


def is_last_admin(person: User) -> bool:
    others = User.objects.filter(is_admin=True, is_active=True).exclude(pk=person.pk)
    return person.is_admin and person.is_active and not others.exists()


def set_password(person: User, password: str, *, actor: User | None = None) -> None:
    """Django ends every session that began under the old password."""
    password_hash = hash_password(password)
    with log.transaction():
        lock_people([person.pk])
        person.password = password_hash
        person.save(update_fields=["password"])
        log.record(Event.PASSWORD_CHANGED, actor=actor_of(actor), data={"user": person.pk})


def _save(person: User) -> None:
    name, email = User.objects.filter(pk=person.pk).values_list("username", "email").first() or ("", "")
    save_valid(person)
    others = User.objects.exclude(pk=person.pk)
    # The constraints fold only the letters that the database knows.
    if person.username != name and others.filter(username__iexact=person.username).exists():
        raise Refusal("Somebody already has that user name.")
    if person.email not in ("", email) and others.filter(email__iexact=person.email).exists():
        raise Refusal("Somebody already has that e-mail address.")
    # An agent names the person it acts for by either, and must never name two.
    if others.filter(email__iexact=person.username).exists():
        raise Conflict(f"{person.username} is somebody else's e-mail address.")
    if others.filter(username__iexact=person.email).exists():
        raise Conflict(f"{person.email} is somebody else's user name.")


def _record(event: Event, person: User, actor: User | None) -> None:
    payload = {"name": person.username, "email": person.email, STORED: read_columns(person, "created_at")}
    log.record(event, actor=actor_of(actor), data=person.describe(), payload=payload)
