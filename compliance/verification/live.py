"""Verifies the live log and the tables that it describes, and keeps the result for the banner and the alerts."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from filelock import Timeout

from audit import bookmark, checkpoints, log
from audit.bookmark import Bookmark
from audit.exports.format import MALFORMED
from audit.models import Head, Verification
from audit.tables import compare_tables
from audit.verification import Progress, ensure_same, follow_entries, verify_log
from compliance.verification.comparison import (
    compare_recent,
    compare_submitted,
    compare_with_log,
    find_unlogged,
)
from core.errors import LogError

KEPT_RESULTS = 1000
ENTRIES_PERCENT = 25
"""About how much of a whole verification goes on the entries themselves. The requests take the rest."""


def verify_live(*, progress: Progress | None = None) -> Verification:
    """Verify everything."""
    with bookmark.one_verifier(wait=True):
        return _run(partial(_verify_whole, progress))


def verify_if_due() -> None:
    """Measured from the last run, so that restarts neither repeat the work nor put it off.

    A run that found the log empty has checked nothing, and does not count.
    """
    with suppress(Timeout), bookmark.one_verifier(wait=False):
        last = Bookmark.read()
        origin, size = Head.objects.values_list("origin", "size").first() or ("", 0)
        if last is None or last.origin != origin or (size and not last.new.tree.size):
            _run(_verify_whole)
        elif abs(timezone.now() - last.ran_at) >= timedelta(hours=settings.VERIFY_EVERY_HOURS):
            _run(partial(_verify_slice, last))


def verify_if_asked() -> None:
    """If the process is killed meanwhile, the request is still there for the next."""
    if bookmark.read_progress() is None:
        return
    with suppress(Timeout), bookmark.one_verifier(wait=False):
        if bookmark.read_progress() is not None:
            try:
                bookmark.report_progress(0)
                _run(partial(_verify_whole, lambda percent, _: bookmark.report_progress(percent)))
            finally:
                bookmark.report_progress(None)


def sign_or_raise_alarm() -> None:
    """A log that cannot be signed is reported now, rather than at the next verification."""
    try:
        checkpoints.keep_checkpoint()
    except LogError as error:
        latest = Verification.objects.last()
        if latest is None or latest.sound:
            _keep(str(error))
        raise


def _verify_whole(progress: Progress | None = None) -> Bookmark:
    def report(start: int, share: int) -> Progress | None:
        return (lambda done, total: progress(start + share * done // total, 100)) if progress else None

    now = timezone.now()
    head = verify_log(progress=report(0, ENTRIES_PERCENT))
    log.check_clock()
    compare_with_log(progress=report(ENTRIES_PERCENT, 100 - ENTRIES_PERCENT))
    return replace(Bookmark.at(head, now), whole_at=now, checked_new=head.size)


def _verify_slice(last: Bookmark) -> Bookmark:
    """What is new, and the cycle's next slice. That is longer by what is new, so every cycle comes to an end."""
    now, old, new = timezone.now(), last.old.tree.size, last.new.tree.size
    head = verify_log(deepcopy(last.new))
    end = min(new, old + settings.VERIFY_SLICE_ENTRIES + head.size - new)
    follow_entries(last.old, end=end)
    if ends_cycle := end == new:
        ensure_same(last.old, last.new)
    log.check_clock()
    compare_tables(range(old, end), range(new, head.size))
    compare_recent(range(new, head.size))
    compare_submitted(range(old, end))
    # Ids are random, so this share of them holds about as many requests as the slice does.
    next_id = None if ends_cycle else max(UUID(int=(end << 128) // new), last.next_id or UUID(int=0))
    find_unlogged(last.next_id, next_id)

    began_at = last.cycle_began_at or now
    place = replace(Bookmark.at(head, now), checked_new=head.size - new, checked_old=end - old)
    if ends_cycle:
        return replace(place, whole_at=began_at)
    return replace(
        place,
        old=last.old,
        next_id=next_id,
        cycle_began_at=began_at,
        whole_at=last.whole_at,
        problem=last.problem,
    )


def _run(verify: Callable[[], Bookmark]) -> Verification:
    try:
        place = verify()
    except LogError as error:
        return _fail(str(error))
    except MALFORMED as error:
        return _fail(f"The database holds something that Sayso did not write ({type(error).__name__}).")
    result = _keep(place.problem, size=place.new.tree.size)
    place.save()
    return result


def _fail(problem: str) -> Verification:
    """Start a new cycle, so that no slice which happens to be sound can clear the failure."""
    result = _keep(problem)
    try:
        place = Bookmark.at(checkpoints.read_head(), result.finished_at)
    except LogError:
        bookmark.forget()
    else:
        replace(place, problem=problem).save()
    return result


def _keep(problem: str, *, size: int | None = None) -> Verification:
    if size is None:
        size = Head.objects.values_list("size", flat=True).first() or 0
    result = Verification.objects.create(sound=not problem, problem=problem, size=size)
    Verification.objects.filter(id__lte=result.id - KEPT_RESULTS).delete()
    return result
