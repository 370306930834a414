"""A real `sayso serve` process on loopback."""

import fcntl
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.forks import Fork, run_fork
from tests.support.processes import PATIENCE_SECONDS, eventually, free_port

SAYSO = (sys.executable, "-m", "sayso")


class Server:
    """Keeps its state in `folder`, on SQLite, unless `env` says otherwise."""

    may_fork = False
    """pytest sets it. Benchmarks and scripts/faults start each process afresh."""

    def __init__(self, folder, *, env=None, program=SAYSO, options=()):
        self.folder, self.program, self.options = Path(folder), program, options
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        outside = {
            name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "DATABASE_"))
        }
        self.env = (
            outside | {"SAYSO_DATA_DIR": str(self.folder / "data"), "PYTHONUNBUFFERED": "1"} | (env or {})
        )
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.folder / f"server-{self.port}.log"

    @property
    def output(self):
        return self.log.read_text()

    @property
    def _forks(self):
        """A test that gives a program or options is about how Sayso starts, so it gets a whole start."""
        return self.may_fork and self.program == SAYSO and not self.options

    def spawn(self, *arguments, log):
        with (self.folder / log).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_SH)  # Held until the process and all its children have ended.
            if self._forks:
                return Fork(arguments, env=self.env, cwd=self.folder, stdout=file.name, stderr=file.name)
            command = [*self.program, *arguments]
            return subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=file, stderr=file)

    def start(self):
        self.process = self.spawn("serve", "--port", str(self.port), *self.options, log=self.log.name)
        eventually(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, self.output

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/healthz", verify=False).status_code == 200
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)
        # A killed parent's workers free the port before they end, and could write into the next test's data.
        eventually(self._has_ended)

    def _has_ended(self):
        with self.log.open() as file, suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def run(self, *arguments, input="", check=True):
        """Run a `sayso` command on this server's state."""
        options = {"env": self.env, "cwd": self.folder, "input": input}
        if self._forks:
            done = run_fork(arguments, **options)
        else:
            command = [*self.program, *map(str, arguments)]
            done = subprocess.run(command, **options, text=True, capture_output=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def add_agent(self, name, *options):
        """Return its key."""
        return self.run("agent", "add", name, *options).stdout.strip()

    def add_person(self, name, *roles, options=()):
        """Return their token."""
        self.run("user", "add", name, *(f"--role={role}" for role in roles), *options)
        return self.run("user", "token", name).stdout.strip()

    def load_policy(self, text):
        (self.folder / "policy.yaml").write_text(text)
        self.run("policy", "load", "policy.yaml")
