from typing import Any
from urllib.parse import urlencode

from django import template
from django.conf import settings
from django.urls import reverse

from accounts.authentication import authenticated_recently

register = template.Library()
register.filter("confirmed", authenticated_recently)


@register.simple_tag
def provider(next_url: str = "") -> dict[str, Any] | None:
    """The identity provider's name, and a link that begins where the provider will send the browser back to."""
    if not settings.OIDC:
        return None
    query = f"?{urlencode({'next': next_url})}" if next_url else ""
    return {"name": settings.OIDC.name, "url": settings.BASE_URL + reverse("oidc_start") + query}
