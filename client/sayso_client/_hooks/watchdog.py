"""Hosts let a call run when its hook times out or dies, so the hook must end by itself, and in order."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_TICK_SECONDS = 0.25
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]


class Ended(BaseException):
    """Not an `Exception`, so that no retry loop swallows it."""


@contextmanager
def watch(seconds: float) -> Iterator[None]:
    """Raises `Ended` in the block on a signal, after `seconds`, or when the parent process dies."""
    deadline, parent = time.monotonic() + seconds, os.getppid()

    def look(number: int, frame: FrameType | None) -> None:
        if number in _ENDINGS or os.getppid() != parent:
            raise Ended("The hook was ended before a decision, so this call may not run.")
        if time.monotonic() > deadline:
            raise Ended("Nobody decided within the hook's time limit, so this call may not run.")

    for number in _ENDINGS:
        signal.signal(number, look)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, look)
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        yield
    finally:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)
        # What follows is brief, and must reach its exit status.
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_IGN)
