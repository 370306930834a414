"""What the SQL gateway counts, and what it rolls back, on a real PostgreSQL."""

import re

import psycopg
import pytest
from sayso_client import SaysoError
from sayso_client._gateways.sql.counting import Change
from sayso_client._gateways.sql.database import Database
from sayso_client._gateways.sql.statements import Kind, Statement
from sayso_client._gateways.sql.watching import Watch

from core.counts import as_measured, at_ceilings
from tests.client.support.shop import list_counts

CART_1 = {"delete carts": 1, "delete cart_lines": 3, "update visits": 1}


@pytest.fixture
def shop(shop_server):
    return shop_server.open_shop()


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("DELETE FROM carts WHERE id = 1;", CART_1),
        ("delete from only public.carts as c where c.id = 1 returning id -- where 2", CART_1),
        ("WITH one AS (SELECT 1 AS id) DELETE FROM carts WHERE id IN (TABLE one)", CART_1),
        ("DELETE FROM carts USING cart_lines l JOIN visits v USING (cart) WHERE cart = id AND id < 9", CART_1),
        (
            "DELETE FROM users WHERE banned",  # Two paths lead to each line.
            {"delete users": 2, "delete carts": 20, "delete cart_lines": 60, "update visits": 1},
        ),
        (
            "DELETE FROM archive WHERE id IN (SELECT id FROM archive a FOR UPDATE OF a SKIP LOCKED LIMIT 2)",
            {"delete archive": 2},
        ),
        (
            "WITH few AS (SELECT id FROM carts LIMIT 5 FOR NO KEY UPDATE) "
            "UPDATE carts SET note = 'for update' FROM few WHERE few.id = carts.id",
            {"update carts": 5},
        ),
        ("DELETE FROM nodes WHERE id IN (2, 4)", {"delete nodes": 7}),
        ("DELETE FROM events WHERE id <= 10", {"delete events": 10, "delete tags": 4}),
        ("DELETE FROM events_old", {"delete events": 10, "delete tags": 2}),
        ("UPDATE events SET year = 2 WHERE year = 1 AND id > 4", {"update events": 8}),
        (
            "UPDATE users SET (id) = ROW(0) WHERE id = 1",
            {"update users": 1, "update carts": 10, "update cart_lines": 30},
        ),
        ("UPDATE users SET banned = id IS DISTINCT FROM 1", {"update users": 10}),
        ("UPDATE carts c SET note = 'where' FROM cart_lines l WHERE l.cart = c.id AND owner = 1", {"update carts": 10}),
        ("""DELETE FROM "Odd % Notes" n WHERE n.from LIKE 'a%' OR n.from = $$;'$$""", {'delete "Odd % Notes"': 1}),
        ("""INSERT INTO "Odd % Notes" VALUES (DEFAULT, 'c'), (DEFAULT, '),(')""", {'insert "Odd % Notes"': 2}),
        ("INSERT INTO archive DEFAULT VALUES", {"insert archive": 1}),
        ("INSERT INTO archive (id) SELECT id FROM carts WHERE owner = 1", {"insert archive": 10}),
        ("INSERT INTO archive (id) (SELECT 1) UNION (SELECT 2)", {"insert archive": 2}),
        ("INSERT INTO archive (SELECT id FROM users) RETURNING id", {"insert archive": 10}),
        ("INSERT INTO users VALUES (1), (11) ON CONFLICT (id) DO UPDATE SET banned = true", {"upsert users": 2}),
        ("TRUNCATE carts CASCADE", {"empty carts": 100, "empty cart_lines": 300, "empty visits": 2}),
        ("TRUNCATE TABLE tags, events", {"empty tags": 4, "empty events_old": 10, "empty events_new": 10}),
        ("DROP TABLE IF EXISTS archive, missing", {"empty archive": 7}),
    ],
)  # fmt: skip
def test_the_count_is_what_the_statement_then_changes(shop, text, counts):
    measured = shop.measure(Statement(text))
    assert list_counts(as_measured(measured)) == counts
    assert as_measured(measured)["rows"] == sum(counts.values())
    told = shop.run(Statement(text), at_ceilings(measured))
    done = re.findall(r"^It \D+(\d+) rows? in (.+)\.$", told, re.MULTILINE)
    assert {table: int(rows) for rows, table in done} == {
        key.split(" ", 1)[1]: n for key, n in counts.items()
    }


def test_counting_writes_nothing(shop):
    state = """SELECT (txid_snapshot_xmax(txid_current_snapshot()), last_value)::text FROM "Odd % Notes_id_seq\""""
    shop.as_admin("ANALYZE")  # Or autovacuum might, with a transaction of its own.
    before = shop.sql(state)
    for text in ("DELETE FROM users", 'INSERT INTO "Odd % Notes" DEFAULT VALUES', "TRUNCATE archive"):
        assert shop.facts(text)["rows"]
    assert shop.sql(state) == before


@pytest.mark.parametrize(
    ("body", "trigger", "excess", "shown_next"),
    [
        ("DELETE FROM archive", (), "deleted 7 rows in archive, which was not shown", {"delete archive": 7}),
        ("DELETE FROM cart_lines", (), "deleted 300 rows in cart_lines, where at most 4", {"delete cart_lines": 300}),
        ("DELETE FROM archive", ("CONSTRAINT TRIGGER", "INITIALLY DEFERRED"), "7 rows in", {"delete archive": 7}),
        ("DELETE FROM archive; TRUNCATE archive", (), "emptied or dropped archive", {"empty archive": 7}),
        ("DROP TABLE archive", (), "emptied or dropped archive", {"empty archive": 7}),
        ("ALTER TABLE archive DROP id", (), "changed the schema", {}),
    ],
)  # fmt: skip
def test_what_a_trigger_adds_is_rolled_back_and_shown_next_time(shop, body, trigger, excess, shown_next):
    shop.add_trigger(body, *trigger)
    text = "DELETE FROM carts WHERE id = 1"
    assert shop.counts(text) == CART_1
    with pytest.raises(SaysoError, match=f"Rolled back.*{excess}"):
        shop.execute(text)
    assert (shop.size("carts"), shop.size("cart_lines"), shop.sql("SELECT sum(id) FROM archive")) == (
        100,
        300,
        28,
    )
    assert shop.counts(text) == CART_1 | shown_next
    assert shop.execute(text).startswith("Committed")
    assert shop.size("carts") == 99


@pytest.mark.parametrize("text", ["DELETE FROM archive", "TRUNCATE archive", "DROP TABLE archive"])
def test_rows_may_arrive_up_to_the_ceiling(shop, text):
    run = shop.approve(text)
    shop.sql("INSERT INTO archive VALUES (8), (9)")
    with pytest.raises(SaysoError, match="9 rows in archive, where at most 8 were approved"):
        run()
    shop.sql("DELETE FROM archive WHERE id = 9")
    assert "8 rows in archive" in run()


def test_a_function_that_deletes_inside_an_update_is_rolled_back(shop):
    with pytest.raises(SaysoError, match="deleted 7 rows in archive"):
        shop.execute("UPDATE users SET banned = purge() WHERE id = 1")
    assert shop.size("archive") == 7


def test_a_cascade_that_row_security_hides_is_rolled_back(shop):
    shop.sql("ALTER TABLE cart_lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert shop.counts("DELETE FROM carts WHERE id = 2") == {"delete carts": 1}
    with pytest.raises(SaysoError, match="3 rows in cart_lines, where at most 0"):
        shop.execute("DELETE FROM carts WHERE id = 2")


def test_a_cascade_into_a_table_that_the_role_cannot_read_is_rolled_back(shop):
    shop.as_admin("ALTER TABLE cart_lines OWNER TO sayso")
    with pytest.raises(SaysoError, match="3 rows in cart_lines, which was not shown"):
        shop.execute("DELETE FROM carts WHERE id = 2")


def test_a_random_condition_is_held_to_its_count(shop):
    text = "DELETE FROM cart_lines WHERE random() < 0.5"
    facts = shop.facts(text)
    facts["changes"][0]["rows"] = 10  # As after an unlucky count.
    with pytest.raises(SaysoError, match="where at most 10 were approved"):
        shop.run(Statement(text), facts)


def test_earlier_transactions_of_the_session_do_not_count(shop):
    with psycopg.connect(shop.url, autocommit=True) as connection:
        connection.execute("BEGIN; DELETE FROM archive; ROLLBACK; BEGIN")
        watch = Watch(connection, [])
        connection.execute("DELETE FROM archive WHERE id = 1")
        assert watch.finish() == {Change("delete", "archive"): 1}


def test_without_track_counts_nothing_is_written(shop):
    run = shop.approve("DELETE FROM archive")
    shop.as_admin("ALTER ROLE agent SET track_counts = off")
    for attempt in (run, lambda: shop.facts("DELETE FROM archive")):
        with pytest.raises(SaysoError, match="track_counts is off"):
            attempt()
    assert shop.size("archive") == 7


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("COMMIT; DELETE FROM archive", "starts with one of"),
        ("COMMIT", "starts with one of"),
        ("SET default_transaction_read_only = off", "starts with one of"),
        ("COPY archive FROM STDIN", "starts with one of"),
        ("-- nothing", "starts with one of"),
        ("SELECT 1; COMMIT; DELETE FROM archive", "one statement"),
        ("DELETE FROM archive WHERE id = 1; COMMIT", "one statement"),
        ("DELETE FROM archive\0 WHERE id = 1", "NUL"),
        ("DELETE FROM archive WHERE id = '1", "not closed"),
        ("DELETE FROM missing", '"missing" does not exist'),
        ("SELECT purge()", "call a function that writes with DO"),
        ("SELECT 1 INTO other", "did not run.*CREATE TABLE AS"),
        ("SELECT * FROM archive FOR SHARE", "did not run.*cannot lock rows"),
        ("EXPLAIN ANALYZE DELETE FROM archive", "did not run.*without ANALYZE"),
        ("explain (format json, analyse) WITH a AS (DELETE FROM archive) SELECT 1", "did not run.*read-only"),
        ("EXPLAIN ANALYZE CREATE TABLE other AS SELECT 1", "did not run.*read-only"),
        ("""SELECT setval('"Odd % Notes_id_seq"', 99)""", "did not run.*PERFORM setval"),
        ("""EXPLAIN ANALYZE SELECT pg_catalog.nextval('"Odd % Notes_id_seq"')""", "did not run"),
        ("SELECT set_config('transaction_read_only', 'off', true), purge()", "before any query"),
        ("DO 'BEGIN DELETE FROM archive; COMMIT; END'", "invalid transaction termination"),
    ],
)
def test_nothing_escapes_its_transaction(shop, text, error):
    with pytest.raises(SaysoError, match=error):
        shop.execute(text)
    assert shop.size("archive") == 7


def test_a_plan_that_writes_nothing_is_shown(shop):
    for text in (
        "DELETE FROM archive",
        "(ANALYZE off) DELETE FROM archive",
        "ANALYZE (SELECT 'setval(' FROM archive)",
    ):
        assert "Seq Scan on archive" in shop.execute(f"EXPLAIN {text}")


def test_an_audit_trigger_is_named_and_estimated_so_one_approval_is_enough(shop):
    shop.add_trigger(
        "INSERT INTO public.Archive VALUES (OLD.id); UPDATE users SET banned = true WHERE id = OLD.owner"
    )
    text = "DELETE FROM carts WHERE id IN (2, 3)"
    assert shop.facts(text)["triggers"] == [{"name": "extra", "table": "carts"}]
    assert shop.counts(text) == {
        "delete carts": 2,
        "delete cart_lines": 6,
        "insert archive": 2,
        "update users": 2,
    }
    assert "It added 2 rows in archive" in shop.execute(text)
    assert shop.counts("DELETE FROM users WHERE id = 9")["insert archive"] == 10
    assert "triggers" not in shop.facts("UPDATE carts SET note = 'x'")
    shop.sql("ALTER TABLE carts DISABLE TRIGGER extra")
    assert "triggers" not in shop.facts(text)


def test_a_trigger_that_passes_its_estimate_is_rolled_back(shop):
    shop.add_trigger("INSERT INTO archive SELECT id FROM users")
    with pytest.raises(SaysoError, match="added 10 rows in archive, where at most 2 were approved"):
        shop.execute("DELETE FROM carts WHERE id = 2")


def test_an_ordinary_role_cannot_turn_the_counters_off_midway(shop):
    shop.add_trigger("SET LOCAL track_counts = off; DELETE FROM archive")
    with pytest.raises(SaysoError, match='permission denied to set parameter "track_counts"'):
        shop.execute("DELETE FROM carts WHERE id = 2")


def test_only_the_role_bounds_a_read_so_a_superuser_is_pointed_out(shop, shop_server):
    with psycopg.connect(shop_server.url, autocommit=True) as bystander:
        with pytest.raises(SaysoError, match="superuser"):
            shop.execute(f"SELECT pg_terminate_backend({bystander.info.backend_pid})")
        assert bystander.execute("SELECT 1").fetchone() == (1,)
    assert ("superuser" in shop.identify(), Database(shop_server.url, 60).identify()["superuser"]) == (
        False,
        True,
    )


@pytest.mark.parametrize("first", ["SELECT 1", "DELETE FROM visits", "VACUUM"])
def test_the_run_itself_refuses_a_second_statement(shop, first):
    with pytest.raises(SaysoError, match="multiple commands"):
        shop.run(Statement(f"{first} ; COMMIT; DELETE FROM archive"), shop.identify() | {"uncounted": ""})
    assert shop.size("archive") == 7


@pytest.mark.parametrize(
    "condition",
    [
        "pg_terminate_backend({pid})",
        'pg_catalog."pg_terminate_backend" /* */ ({pid})',
        "({pid}).pg_cancel_backend",
        'U&"pg_terminate_backen\\0064"({pid})',
        "id IN (TABLE ending)",
        "pg_try_advisory_lock(1)",
        "purge()",
    ],
)
def test_counting_calls_no_function_that_may_act(shop, condition):
    with psycopg.connect(shop.url, autocommit=True) as bystander:
        pid = bystander.info.backend_pid
        bystander.execute(f"CREATE VIEW ending AS SELECT pg_terminate_backend({pid})::int")
        facts = shop.facts(f"DELETE FROM archive WHERE {condition.format(pid=pid)}")
        assert re.search("would call|escapes", facts["uncounted"])
        assert bystander.execute("SELECT count(*) FROM archive").fetchone() == (7,)


def test_a_session_keeps_nothing_for_the_next_call(shop):
    shop.execute("SELECT pg_advisory_lock(1), set_config('search_path', '', false)")
    assert shop.size("pg_locks WHERE locktype = 'advisory'") == 0
    assert shop.execute("SELECT count(*) FROM archive") == '["count"]\n["7"]'


@pytest.mark.parametrize(
    ("text", "reason", "left"),
    [
        ("DO 'BEGIN PERFORM purge(); END'", "what DO will change", 0),
        ("CALL tidy()", "what CALL will change", 0),
        ("WITH gone AS (DELETE FROM archive RETURNING id) SELECT count(*) FROM gone", "inside a WITH", 0),
        ("DELETE FROM recent", "a view", 5),
        ("ALTER TABLE archive ADD note text", "what ALTER will change", 7),
        ("VACUUM archive", "cannot be rolled back", 7),
        ("CREATE INDEX CONCURRENTLY ON archive (id)", "cannot be rolled back", 7),
    ],
)
def test_what_cannot_be_counted_says_so_and_runs(shop, text, reason, left):
    shop.sql("CREATE VIEW recent AS SELECT * FROM archive WHERE id > 5")
    shop.sql("CREATE PROCEDURE tidy() LANGUAGE sql AS 'DELETE FROM archive'")
    facts = shop.facts(text)
    assert (reason in facts["uncounted"], "rows" in facts) == (True, False)
    shop.execute(text)
    assert shop.size("archive") == left


def test_a_failed_count_gives_away_no_row(shop):
    facts = shop.facts('DELETE FROM "Odd % Notes" WHERE "from"::int = 1')
    assert facts["uncounted"] == "counting failed with InvalidTextRepresentation"


def test_a_sequence_stays_moved_so_a_rollback_speaks_only_of_rows(shop):
    with pytest.raises(SaysoError, match="Rolled back, so no row was changed"):
        shop.execute("""UPDATE users SET banned = purge() AND setval('"Odd % Notes_id_seq"', 99) > 0""")
    assert shop.sql('SELECT last_value FROM "Odd % Notes_id_seq"') == 99


def test_reads_are_exact_and_bounded(shop):
    assert shop.execute("SELECT 0.10000000000000000001 AS n, NULL AS x, 'infinity'::date, ARRAY['é%']") == (
        '["n", "x", "date", "array"]\n["0.10000000000000000001", null, "infinity", "{é%}"]'
    )
    assert shop.execute("SELECT FROM archive WHERE false") == "No rows."
    assert "Cut short after 1,000 rows" in shop.execute("SELECT generate_series(1, 1000000000)")
    assert "Cut short after 1 rows" in shop.execute("SELECT repeat('x', 60000) FROM archive")
    assert Statement("WITH a AS (SELECT 'DELETE' AS update) (TABLE a)").kind is Kind.READ


def test_an_approval_is_for_one_database(shop, shop_server):
    approved = at_ceilings(shop.measure(Statement("DELETE FROM archive")))
    with pytest.raises(SaysoError, match="another database"):
        Database(shop_server.add_database(), 60).run(Statement("DELETE FROM archive"), approved)
