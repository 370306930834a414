"""Verifies the live log and the tables that it describes, and keeps the result for the banner and the alerts."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from audit import checkpoints, log
from audit.exports.format import MALFORMED
from audit.models import Head, Verification
from audit.verification import Progress, verify_log
from compliance.verification.comparison import compare_with_log
from core.errors import LogError

KEPT_RESULTS = 1000


def verify_live(*, progress: Progress | None = None) -> Verification:
    try:
        size = verify_log(progress=progress).size
        log.check_clock()
        compare_with_log()
    except LogError as error:
        return _keep(problem=str(error))
    except MALFORMED as error:
        return _keep(
            problem=f"The database holds something that Sayso did not write ({type(error).__name__})."
        )
    return _keep(size=size)


def verify_if_due() -> None:
    """Measured from the last result, so that restarts neither repeat the work nor put it off."""
    latest = Verification.objects.last()
    if latest is None or abs(timezone.now() - latest.finished_at) >= timedelta(
        hours=settings.VERIFY_EVERY_HOURS
    ):
        verify_live()


def sign_or_raise_alarm() -> None:
    """A log that cannot be signed is reported now, rather than at the next verification."""
    try:
        checkpoints.keep_checkpoint()
    except LogError as error:
        latest = Verification.objects.last()
        if latest is None or latest.sound:
            _keep(problem=str(error))
        raise


def _keep(*, problem: str = "", size: int | None = None) -> Verification:
    if size is None:
        size = Head.objects.values_list("size", flat=True).first() or 0
    result = Verification.objects.create(sound=not problem, problem=problem, size=size)
    Verification.objects.filter(id__lte=result.id - KEPT_RESULTS).delete()
    return result
