"""Fills the stage's database: `seed cast PAGES`, `seed fill STATUS TOTAL [bare]`."""

import json
import sys
from typing import Any

from sayso.startup import prepare

prepare()

from django.conf import settings  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.db.models import Min, Model  # noqa: E402
from django.test import Client  # noqa: E402

from accounts.actions.agents import add_agent  # noqa: E402
from accounts.actions.keys import issue_key  # noqa: E402
from accounts.actions.people import add_person  # noqa: E402
from accounts.models import Role, User  # noqa: E402
from approvals.models import ApprovalRequest, SearchText  # noqa: E402
from audit.models import Entry, Payload  # noqa: E402
from audit.write_check import UNUSED_SEQ  # noqa: E402
from benchmarks.server.traffic import CALLERS  # noqa: E402
from core.db import deadlines  # noqa: E402

# Ids are spread as widely as random ones, but come in order, which is many times quicker to index.
NEW_ID, EARLIER = {
    "sqlite": ("printf('%%08x', {}) || lower(hex(randomblob(12)))", "datetime(created_at, {} || ' seconds')"),
    "postgresql": (
        "CAST(lpad(to_hex(CAST(1 AS bigint) * {}), 8, '0') || left(md5(random()::text), 24) AS uuid)",
        "created_at + {} * interval '1 second'",
    ),
}[connection.vendor]
HASTE = "PRAGMA journal_mode=OFF; PRAGMA secure_delete=OFF; PRAGMA cache_size=-1000000"


def add_cast(pages: int) -> list[Any]:
    keys = [add_agent(f"agent-{number}", team="ops", actor=None)[1] for number in range(CALLERS)]
    people = [
        add_person(f"reviewer-{number}", roles=[Role.REVIEWER], teams=["ops"], actor=None)
        for number in range(max(CALLERS, pages))
    ]
    tokens = [issue_key(person, actor=None) for person in people[:CALLERS]]
    bearers = [[f"Authorization: Bearer {secret}" for secret in secrets] for secrets in (keys, tokens)]
    return [*bearers, [_sign_in(person) for person in people[:pages]]]


def _sign_in(person: User) -> str:
    client = Client()
    client.force_login(person)
    return f"Cookie: {settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"


def fill(status: str, total: int, *, with_entries: bool) -> None:
    """Copy the latest request of this status, with its entries, until there are `total`.

    The entries are copied to negative positions: they weigh on every index without being part of the chain.
    """
    alike = ApprovalRequest.objects.filter(status=status)
    count, model = total - alike.count(), alike.latest("created_at")
    new_id = NEW_ID.format(f"n * {2**32 // (count + 1)}")
    if connection.vendor == "sqlite":
        connection.connection.executescript(HASTE)
    with transaction.atomic():
        earlier = EARLIER.format(f"(n - {count + 1})")
        _copy(
            model,
            count,
            id=new_id,
            created_at=earlier,
            idempotency_digest="substr(idempotency_digest, 8) || n",
        )
        _copy_text(model.search_text)
        for entry in Entry.objects.filter(request=str(model.pk)) if with_entries else ():
            first = min(Entry.objects.aggregate(first=Min("seq"))["first"], UNUSED_SEQ)
            seq = f"{first - count - 1} + n"
            _copy(entry, count, seq=seq, request=f"CAST({new_id} AS text)")
            _copy(Payload.objects.get(seq=entry.seq), count, seq=seq)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")
        connection.cursor().execute("CHECKPOINT")


def _copy_text(row: SearchText) -> None:
    """Each copy also names an order of its own, so that the index does not hold one text a million times."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # Built afterwards, which is many times quicker.
            cursor.execute("SELECT pg_get_indexdef('search_text_trigrams'::regclass)")
            [create] = cursor.fetchone()
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; DROP INDEX search_text_trigrams")
        cursor.execute(
            "INSERT INTO approvals_searchtext (request_id, text) "
            "SELECT id, %s || ' order_id: ' || row_number() OVER () FROM approvals_approvalrequest AS request "
            "WHERE NOT EXISTS (SELECT 1 FROM approvals_searchtext WHERE request_id = request.id)",
            [row.text],
        )
        if connection.vendor == "postgresql":
            cursor.execute(create)


def _copy(row: Model, count: int, **changes: str) -> None:
    meta = row._meta
    columns = {
        f'"{field.column}"': changes.get(field.name, f'"{field.column}"') for field in meta.concrete_fields
    }
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count}) "
            f"INSERT INTO {meta.db_table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} "
            f"FROM (SELECT * FROM {meta.db_table} WHERE {meta.pk.column} = %s) AS model, numbers WHERE n <= {count}",
            [meta.pk.get_db_prep_value(row.pk, connection)],
        )


if __name__ == "__main__":
    if sys.argv[1] == "fill":
        with deadlines.disabled():
            fill(sys.argv[2], int(sys.argv[3]), with_entries="bare" not in sys.argv)
    print(json.dumps(add_cast(int(sys.argv[2])) if sys.argv[1] == "cast" else None))
