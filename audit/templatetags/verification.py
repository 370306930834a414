from datetime import timedelta

from django import template
from django.utils import timezone

from audit import clock
from audit.models import Verification

CLOCK_BANNER_LASTS = timedelta(days=1)

register = template.Library()


@register.simple_tag
def latest_verification() -> Verification | None:
    return Verification.objects.last()


@register.simple_tag
def recent_clock_step() -> clock.ClockStep | None:
    step = clock.latest_step()
    return step if step and timezone.now() - step.now < CLOCK_BANNER_LASTS else None
