"""The backend, both straight to PostgreSQL and through PgBouncer in transaction mode."""

import io
import threading
import time
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest
from django.db import OperationalError, connection, transaction

from accounts.models import Team
from audit import log
from core.db import deadlines, rows
from core.db.postgresql import base
from core.db.postgresql import connection as watching
from sayso.backups.archive import write_backup
from sayso.server.problems import UNAVAILABLE
from tests.support.services import PgBouncer, frozen

pytestmark = pytest.mark.postgresql_only

LIMITS = "SELECT current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout')"


@pytest.fixture(scope="module")
def pgbouncer(postgresql):
    with PgBouncer(postgresql) as service:
        yield service


@pytest.fixture(params=["postgresql", "pgbouncer"])
def route(request, db, monkeypatch):
    service = request.getfixturevalue(request.param)
    connection.close()
    monkeypatch.setitem(connection.settings_dict, "PORT", service.port)
    return service


def take_the_session(route):
    """PgBouncer hands out the session that was used last, so Sayso's next statement gets another."""
    other = psycopg.connect(route.url)
    other.execute("SELECT 1")
    return closing(other)


def test_a_repeated_query_works_on_any_session_and_is_prepared_only_without_a_pooler(route, postgresql):
    count = "SELECT count(*) FROM pg_prepared_statements"
    for _ in range(5):
        rows.query(count)
    with take_the_session(route):
        assert rows.query(count) == [(1 if route is postgresql else 0,)]


def test_an_iterator_outlives_a_change_of_session(route):
    Team.objects.bulk_create(Team(name=name) for name in "abcde")
    names = Team.objects.values_list("name", flat=True).iterator(2)
    assert next(names) == "a"
    with take_the_session(route):
        assert list(names) == list("bcde")


def test_times_are_read_rightly_from_a_server_in_another_zone(route, postgresql, monkeypatch):
    name = postgresql.add_database().rpartition("/")[2]
    with psycopg.connect(postgresql.url) as other:
        other.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'")
    monkeypatch.setitem(connection.settings_dict, "NAME", name)
    sql, moment = "SELECT timestamptz '2020-01-01 00:00Z'", [(datetime(2020, 1, 1, tzinfo=UTC),)]
    assert rows.query(sql) == moment
    with closing(psycopg.connect(route.url, dbname=name)) as other, connection.chunked_cursor() as cursor:
        other.execute("SELECT 1")
        cursor.execute(sql)
        assert rows.query(sql) == cursor.fetchall() == moment


def test_each_transaction_has_deadlines_unless_they_are_lifted(route):
    with log.transaction():
        assert rows.query(LIMITS) == [("8s", "5s")]
    assert rows.query(LIMITS) == [("0", "0")]
    with deadlines.disabled(), transaction.atomic():
        assert rows.query(LIMITS) == [("0", "0")]


def test_a_backup_and_an_iterator_outlast_a_slow_reader_that_would_end_a_write(route, agent, monkeypatch):
    class SlowFile(io.BytesIO):
        def write(self, data):
            time.sleep(0 if self.tell() else 3)
            return super().write(data)

    Team.objects.bulk_create(Team(name=name) for name in "abc")
    monkeypatch.setattr(base, "BEGIN", "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 2000")
    names = Team.objects.values_list("name", flat=True).iterator(1)
    assert next(names) == "a"
    assert write_backup(SlowFile(), with_keys=False) == log.check_head().size
    assert list(names) == ["b", "c", "ops"]
    with pytest.raises(UNAVAILABLE), log.transaction():  # noqa: PT012
        time.sleep(3)
        Team.objects.all().delete()
    connection.close()
    assert Team.objects.count() == 4


def test_an_advisory_lock_is_held_for_its_block_alone(route):
    def is_free():
        with psycopg.connect(route.url) as other:
            return other.execute("SELECT pg_try_advisory_xact_lock(7)").fetchone()[0]

    with connection.advisory_lock(7):
        assert not is_free()
    assert is_free()


def test_a_slow_query_is_waited_for_until_its_deadline(route, monkeypatch):
    monkeypatch.setattr(watching, "LATE_SECONDS", 0.1)
    assert rows.query("SELECT 1 FROM pg_sleep(0.4)") == [(1,)]
    with monkeypatch.context() as patch:
        patch.setattr(deadlines, "ANSWER_SECONDS", 0.1)
        with deadlines.disabled():
            assert rows.query("SELECT 1 FROM pg_sleep(0.4)") == [(1,)]
        with pytest.raises(OperationalError, match="did not answer within"):
            rows.query("SELECT pg_sleep(600)")


def test_a_paused_server_is_given_up_on_and_found_again(route, postgresql, monkeypatch):
    monkeypatch.setattr(watching, "LATE_SECONDS", 0.1)
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "connect_timeout", 2)
    assert not Team.objects.exists()
    with frozen(postgresql.process), pytest.raises(OperationalError, match="does not answer"):
        Team.objects.exists()
    connection.close()
    assert not Team.objects.exists()


def test_only_one_thread_waits_for_a_server_that_is_known_to_be_silent(monkeypatch):
    server, asking, answered = watching.Server("", 2), threading.Event(), threading.Event()
    with pytest.raises(psycopg.errors.ConnectionTimeout), server.connecting():
        raise psycopg.errors.ConnectionTimeout
    monkeypatch.setattr(server, "_ask", lambda: (asking.set(), answered.wait(60)))
    waiter = threading.Thread(target=pytest.raises, args=(watching.NoAnswer, server.ensure_answering))
    waiter.start()
    asking.wait(60)
    with pytest.raises(watching.NoAnswer), server.connecting():
        pass
    assert waiter.is_alive()
    answered.set()
    waiter.join()
