"""Starts `sayso` by forking a process that has already imported its libraries, which is most of a start's cost.

The fork is a process of its own, and reads its own settings.
"""

import atexit
import fcntl
import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

# Nothing here may read Django's settings as it is imported.
IMPORTED_ONCE = """
    sayso.cli policy risk pytest
    django.contrib.admin django.contrib.postgres.fields django.core.wsgi django.db.backends.postgresql.base
    django.db.backends.sqlite3.base django.db.migrations.executor django.test django.utils.log django.views.generic
    rest_framework.compat channels.routing channels_redis.pubsub celery.app.base celery.beat celery.bin.celery
    uvicorn uvicorn.protocols.http.httptools_impl uvicorn.protocols.websockets.websockets_sansio_impl a2wsgi
    cryptography.fernet fido2.server filelock httpx jinja2 prometheus_client redis simplejson
"""


class Fork:
    """`sayso` with these arguments. It has the methods of a Popen, and its streams are paths."""

    def __init__(self, arguments, *, env, cwd, stdout, stderr, stdin=os.devnull):
        self.args = ["sayso", *map(str, arguments)]
        streams, context = (stdin, stdout, stderr), multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(IMPORTED_ONCE.split())
        self._process = context.Process(target=_be_sayso, args=(self.args, env, cwd, streams), daemon=True)
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode


def run_fork(arguments, *, env, cwd, input):
    """Like `subprocess.run`, with text and captured output."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("stdin", "stdout", "stderr"))
        stdin.write_text(input)
        fork = Fork(arguments, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)
        return subprocess.CompletedProcess(fork.args, fork.wait(), stdout.read_text(), stderr.read_text())


def _be_sayso(argv, env, cwd, streams):
    from django.conf import settings

    gc.freeze()  # A collection would copy every page that it walked.
    for number, (path, mode) in enumerate(zip(streams, "raa", strict=True)):
        with Path(path).open(mode) as file:
            fcntl.flock(file, fcntl.LOCK_SH)  # As in Server.spawn.
            os.dup2(file.fileno(), number)
    sys.stdin = os.fdopen(0)
    sys.stdout.reconfigure(line_buffering=True)
    assert not settings.configured, "One of IMPORTED_ONCE has read the settings of the tests' own process."
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv = argv
    try:
        runpy.run_module("sayso")
    finally:
        atexit._run_exitfuncs()  # multiprocessing would end the process without them.
