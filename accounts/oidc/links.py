"""Which people belong to the provider. A link names the issuer, so another provider's subjects match nobody."""

from allauth.socialaccount.models import SocialAccount
from django.conf import settings

from accounts.models import User


def find_linked(subject: str) -> User | None:
    link = SocialAccount.objects.filter(provider=settings.OIDC.issuer, uid=subject).first()
    return link.user if link else None


def is_linked(person: User) -> bool:
    provider = settings.OIDC
    return bool(provider and SocialAccount.objects.filter(provider=provider.issuer, user=person).exists())


def signs_in_by_provider_only(person: User) -> bool:
    return not person.has_usable_password() and is_linked(person)
