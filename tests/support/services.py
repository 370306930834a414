"""Real PostgreSQL and Redis servers on loopback, in folders of their own."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests.support.processes import eventually, free_port, need


@contextmanager
def frozen(process):
    """Stops a process that the caller started, and its children, as a stalled machine would."""
    process.send_signal(signal.SIGSTOP)
    listing = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    family = [process.pid, *map(int, listing.stdout.split())]

    def signal_all(number):
        for pid in family:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    signal_all(signal.SIGSTOP)
    try:
        yield
    finally:
        signal_all(signal.SIGCONT)


class Service:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self, port=None):
        self.port = port or free_port()
        self.process = None

    def __enter__(self):
        self.find_program()
        self.folder = Path(tempfile.mkdtemp(prefix="sayso-service-"))
        self.initialise()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def initialise(self):
        pass

    def start(self):
        assert self.try_to_start(), (self.folder / "log").read_text()

    def try_to_start(self):
        with (self.folder / "log").open("a") as log:
            options = {"cwd": self.folder, "user": self.user, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command(), **options)
        eventually(lambda: self.process.poll() is not None or self.answers())
        return self.process.poll() is None

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class PostgreSQL(Service):
    stop_signal = signal.SIGINT
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    @property
    def url(self):
        return f"postgresql://sayso@127.0.0.1:{self.port}/sayso"

    def find_program(self):
        initdb = need("initdb", install="apt install postgresql", also_in="/usr/lib/postgresql/*/bin")
        self.bin = Path(initdb).resolve().parent

    def initialise(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [self.bin / "initdb", "-D", "data", "-U", "sayso", "-A", "trust", "-E", "UTF8", "--no-sync"]
        options = {"cwd": self.folder, "user": self.user, "check": True, "capture_output": True}
        subprocess.run(initdb, env=os.environ | {"LC_ALL": "C.UTF-8"}, **options)
        create = [self.bin / "postgres", "--single", "-F", "-D", "data", "postgres"]
        subprocess.run(create, input=b"CREATE DATABASE sayso\n", **options)

    def command(self):
        # Without fsync a commit still outlives a killed process, though not a power cut.
        return [self.bin / "postgres", "-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-F"]

    def start(self):
        # After a kill, it refuses to start until the old server's children have noticed and gone.
        if self.process and self.process.returncode == -signal.SIGKILL:
            eventually(self.try_to_start)
        else:
            super().start()

    def copy_data(self):
        """What a standby that stopped following at this moment would hold."""
        copy = [self.bin / "pg_basebackup", "-d", self.url, "-D", "copy", "--checkpoint=fast", "--no-sync"]
        subprocess.run(copy, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def fail_over_to_copy(self):
        self.stop()
        shutil.rmtree(self.folder / "data")
        (self.folder / "copy").rename(self.folder / "data")
        self.start()

    def add_database(self):
        """Return the URL of a new, empty one."""
        name = f"sayso_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class PgBouncer(Service):
    """In transaction mode, and otherwise as it comes."""

    user = PostgreSQL.user

    def __init__(self, postgresql):
        super().__init__()
        self.postgresql = postgresql

    @property
    def url(self):
        return f"postgresql://sayso@127.0.0.1:{self.port}/sayso"

    def find_program(self):
        self.program = need("pgbouncer", install="apt install pgbouncer", also_in="/usr/sbin")

    def initialise(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "users").write_text('"sayso" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgresql.port}\n"
            f"[pgbouncer]\npool_mode = transaction\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = trust\nauth_file = users\n"
        )

    def command(self):
        return [self.program, "pgbouncer.ini"]

    answers = PostgreSQL.answers


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def find_program(self):
        self.program = need("redis-server", "valkey-server", install="apt install redis-server")

    def command(self):
        return [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]

    def answers(self):
        try:
            with redis.Redis(port=self.port, retry=None) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def empty(self):
        with redis.Redis(port=self.port) as client:
            client.flushall()
