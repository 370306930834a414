import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.actions.keys import hash_secret
from accounts.actions.people import add_person, hash_password
from accounts.models import Invitation, Role, User
from audit import log
from audit.errors import NotFound

LIFETIME = timedelta(days=7)


@log.transaction()
def make_first_run_link() -> str | None:
    """A link that makes the first person, with every role. It replaces any earlier one."""
    Invitation.objects.filter(invited_by=None).delete()
    if User.objects.exists():
        return None
    token = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME
    Invitation.objects.create(digest=hash_secret(token), roles=list(Role), expires_at=expires_at)
    return settings.BASE_URL + reverse("join", args=[token])


def find_invitation(token: str, invitations: QuerySet[Invitation] | None = None) -> Invitation:
    invitations = Invitation.objects.all() if invitations is None else invitations
    invitation = invitations.filter(digest=hash_secret(token), expires_at__gt=timezone.now()).first()
    if invitation is None or (invitation.is_first_run and User.objects.exists()):
        raise NotFound("This link has been used or has expired. Ask an admin for a new one.")
    return invitation


def accept_invitation(token: str, *, name: str, email: str, password: str) -> User:
    password_hash = hash_password(password)
    with log.transaction():
        invitation = find_invitation(token, Invitation.objects.select_for_update())
        person = add_person(
            name,
            roles=map(Role, invitation.roles),
            teams=[team.name for team in invitation.teams.all()],
            email=invitation.email or email,
            password_hash=password_hash,
            actor=invitation.invited_by,
        )
        invitation.delete()
    return person
