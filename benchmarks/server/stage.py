"""Starts what a measurement needs, on loopback and in a scratch folder, and stops it afterwards."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.server.traffic import Baseline, Sayso
from tests.support.processes import eventually, free_port
from tests.support.server import SAYSO, Server
from tests.support.services import PostgreSQL, Redis

ROOT = Path(__file__).resolve().parents[2]


class DurablePostgreSQL(PostgreSQL):
    def command(self) -> list[Any]:
        return [word for word in super().command() if word != "-F"]


@dataclass
class Stage:
    folder: Path
    env: dict[str, str]
    postgresql: PostgreSQL | None
    agents: list[str] = field(default_factory=list)
    """These three hold header lines that sign a caller in."""
    reviewers: list[str] = field(default_factory=list)
    browsers: list[str] = field(default_factory=list)

    def server(self, program: tuple[str, ...] = SAYSO) -> Server:
        return Server(self.folder, env=self.env, program=program)

    def seed(self, *arguments: object) -> Any:
        command = [sys.executable, "-m", "benchmarks.server.seed", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=self.server().env))

    @contextmanager
    def sayso(self) -> Iterator[Sayso]:
        server = self.server()
        try:
            server.start()
            yield Sayso(server.process.pid, server.port, self.agents, self.reviewers)
        finally:
            server.stop()

    @contextmanager
    def baseline(self) -> Iterator[Baseline]:
        port = free_port()
        env = self.server().env | (
            {"DATABASE_URL": self.postgresql.add_database()} if self.postgresql else {}
        )
        command = [
            sys.executable,
            "-m",
            "benchmarks.server.baseline",
            str(port),
            self.folder / "baseline.sqlite3",
        ]
        with subprocess.Popen(command, env=env) as process:
            try:
                eventually(lambda: _is_listening(port))
                yield Baseline(process.pid, port)
            finally:
                process.terminate()


@contextmanager
def set_stage(database: str, *, pages: int = 1) -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sayso-benchmark-")))
        env = {
            "PYTHONPATH": str(ROOT),
            "SAYSO_MAX_CALLS_PER_MINUTE": "1000000",
            "SAYSO_MAX_PENDING_PER_AGENT": "20000",
        }
        stage = Stage(
            folder, env, stack.enter_context(DurablePostgreSQL()) if database == "postgresql" else None
        )
        if stage.postgresql:
            env |= {"DATABASE_URL": stage.postgresql.url, "REDIS_URL": stack.enter_context(Redis()).url}
        stage.agents, stage.reviewers, stage.browsers = stage.seed("cast", pages)
        stage.server().run("policy", "load", "coding")
        yield stage


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
