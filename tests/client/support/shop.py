"""A small shop in a real PostgreSQL, as the SQL gateway's role `agent` sees it."""

import psycopg
from sayso_client._gateways.sql.database import Database
from sayso_client._gateways.sql.statements import Statement

from core.counts import as_measured, at_ceilings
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
NEXT_TRANSACTION = "SELECT txid_snapshot_xmax(txid_current_snapshot())"


def list_counts(facts):
    return {f"{each['action']} {each['table']}": each["rows"] for each in facts["changes"] if each["rows"]}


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
        return list_counts(self.facts(text))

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


class ShopServer(PostgreSQL):
    """Building the tables costs more than most tests do, so they are kept until something may have written."""

    _built_at = None

    def open_shop(self):
        shop = Shop(self.url.replace("sayso@", "agent@"), 60)
        with psycopg.connect(self.url, autocommit=True) as admin:
            if self._built_at is None:
                admin.execute("CREATE ROLE agent LOGIN")
            if admin.execute(NEXT_TRANSACTION).fetchone() != self._built_at:
                admin.execute(
                    "DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION agent;"
                    f"ALTER ROLE agent RESET ALL; SET ROLE agent; {SHOP}"
                )
                self._built_at = admin.execute(NEXT_TRANSACTION).fetchone()
        return shop
