import glob
import os
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

PATIENCE_SECONDS = 60


def need(*programs, install, also_in=""):
    """The path of the first of these programs that is installed. Without one, the test skips, or fails in CI."""
    path = os.pathsep.join([os.environ["PATH"], *sorted(glob.glob(also_in), reverse=True)])  # noqa: PTH207
    for program in programs:
        if found := shutil.which(program, path=path):
            return found
    return skip(f"{programs[0]} was not found. Install it: {install}")


def skip(reason):
    (pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip)(reason)


def free_port():
    """One that the system hands to nobody else for the next minute, since a closed connection lingers on it.

    A server can bind it all the same, with the usual SO_REUSEADDR.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def eventually(check, seconds=PATIENCE_SECONDS):
    """Wait for `check` to return something true, and return that. What it waits for must then stay true."""
    started = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - started
        assert waited < seconds, f"still not true after {seconds} s"
        # Ever less often: on a busy machine, the checks take the processor from what they wait for.
        time.sleep(min(0.03 + waited / 4, 0.5))
    return result


def at_once(*jobs):
    """Start the jobs together, each in a thread with its own database connection, and return their results."""
    from django.db import connections

    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        try:
            return job()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))
