"""The threads that send. The task that starts them returns at once, so a slow receiver holds up no other."""

import logging
import threading

from django.db import connections
from django.db.models import Q
from django.utils import timezone

from notifications import sending
from notifications.models import Kind

THREADS_PER_POOL = 4

logger = logging.getLogger(__name__)


class Pool:
    """Threads for some of the destinations. They live only while there is work."""

    def __init__(self, destinations: Q) -> None:
        self._destinations = destinations
        self._places = threading.Semaphore(THREADS_PER_POOL)

    def start(self) -> list[threading.Thread]:
        started = []
        for _ in self._find_work():
            if self._places.acquire(blocking=False):
                # A daemon does not hold up a shutdown. What it was sending stays due.
                started.append(threading.Thread(target=self._work, name="notifications", daemon=True))
                started[-1].start()
        return started

    def _find_work(self) -> list[int]:
        with _lock:
            busy = list(_busy)
        ready = sending.find_ready(timezone.now()).filter(self._destinations).exclude(pk__in=busy)
        return list(ready.values_list("pk", flat=True)[:THREADS_PER_POOL])

    def _work(self) -> None:
        try:
            while destination_id := _reserve(self._find_work()):
                try:
                    sending.send_due(destination_id)
                finally:
                    _busy.discard(destination_id)
        except Exception:
            logger.exception("Sending notifications failed, and will be tried again")
        finally:
            self._places.release()
            connections.close_all()


# A receiver that trickles its answer can outlast a lease. It still gets only one of this process's threads.
_busy: set[int] = set()
_lock = threading.Lock()

# Apart, so that neither a stalled mail server nor any number of dead destinations can take every thread.
_MAIL = Q(kind__in=[Kind.MAILBOX, Kind.EMAIL])
_POOLS = (Pool(_MAIL), Pool(~_MAIL & Q(failures=0)), Pool(~_MAIL & Q(failures__gt=0)))


def start_senders() -> list[threading.Thread]:
    if not sending.find_ready(timezone.now()).exists():
        return []
    return [thread for pool in _POOLS for thread in pool.start()]


def _reserve(ids: list[int]) -> int | None:
    with _lock:
        for destination_id in ids:
            if destination_id not in _busy:
                _busy.add(destination_id)
                return destination_id
    return None
