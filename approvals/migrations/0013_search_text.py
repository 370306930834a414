"""The text that searches read, with a trigram index of it, filled from the requests that are already there."""

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import DatabaseError, migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from approvals.search import build_text
from audit.reading import batched
from core.db.compression import CompressedTextField, expand_in_sql
from core.errors import Refusal
from policy.cards import Card

ROWS_AT_ONCE = 100

# With two spaces after the text, each of its characters starts a trigram.
_NEW, _OLD = (f"{row}.id, {expand_in_sql(f'{row}.text')} || '  '" for row in ("NEW", "OLD"))
_ADD = f"INSERT INTO approvals_trigrams (rowid, text) VALUES ({_NEW});"
_REMOVE = f"INSERT INTO approvals_trigrams (approvals_trigrams, rowid, text) VALUES ('delete', {_OLD});"
SQLITE = [
    # A restore drops the tables of an unused database, but only those that have a model.
    "DROP TABLE IF EXISTS approvals_trigram_list",
    "DROP TABLE IF EXISTS approvals_trigrams",
    # It keeps neither a copy of the text nor the places of its trigrams.
    "CREATE VIRTUAL TABLE approvals_trigrams USING fts5(text, content='', "
    "tokenize='trigram case_sensitive 1', detail=none)",
    # It stores nothing, and shows the index as rows of a trigram (`term`) and a text's id (`doc`).
    "CREATE VIRTUAL TABLE approvals_trigram_list USING fts5vocab(approvals_trigrams, instance)",
    *(
        f"CREATE TRIGGER search_text_{verb.lower()} AFTER {verb} ON approvals_searchtext BEGIN {steps} END"
        for verb, steps in {"INSERT": _ADD, "DELETE": _REMOVE, "UPDATE": _REMOVE + _ADD}.items()
    ),
]


def add_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for statement in SQLITE:
            schema_editor.execute(statement, None)
        return
    with schema_editor.connection.cursor() as cursor:
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        except DatabaseError as error:
            raise Refusal(
                "Search needs PostgreSQL's pg_trgm. Have the database's owner run `CREATE EXTENSION pg_trgm` "
                f"in it, and start Sayso again. PostgreSQL said: {error}"
            ) from error
        cursor.execute("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'")
        # The submit that fills the pending list has to empty it, so the list is kept short.
        cursor.execute(
            f"CREATE INDEX search_text_trigrams ON approvals_searchtext USING gin "
            f"(text {cursor.fetchone()[0]}.gin_trgm_ops) WITH (gin_pending_list_limit = 256)"
        )


def index_requests(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    text, database = apps.get_model("approvals", "SearchText"), schema_editor.connection.alias
    requests = apps.get_model("approvals", "ApprovalRequest").objects.using(database).select_related("agent")
    for batch in batched(requests.iterator(ROWS_AT_ONCE), ROWS_AT_ONCE):
        for each in batch:
            each.card = Card.from_json(vars(each)["card"])  # A migration's model leaves it as JSON.
        text.objects.using(database).bulk_create(text(request=each, text=build_text(each)) for each in batch)
    # PostgreSQL alters no table that has checks pending, and a later migration may share this transaction.
    schema_editor.connection.check_constraints([text._meta.db_table])


class Migration(migrations.Migration):
    dependencies = [("approvals", "0012_card")]

    operations = [
        migrations.CreateModel(
            name="SearchText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", CompressedTextField()),
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="search_text",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
        ),
        migrations.RunPython(add_index),
        migrations.RunPython(index_requests),
    ]
