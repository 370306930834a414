import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from accounts.actions.checks import ensure_admin, save_valid
from accounts.actions.keys import hash_secret
from accounts.actions.people import add_person, hash_password
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event
from accounts.locks import lock_people
from accounts.models import Invitation, Role, User
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, NotFound

LIFETIME = timedelta(days=7)


def make_first_run_link() -> str | None:
    """A link that makes the first person, with every role. It replaces any earlier one."""
    with log.transaction():
        Invitation.objects.filter(invited_by=None).delete()
        token = None if User.objects.exists() else _issue(Invitation(roles=list(Role)))
    # A process's first link imports every view, which can take longer than a transaction may stay idle.
    return token and _make_link(token)


@log.transaction()
def invite(email: str, *, roles: Iterable[Role], teams: Iterable[str] = (), actor: User) -> str:
    """Return the link, which cannot be shown again. It replaces any earlier one for this address."""
    ensure_admin(actor)
    if holder := User.objects.filter(email__iexact=email).first():
        raise Conflict(f"{email} already has an account, called {holder}.")
    for earlier in Invitation.objects.filter(email__iexact=email):
        withdraw_invitation(earlier, actor=actor)
    invitation = Invitation(invited_by=actor, email=email, roles=list(roles))
    link = _make_link(_issue(invitation))
    invitation.teams.set(joined := find_or_add_teams(teams, actor=actor))
    stored = read_columns(invitation, "created_at", "expires_at") | {"digest": invitation.fingerprint}
    log.record(
        Event.INVITATION_CREATED,
        actor=actor.actor,
        data={"invitation": invitation.pk, "roles": invitation.roles, "teams": [t.name for t in joined]},
        payload={"email": email, STORED: stored},
    )
    return link


@log.transaction()
def withdraw_invitation(invitation: Invitation, *, actor: User) -> None:
    ensure_admin(actor)
    if locked := Invitation.objects.select_for_update().filter(pk=invitation.pk).first():
        log.record(Event.INVITATION_WITHDRAWN, actor=actor.actor, data={"invitation": locked.pk})
        locked.delete()


def find_invitation(token: str, *, lock: bool = False) -> Invitation:
    invitations = Invitation.objects.select_for_update() if lock else Invitation.objects.all()
    invitation = invitations.filter(digest=hash_secret(token)).first()
    if invitation is None or not invitation.works:
        raise NotFound("This link has been used or has expired. Ask an admin for a new one.")
    return invitation


def accept_invitation(token: str, *, name: str, password: str, email: str = "") -> User:
    """Only the first person chooses their own address. Everyone else has the one that was invited."""
    sender = find_invitation(token).invited_by_id
    password_hash = hash_password(password)
    with log.transaction():
        lock_people([sender] if sender else [])
        invitation = find_invitation(token, lock=True)
        person = add_person(
            name,
            roles=map(Role, invitation.roles),
            teams=[team.name for team in invitation.teams.all()],
            email=email if invitation.is_first_run else invitation.email,
            password_hash=password_hash,
            actor=invitation.invited_by,
        )
        data = {"invitation": invitation.pk, "user": person.pk, "first_run": invitation.is_first_run}
        log.record(Event.INVITATION_ACCEPTED, actor=person.actor, data=data)
        invitation.delete()
    return person


def _issue(invitation: Invitation) -> str:
    token = secrets.token_urlsafe(32)
    invitation.digest, invitation.expires_at = hash_secret(token), timezone.now() + LIFETIME
    save_valid(invitation)
    return token


def _make_link(token: str) -> str:
    return settings.BASE_URL + reverse("join", args=[token])
