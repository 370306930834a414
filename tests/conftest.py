import asyncio
import os
import subprocess
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.conf import settings as django_settings
from django.core.cache import cache
from django.db import connection, connections
from django.utils import timezone

from audit import log
from sayso.startup import prepare
from tests.support import browser as browsers
from tests.support import cast
from tests.support.cast import Bot, Caller, Person
from tests.support.database import empty_tables
from tests.support.server import Server
from tests.support.services import PostgreSQL, Redis


@pytest.fixture(scope="session")
def postgresql():
    """The tests' own database server, in the run with --database=postgresql."""
    with PostgreSQL(int(connection.settings_dict["PORT"])) as service:
        yield service


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as service:
        yield service


@pytest.fixture(scope="session")
def django_db_setup(request, django_db_blocker):
    if connection.vendor == "postgresql":
        request.getfixturevalue("postgresql")
    with django_db_blocker.unblock():
        prepare()
        connections.close_all()
    yield
    connections.close_all()


@pytest.fixture
def quick_passwords(settings, monkeypatch, request):
    """A real hash takes half a second. Tests that share passwords with another process keep it."""
    if "server_env" not in request.fixturenames:
        settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
        monkeypatch.setattr(cast, "_password_hash", lambda: cast.make_password(cast.PASSWORD))


@pytest.fixture
def db(django_db_setup, django_db_blocker, quick_passwords, request):
    """An empty database in which transactions really commit, so that threads and servers can share it."""
    with django_db_blocker.unblock():
        if connection.connection and not connection.is_usable():
            connection.close()
        empty_tables()
        django_settings.CHECKPOINT_PATH.unlink(missing_ok=True)
        log.start_if_empty()
        cache.clear()
        yield
        if not can_keep_connection(request):
            connections.close_all()


def can_keep_connection(request):
    """A new PostgreSQL session costs as much as a small test. But not after a test that may have meddled with it."""
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        return False  # It is Playwright's, and Django keeps a second connection while it runs.
    return connection.vendor == "postgresql" and not request.node.get_closest_marker("postgresql_only")


@pytest.fixture
def clock():
    """Stands still in this process until moved: `clock(seconds=90)`."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield lambda **duration: traveller.shift(timedelta(**duration))


@pytest.fixture
def use_policy(db):
    from approvals.actions.policies import activate_policy

    return lambda text, **options: activate_policy(text, actor=None, **options)


# The cast


@pytest.fixture
def agent(db):
    return Bot("deploy-bot", team="ops")


@pytest.fixture
def observed(db):
    """An agent with ten days of observe mode ahead."""
    return Bot("trial-bot", team="ops", observe_days=10)


@pytest.fixture
def reviewer(db):
    return Person("reviewer", "reviewer", teams=["ops"])


@pytest.fixture
def supervisor(db):
    return Person("supervisor", "supervisor", teams=["ops"])


@pytest.fixture
def auditor(db):
    return Person("auditor", "auditor")


@pytest.fixture
def admin(db):
    return Person("admin", "admin")


@pytest.fixture
def outsider(db):
    """A reviewer on another team."""
    return Person("outsider", "reviewer", teams=["marketing"])


# A running server


@pytest.fixture
def server_env(db, request):
    """What makes another process share this test's database. Override it to add settings."""
    env = {"SAYSO_DATA_DIR": str(django_settings.DATA_DIR)}
    if connection.vendor == "postgresql":
        redis = request.getfixturevalue("redis_server")
        redis.empty()
        env |= {"DATABASE_URL": request.getfixturevalue("postgresql").url, "REDIS_URL": redis.url}
    return env


@pytest.fixture
def server(server_env, tmp_path, monkeypatch):
    """A server on this test's database. While it runs, the cast calls it over HTTP."""
    with Server(tmp_path, env=server_env) as running:
        monkeypatch.setattr(Caller, "url", running.url)
        yield running


@pytest.fixture
def home(tmp_path):
    """A clean environment with a throwaway home, so that nothing reads or writes this machine's settings."""
    (tmp_path / "home").mkdir()
    return {"PATH": os.defpath, "HOME": str(tmp_path / "home")}


@pytest.fixture
def launch(tmp_path):
    started = []

    def start(*command, env, **settings):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen(command, env=env, cwd=tmp_path, text=True, **pipes | settings))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    # Not for the session: Playwright keeps an event loop running, which would upset tests that start their own.
    with browsers.launch() as chromium:
        yield chromium


@pytest.fixture
def visit(browser, server):
    """`visit(reviewer, "/")` gives a Playwright page, signed in as that person."""
    windows = browsers.Windows(browser, server.url)
    yield windows
    windows.close()


@pytest.fixture
def colleague(db):
    """A second reviewer on the agent's team."""
    return Person("colleague", "reviewer", teams=["ops"])


@pytest.fixture
def use_rule(use_policy):
    """A policy with one rule, for every call to Bash: `use_rule("approvals: 2")`."""
    return lambda settings: use_policy(
        f"version: 1\nrules:\n  - {{name: the-rule, match: {{tool: Bash}}, {settings}}}"
    )
