import re
from datetime import timedelta

from django import template
from django.utils import timezone

from audit import bookmark, clock
from audit.models import Entry, Verification

CLOCK_BANNER_LASTS = timedelta(days=1)

register = template.Library()


@register.simple_tag
def latest_verification() -> Verification | None:
    return Verification.objects.last()


@register.simple_tag
def verification_bookmark() -> bookmark.Bookmark | None:
    return bookmark.Bookmark.read()


@register.simple_tag
def verification_progress() -> int | None:
    return bookmark.read_progress()


@register.filter
def entry_named(problem: str) -> int | None:
    """The entry that an `Unsound` blames, unless it is gone."""
    named = re.match(r"Entry (\d{1,18}):", problem)
    return int(named[1]) if named and Entry.objects.filter(seq=named[1]).exists() else None


@register.simple_tag
def recent_clock_step() -> clock.ClockStep | None:
    step = clock.latest_step()
    return step if step and timezone.now() - step.now < CLOCK_BANNER_LASTS else None
