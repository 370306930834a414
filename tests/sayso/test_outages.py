"""A real server whose disk, database or Redis has stopped doing its job."""

import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import httpx
import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from audit import log, write_check
from audit.models import Entry, Payload
from core.db import deadlines, rows
from tests.support.cast import Caller, ok, refusal
from tests.support.processes import at_once, eventually
from tests.support.server import SAYSO, Server
from tests.support.services import PgBouncer, frozen

UNAVAILABLE = (503, "unavailable")
FREEZES_MID_WRITE = """
import os, signal, threading
from sayso.startup import prepare
prepare()
from accounts.locks import lock_all_agents
from audit import log
from core.db import rows
with log.transaction():
    lock_all_agents()
    log.lock_head()
    # A second write of the same process is next in line for these locks.
    threading.Thread(target=log.transaction()(lock_all_agents)).start()
    while not rows.query("SELECT 1 FROM pg_locks WHERE NOT granted"):
        pass
    print("frozen", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""


def health(server):
    return httpx.get(f"{server.url}/healthz", timeout=60).status_code


def test_health_checks_leave_nothing_behind_and_a_flood_of_them_writes_once(db, monkeypatch):
    sizes, write = [], write_check._write
    monkeypatch.setattr(write_check, "_write", lambda size: (sizes.append(size), write(size)))
    monkeypatch.setattr(write_check, "INTERVAL_SECONDS", 600)
    monkeypatch.setattr(write_check, "_probed_at", float("-inf"))
    assert {Client().get("/healthz").status_code for _ in range(20)} == {200}
    assert len(sizes) == 1
    assert not Entry.objects.exists()
    assert not Payload.objects.exists()


@pytest.mark.sqlite_only
def test_a_full_disk_fails_the_health_check_until_there_is_room(server, agent):
    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(1024)
    eventually(lambda: health(server) == 503)
    assert refusal(agent.submit()) == UNAVAILABLE
    limit_files(resource.RLIM_INFINITY)
    eventually(lambda: health(server) == 200)
    agent.ask()


@pytest.mark.sqlite_only
def test_room_for_small_writes_alone_is_unhealthy_once_a_call_has_not_fitted(agent, monkeypatch):
    def leave_room(pages):
        [(used,)] = rows.query("PRAGMA page_count")
        rows.query(f"PRAGMA max_page_count = {used + pages}")

    def health():
        return Client().get("/healthz").status_code

    monkeypatch.setattr(write_check, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(write_check, "_has_failed", False)
    incompressible = " ".join(map(str, random.Random(1).sample(range(10**6), 70_000)))
    rows.query("VACUUM")
    leave_room(64)
    assert health() == 200
    assert refusal(agent.submit({"text": incompressible}, tool="note")) == UNAVAILABLE
    assert health() == 503
    leave_room(1_000_000)
    assert health() == 200


@pytest.mark.sqlite_only
def test_a_database_on_a_full_disk_can_be_backed_up(tmp_path):
    install = Server(tmp_path)
    install.add_agent("bot")
    install.program = ["sh", "-c", 'ulimit -f 0 && "$@"', "sh", *SAYSO]
    done = subprocess.run([*install.program, "backup", "-"], env=install.env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"not in the log" in done.stderr
    (tmp_path / "backup.zip").write_bytes(done.stdout)
    assert b'"bot"' in zipfile.ZipFile(tmp_path / "backup.zip").read("tables/accounts_agent.jsonl")


@pytest.mark.sqlite_only
def test_a_stopped_servers_database_file_holds_every_commit(tmp_path):
    with Server(tmp_path) as server:
        server.add_agent("bot")
        server.stop()
    [file] = tmp_path.rglob("sayso.sqlite3")
    with closing(sqlite3.connect(shutil.copy(file, tmp_path / "copy"))) as copy:
        assert copy.execute("SELECT name FROM accounts_agent").fetchall() == [("bot",)]


@pytest.mark.sqlite_only
def test_a_write_gives_up_its_turn_behind_one_that_never_ends(agent, monkeypatch):
    agent.ask()  # A key's first use is a write of its own.
    monkeypatch.setattr(deadlines, "LOCK_SECONDS", 0.1)
    with log.transaction():
        [answer] = at_once(lambda: agent.submit())
    assert refusal(answer) == UNAVAILABLE


@pytest.mark.postgresql_only
def test_a_read_only_database_is_unhealthy_and_can_be_backed_up(server, postgresql, agent):
    with psycopg.connect(postgresql.url, dbname="postgres", autocommit=True) as admin:
        connection.close()
        admin.execute("ALTER DATABASE sayso SET default_transaction_read_only = on")
        try:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = 'sayso'"
            )
            eventually(lambda: health(server) == 503)
            assert refusal(agent.submit()) == UNAVAILABLE
            assert "not in the log" in server.run("backup", "backup.zip").stderr
        finally:
            admin.execute("ALTER DATABASE sayso RESET default_transaction_read_only")
    eventually(lambda: health(server) == 200)
    agent.ask()


@pytest.mark.postgresql_only
def test_a_paused_redis_only_slows_things_and_a_paused_postgresql_refuses_them(
    server, postgresql, redis_server, agent, supervisor
):
    cookies = {name: each.value for name, each in supervisor.signed_in().cookies.items()}
    with frozen(redis_server.process):
        assert ok(supervisor.approve(agent.ask()))["status"] == "approved"
        assert health(server) == 200
        server.add_agent("added-by-a-command")
    with frozen(postgresql.process):
        answers = at_once(
            *[agent.submit] * 3 * settings.THREADS,
            lambda: supervisor.post("/stop", {}),
            lambda: httpx.get(f"{server.url}/healthz", timeout=60),
            lambda: httpx.get(server.url, cookies=cookies, timeout=60),
        )
    assert {answer.status_code for answer in answers[-3:]} == {503}
    assert {answer.status_code for answer in answers} <= {429, 503}
    eventually(lambda: health(server) == 200)
    eventually(lambda: agent.submit().is_success)


@pytest.mark.postgresql_only
def test_through_pgbouncer_calls_work_and_a_frozen_writer_does_not_hold_up_the_stop(
    server_env, postgresql, agent, supervisor, tmp_path, monkeypatch
):
    with (
        PgBouncer(postgresql) as pooler,
        Server(tmp_path, env=server_env | {"DATABASE_URL": pooler.url}) as server,
    ):
        monkeypatch.setattr(Caller, "url", server.url)

        def use_the_gate():
            for _ in range(3):
                assert agent.ask({"command": "ls"}, attempt="the-only-one")["proceed"]

        at_once(*[use_the_gate] * 4)
        server.run("backup", "backup.zip")
        empty = postgresql.add_database().replace(str(postgresql.port), str(pooler.port), 1)
        Server(tmp_path, env={"DATABASE_URL": empty}).run("restore", "backup.zip")

        writer = Server(tmp_path, env=server.env, program=[sys.executable]).spawn(
            "-c", FREEZES_MID_WRITE, log="writer"
        )
        try:
            eventually(lambda: "frozen" in (tmp_path / "writer").read_text())
            ok(supervisor.post("/stop", {}))
        finally:
            writer.kill()
            writer.wait()
