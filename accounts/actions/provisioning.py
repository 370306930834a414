"""Turns somebody whom the identity provider vouches for into a person, with what their groups give."""

from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import Q

from accounts.actions.people import add_person, change_person, is_last_admin, offboard
from accounts.events import Event, actor_of
from accounts.locks import lock_with_admins
from accounts.models import Role, User
from accounts.oidc.config import Grant
from accounts.oidc.exchange import Identity
from accounts.oidc.links import current_provider, find_linked, is_linked
from audit import log
from core.errors import Conflict, NotPermitted


class NoRole(NotPermitted):
    commits = True  # Somebody who has lost their groups loses their roles, although they do not get in.

    def __init__(self) -> None:
        super().__init__("None of your groups has a role in Sayso. Ask to be added to one that does.")


@log.transaction()
def provision_person(identity: Identity) -> User:
    grant = current_provider().grant_for(identity.groups)
    if linked := find_linked(identity.subject):
        person = _follow_groups(lock_with_admins(linked, None), grant)
        if not (person.roles or person.is_admitted):
            offboard(person, actor=None)
            raise NoRole
        return _fill_in_address(person, identity)
    if not grant.admits:
        raise NoRole
    if existing := _find_existing(identity):
        person = _follow_groups(existing, grant)
    else:
        email = identity.email if identity.email_verified else ""
        roles, teams = map(Role, grant.roles), sorted(grant.teams)
        person = add_person(
            identity.name, roles=roles, teams=teams, email=email, admitted=grant.sign_in, actor=None
        )
    _link(person, identity)
    return person


def _find_existing(identity: Identity) -> User | None:
    """The local account with this verified address. A mere likeness is refused: one person, one vote."""
    if not (identity.name + identity.email).isprintable():
        raise NotPermitted("Your name or address at the provider has characters that Sayso cannot use.")
    by_email = Q(email__iexact=identity.email) & ~Q(email="")
    if identity.email_verified and (person := User.objects.filter(by_email).first()):
        person = lock_with_admins(person, None)
        # The database's own idea of case takes some different letters for the same.
        if (
            identity.email.isascii()
            and person.email.lower() == identity.email.lower()
            and not is_linked(person)
        ):
            if not person.is_active:
                raise NotPermitted("This account has been deactivated. An admin can undo that.")
            return person
    if User.objects.filter(by_email | Q(username__iexact=identity.name)).exists():
        raise Conflict(
            "Sayso already has an account with your name or address, and cannot tell that it is yours. "
            "It must have your e-mail address, and your provider must have verified that address."
        )
    return None


def _follow_groups(person: User, grant: Grant) -> User:
    roles = {*map(Role, grant.roles), *([Role.ADMIN] if is_last_admin(person) else [])}
    teams = (set(person.team_names) - current_provider().teams) | grant.teams
    return change_person(person, roles=roles, teams=sorted(teams), admitted=grant.sign_in, actor=None)


def _fill_in_address(person: User, identity: Identity) -> User:
    """For somebody whose address was not verified when they first came. One that names another is left out."""
    if person.email or not identity.email_verified:
        return person
    try:
        validate_email(identity.email)
    except ValidationError:
        return person
    named = User.objects.filter(Q(email__iexact=identity.email) | Q(username__iexact=identity.email))
    if named.exclude(pk=person.pk).exists():
        return person
    return change_person(person, email=identity.email, actor=None)


def _link(person: User, identity: Identity) -> None:
    SocialAccount.objects.create(user=person, provider=current_provider().issuer, uid=identity.subject)
    # A password would be a way round the provider, and round its groups.
    person.set_unusable_password()
    person.save(update_fields=["password"])
    payload = {"name": person.username, "issuer": current_provider().issuer, "subject": identity.subject}
    log.record(Event.USER_LINKED, actor=actor_of(None), data={"user": person.pk}, payload=payload)
