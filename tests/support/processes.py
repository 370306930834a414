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
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=PATIENCE_SECONDS):
    """Wait for `check` to return something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.03)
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
