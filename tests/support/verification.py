"""The scheduled verification, without waiting for it to fall due."""

from math import ceil

from django.conf import settings
from django.test import override_settings
from django.utils import timezone

from audit.bookmark import Bookmark
from audit.models import Entry, Head, Verification
from compliance import tasks
from compliance.verification.live import verify_live


@override_settings(VERIFY_EVERY_HOURS=0)
def run_scheduled():
    tasks.verify_log_if_due()
    return Verification.objects.last()


def run_cycle(*, until_failed=False):
    """The results of as many runs as the log has slices."""
    results = []
    for _ in range(ceil(Entry.objects.count() / settings.VERIFY_SLICE_ENTRIES)):
        results.append(run_scheduled())
        if until_failed and not results[-1].sound:
            break
    return results


def find_problem():
    """What a whole verification reports, once a cycle of three slices has been shown to report it too."""
    Bookmark.at(Head.objects.get(), timezone.now()).save()
    with override_settings(VERIFY_SLICE_ENTRIES=ceil(Entry.objects.count() / 3)):
        sliced = run_cycle(until_failed=True)[-1]
    assert sliced.problem == verify_live().problem
    return sliced.problem
