"""`sayso`, noting in head-lock.txt for how long each transaction holds the log's head."""

import time
from pathlib import Path

from sayso.startup import prepare

if __name__ == "__main__":
    prepare()

    from django.db import transaction

    from audit import log
    from audit.models import Head
    from sayso.cli import main

    lock_head = log.lock_head

    with Path("head-lock.txt").open("a", buffering=1) as notes:

        def lock_and_time() -> Head:
            head, locked = lock_head(), time.perf_counter()
            transaction.on_commit(lambda: notes.write(f"{time.perf_counter() - locked}\n"))
            return head

        log.lock_head = lock_and_time
        main()
