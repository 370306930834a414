from django import template

from audit.models import Verification

register = template.Library()


@register.simple_tag
def latest_verification() -> Verification | None:
    return Verification.objects.last()
