"""Which people belong to the provider. A link names the issuer, so another provider's subjects match nobody."""

from allauth.socialaccount.models import SocialAccount
from django.conf import settings

from accounts.models import User
from accounts.oidc.config import Provider


def current_provider() -> Provider:
    """For code that is reached only when there is one."""
    assert settings.OIDC is not None
    return settings.OIDC


def find_linked(subject: str) -> User | None:
    link = SocialAccount.objects.filter(provider=current_provider().issuer, uid=subject).first()
    return link.user if link else None


def is_linked(person: User) -> bool:
    provider = settings.OIDC
    return bool(provider and SocialAccount.objects.filter(provider=provider.issuer, user=person).exists())


def has_left(person: User) -> bool:
    """They were deactivated, or the provider no longer lets them sign in."""
    return not person.is_active or (not (person.roles or person.is_admitted) and is_linked(person))


def signs_in_by_provider_only(person: User) -> bool:
    return not person.has_usable_password() and is_linked(person)
