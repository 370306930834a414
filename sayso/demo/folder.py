import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_KEPT = ("SAYSO_BASE_URL", "SAYSO_ALLOWED_HOSTS")


@contextmanager
def throwaway_state() -> Iterator[None]:
    """Shuts out the real database, keys and mail server, whatever the environment says."""
    for name in list(os.environ):
        if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL")) and not name.startswith(_KEPT):
            del os.environ[name]
    # The server ends by raising its signal again. By default that would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if hasattr(signal, "SIGHUP"):  # The terminal was closed.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with tempfile.TemporaryDirectory(prefix="sayso-demo-") as folder:
        os.environ["SAYSO_DATA_DIR"] = folder
        yield
