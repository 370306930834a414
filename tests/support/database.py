from contextlib import contextmanager

from django.apps import apps
from django.db import connection, transaction

from audit.models import Entry, Payload


@contextmanager
def without_triggers():
    """A transaction with the powers of someone who owns the database but not the keys."""
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")
            yield cursor
            return
        triggers = cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for name, _ in triggers:
            cursor.execute(f"DROP TRIGGER {name}")
        yield cursor
        for _, sql in triggers:
            cursor.execute(sql)


def empty_tables():
    with without_triggers() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if model._meta.app_label not in ("auth", "contenttypes") and not model._meta.proxy:
                cursor.execute(f'DELETE FROM "{model._meta.db_table}"')


def logged(request=None, type=None):
    """The log's entries in order, for one request or of one type."""
    entries = Entry.objects.order_by("seq")
    if request:
        entries = entries.filter(request=request["id"])
    return list(entries.filter(type=type) if type else entries)


def history(request):
    """What happened to a request, as words: ["submitted", "decided", "approved"]."""
    return [entry.type.removeprefix("request.") for entry in logged(request)]


def payload_of(entry):
    return Payload.objects.get(seq=entry.seq).content
