import pytest
from django.db import DatabaseError, connection

from accounts.models import Team
from audit import log
from audit.models import Entry, Head
from audit.verification import verify_log
from core.errors import LogError, Refusal
from tests.support.database import logged
from tests.support.entries import alter, append
from tests.support.processes import at_once

pytestmark = pytest.mark.usefixtures("db")


@log.transaction()
def add_team(then=None):
    Team.objects.create(name="ops")
    log.record("team.created", actor="system")
    if then:
        raise then


def test_concurrent_writers_leave_one_gapless_chain():
    at_once(*[lambda: [append(2) for _ in range(5)]] * 6)
    assert verify_log().size == 60


def test_change_that_fails_leaves_no_entry_and_no_gap():
    with pytest.raises(Refusal):
        add_team(then=Refusal("No."))
    append()
    assert [entry.seq for entry in logged()] == [0]
    assert not Team.objects.exists()


def test_refusal_that_commits_keeps_its_entry():
    refusal = Refusal("No.")
    refusal.commits = True
    with pytest.raises(Refusal):
        add_team(then=refusal)
    assert [entry.type for entry in logged()] == ["team.created"]


@pytest.mark.parametrize("error", [Refusal("No."), KeyError()], ids=repr)
def test_error_caught_from_a_nested_transaction_leaves_neither_its_change_nor_its_entry(error):
    with log.transaction():
        append()
        with pytest.raises(type(error)):
            add_team(then=error)
        append()
    assert [entry.type for entry in logged()] == ["test.happened"] * 2
    assert not Team.objects.exists()


def test_nested_refusal_that_commits_keeps_both():
    refusal = Refusal("No.")
    refusal.commits = True
    with log.transaction(), pytest.raises(Refusal):
        add_team(then=refusal)
    assert [entry.type for entry in logged()] == ["team.created"]
    assert Team.objects.exists()


def test_time_stands_still_when_the_clock_goes_back_a_little(clock):
    append()
    clock(seconds=-5)
    append()
    first, second = logged()
    assert second.time == first.time


@pytest.mark.parametrize(
    "change", [{"size": 1}, {"origin": "other"}, {"leaf": bytes(32)}, {"frontier": bytes(32)}], ids=str
)
def test_change_does_not_happen_on_a_head_that_was_moved(change):
    append(2)
    alter(Head, Head.ID, **change)
    with pytest.raises(LogError, match="seal"):
        add_team()
    assert not Team.objects.exists()


def assert_refused(statement):
    append()
    with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement)
    assert Entry.objects.count() == verify_log().size == 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_entry SET actor = 'user:1'",
        "DELETE FROM audit_entry",
        "UPDATE audit_payload SET text = '{}'",
        "DELETE FROM audit_head",
    ],
)
def test_database_refuses_to_change_the_log(statement):
    assert_refused(statement)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("table", ["audit_entry", "audit_payload"])
def test_sqlite_refuses_to_replace_a_row(table):
    assert_refused(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")


@pytest.mark.postgresql_only
@pytest.mark.parametrize("table", ["audit_entry", "audit_payload", "audit_head"])
def test_postgresql_refuses_to_truncate(table):
    assert_refused(f"TRUNCATE {table}")
