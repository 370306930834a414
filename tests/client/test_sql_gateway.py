"""The SQL gateway on a real PostgreSQL: first by itself, and then between an MCP client and Sayso."""

import re
import secrets
import subprocess

import psycopg
import pytest
from mcp import StdioServerParameters
from sayso_client import SaysoError
from sayso_client._gateways.sql.counting import Change
from sayso_client._gateways.sql.database import Database
from sayso_client._gateways.sql.statements import Kind, Statement
from sayso_client._gateways.sql.watching import Watch

from core.counts import as_measured, at_ceilings
from tests.client.support.inbox import PROGRAM
from tests.client.test_mcp_gateway import connect, read
from tests.support.services import PostgreSQL

SHOP = """
CREATE TABLE users (id int PRIMARY KEY, banned bool);
CREATE TABLE carts (id int PRIMARY KEY, owner int REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE, note text);
CREATE TABLE cart_lines (
    cart int REFERENCES carts ON DELETE CASCADE, added_by int REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE visits (cart int REFERENCES carts ON DELETE SET NULL);
CREATE TABLE nodes (id int PRIMARY KEY, parent int REFERENCES nodes ON DELETE CASCADE);
CREATE TABLE events (id int, year int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
CREATE TABLE events_old PARTITION OF events FOR VALUES IN (1);
CREATE TABLE events_new PARTITION OF events FOR VALUES IN (2);
CREATE TABLE tags (
    event int, year int, FOREIGN KEY (event, year) REFERENCES events ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE TABLE "Odd % Notes" (id serial PRIMARY KEY, "from" text);
CREATE TABLE archive (id int);
INSERT INTO users SELECT n, n <= 2 FROM generate_series(1, 10) n;
INSERT INTO carts SELECT n, (n - 1) / 10 + 1 FROM generate_series(1, 100) n;
INSERT INTO cart_lines SELECT id, owner FROM carts, generate_series(1, 3);
INSERT INTO visits VALUES (1), (100);
INSERT INTO nodes SELECT n, nullif(n / 2, 0) FROM generate_series(1, 15) n;
INSERT INTO events SELECT n, n % 2 + 1 FROM generate_series(1, 20) n;
INSERT INTO tags SELECT * FROM events WHERE id <= 4;
INSERT INTO "Odd % Notes" ("from") VALUES ('a'), ('b');
INSERT INTO archive SELECT generate_series(1, 7);
CREATE FUNCTION purge() RETURNS bool LANGUAGE sql AS 'DELETE FROM archive; SELECT true';
"""
CART_1 = {"delete carts": 1, "delete cart_lines": 3, "update visits": 1}


class Shop(Database):
    def sql(self, text):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(text)
            return cursor.fetchone()[0] if cursor.description else None

    def as_admin(self, text):
        Shop(self.url.replace("agent@", "sayso@"), 60).sql(text)

    def size(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")

    def facts(self, text):
        return as_measured(self.measure(Statement(text)))

    def counts(self, text):
        changes = self.facts(text)["changes"]
        return {f"{each['action']} {each['table']}": each["rows"] for each in changes if each["rows"]}

    def approve(self, text):
        """Returns what runs it, under the ceilings that Sayso would give now."""
        ceilings = at_ceilings(self.measure(Statement(text)))
        return lambda: self.run(Statement(text), ceilings)

    def execute(self, text):
        return self.approve(text)()

    def add_trigger(self, body, kind="TRIGGER", timing=""):
        self.sql(
            f"CREATE FUNCTION extra() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {body}; RETURN NULL; END';"
            f"CREATE {kind} extra AFTER DELETE ON carts {timing} FOR EACH ROW EXECUTE FUNCTION extra()"
        )


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        Shop(server.url, 60).sql("CREATE ROLE agent LOGIN")
        yield server


@pytest.fixture
def shop(postgresql):
    admin = Shop(postgresql.url, 60)
    admin.sql(
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION agent; ALTER ROLE agent RESET ALL"
    )
    shop = Shop(postgresql.url.replace("sayso@", "agent@"), 60)
    shop.sql(SHOP)
    return shop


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
    assert shop.counts(text) == counts
    assert shop.facts(text)["rows"] == sum(counts.values())
    done = re.findall(r"^It \D+(\d+) rows? in (.+)\.$", shop.execute(text), re.MULTILINE)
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


def test_only_the_role_bounds_a_read_so_a_superuser_is_pointed_out(shop, postgresql):
    with psycopg.connect(postgresql.url, autocommit=True) as bystander:
        with pytest.raises(SaysoError, match="superuser"):
            shop.execute(f"SELECT pg_terminate_backend({bystander.info.backend_pid})")
        assert bystander.execute("SELECT 1").fetchone() == (1,)
    assert ("superuser" in shop.identify(), Database(postgresql.url, 60).identify()["superuser"]) == (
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


def test_an_approval_is_for_one_database(shop, postgresql):
    approved = at_ceilings(shop.measure(Statement("DELETE FROM archive")))
    with pytest.raises(SaysoError, match="another database"):
        Database(postgresql.add_database(), 60).run(Statement("DELETE FROM archive"), approved)


def test_a_reviewer_reads_the_counts_and_the_approval_is_a_ceiling(shop, postgresql, inbox, environment):
    password = secrets.token_hex(8)
    url = shop.url.replace("@", f":{password}@")
    server = StdioServerParameters(
        command=PROGRAM, args=["sql", "--url-from-env", "SHOP"], env=environment | {"SHOP": url}
    )
    with connect(server) as caller:
        assert [tool.name for tool in caller.ask("list_tools").tools] == ["query"]
        assert read(caller.start("query", sql="SELECT count(*) FROM carts")) == (False, '["count"]\n["100"]')
        assert "only argument" in read(caller.start("query", sql="SELECT 1", params=[]))[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id BETWEEN 11 AND 30")
        assert inbox.pending()["findings"][0]["message"] == (
            "Deletes 20 of 100 rows in carts, and 60 in cart_lines by cascade. "
            f"Counted by the caller in database sayso on 127.0.0.1:{postgresql.port}."
        )
        shop.sql("INSERT INTO cart_lines VALUES (11)")
        inbox.approve()
        assert "deleted 61 rows in cart_lines" in read(call)[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id > 50")
        edited = inbox.edit({"sql": "DELETE FROM carts WHERE id = 51"})
        assert "from before the edit" in edited["findings"][0]["message"]
        assert inbox.pending()["findings"][0]["message"].startswith("Deletes 1 of 80 rows in carts, and 3 in")
        inbox.approve()
        assert "A person edited" in read(call)[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id > 60")
        inbox.edit({"sql": "DELETE FROM crats"})
        assert re.search('(?s)"crats" does not exist.*A person edited.*DELETE FROM crats', read(call)[1])
        assert inbox.statuses()[-1] == "cancelled"

        shop.add_trigger("DELETE FROM archive")
        call = caller.start("query", sql="DELETE FROM carts WHERE id = 2")
        assert "may fire the trigger extra on carts" in inbox.pending()["findings"][0]["message"]
        inbox.approve()
        assert (read(call)[0], "Rolled back" in read(call)[1]) == (True, True)
        assert "deleted 7 rows in archive" in inbox.requests()[-1]["outcome"]["summary"]
        call = caller.start("query", sql="DELETE FROM carts WHERE id = 2")
        assert "7 in archive as a rolled-back run showed" in inbox.pending()["findings"][0]["message"]
        inbox.reject()
        assert read(call)[0] is True
    assert (shop.size("carts"), shop.size("archive")) == (79, 7)
    assert inbox.outcomes() == ["succeeded", "succeeded", None, "succeeded", None, "failed", None]
    assert password not in str(inbox.requests())


def test_a_denial_tells_the_model_nothing_that_counting_found(shop, inbox, environment):
    shop.sql("CREATE TABLE approvals_stop AS SELECT generate_series(1, 4321) AS id")
    server = StdioServerParameters(
        command=PROGRAM, args=["sql", "--url-from-env", "SHOP"], env=environment | {"SHOP": shop.url}
    )
    with connect(server) as caller:
        answers = {
            read(caller.start("query", sql=f"DELETE FROM approvals_stop WHERE {condition}"))
            for condition in ("id < 9", "id < 999", "1 / (id - 7) > 0")
        }
    [(failed, text)] = answers
    assert (failed, "forbidden" in text) == (True, True)
    assert "Deletes 8 of 4,321 rows" in str(inbox.requests())


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("", "name of a variable"),
        ("mysql://agent:hunter2@127.0.0.1/shop", "must look like"),
        ("postgresql://agent:hunter2@{dead}/shop", "cannot be reached"),
    ],
)
def test_a_bad_address_stops_the_start_and_keeps_its_password(home, dead_url, url, error):
    env = home | {"SAYSO_API_KEY": "sayso_agent_x", "SHOP": url.format(dead=dead_url.removeprefix("http://"))}
    command = [PROGRAM, "sql", "--url-from-env", "SHOP"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, error in done.stderr, "hunter2" in done.stderr) == (1, True, False)
