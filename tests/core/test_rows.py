from uuid import UUID, uuid4

import psycopg
import pytest
from django.db import close_old_connections

from accounts.models import Agent, Key, User
from approvals.models import ApprovalRequest, Decision
from audit import log
from audit.models import Entry, Head
from core.db import rows
from core.db.statements import ROWS_PER_STATEMENT
from tests.support.cast import ok


def test_plain_sql_reads_what_the_orm_reads(agent, reviewer):
    ok(reviewer.edit(agent.ask(run="r", facts={"id": 2**63}), {"command": "rm 'a\0%s'"}))
    for model in (Agent, User, Key, ApprovalRequest, Decision, Entry, Head):
        names = [field.attname for field in model._meta.concrete_fields]
        ours = {row.pk: [getattr(row, name) for name in names] for row in rows.select(model, "1 = 1")}
        assert ours == {row.pk: [getattr(row, name) for name in names] for row in model.objects.all()} != {}


def test_more_rows_than_fit_one_statement_are_all_inserted(db):
    with log.transaction():
        for number in range(2 * ROWS_PER_STATEMENT + 1):
            log.record("test.counted", actor="system", data={"number": number})
    assert [entry.decoded.data["number"] for entry in Entry.objects.order_by("seq")] == list(range(1001))


def test_a_lock_outside_a_transaction_is_an_error(agent):
    with pytest.raises(RuntimeError, match="needs a transaction"):
        rows.first(Agent, "id = %s", agent.model.pk, lock=rows.Lock.WAIT)


def test_an_id_finds_its_row_as_text_too(agent):
    id = agent.ask()["id"]
    assert (
        rows.find(ApprovalRequest, id)
        == rows.find(ApprovalRequest, UUID(id))
        == ApprovalRequest.objects.get()
    )
    assert rows.find(ApprovalRequest, uuid4()) is None


def test_related_rows_come_in_the_same_query(agent, reviewer, django_assert_num_queries):
    holders = {key.pk: (key.agent, key.user) for key in Key.objects.all()}
    with django_assert_num_queries(2):
        keys = [rows.first(Key, "id = %s", id, related=("agent", "user")) for id in holders]
        assert [(key.agent, key.user) for key in keys] == list(holders.values())
        assert [str(key.holder) for key in keys] == ["reviewer", "deploy-bot"]


@pytest.mark.postgresql_only
def test_a_connection_that_the_server_ended_is_replaced_before_the_next_request(agent, postgresql):
    [(process,)] = rows.query("SELECT pg_backend_pid()")
    with psycopg.connect(postgresql.url) as other:
        other.execute("SELECT pg_terminate_backend(%s, 30000)", [process])
    close_old_connections()
    assert rows.query("SELECT pg_backend_pid()") != [(process,)]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("WITH one AS (SELECT 1 AS n) SELECT n FROM one", [(1,)]),
        ("\n  select 1", [(1,)]),
        ("VALUES (1)", [(1,)]),
        ("UPDATE audit_head SET size = size RETURNING id", [(1,)]),
        ("UPDATE audit_head SET size = size", []),
    ],
)
def test_any_statement_gives_the_rows_that_it_has(db, sql, expected):
    assert rows.query(sql) == expected
