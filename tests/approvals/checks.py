"""What the API's tests look at: an answer, the stored row and the log."""

from contextlib import contextmanager
from datetime import datetime

from django.apps import apps
from django.db import OperationalError, connection

from approvals.models import ApprovalRequest
from audit.models import Entry
from core import jsontext
from tests.support.database import logged

LOW = {"command": "ls -la"}
FORBIDDEN = {"command": "rm -rf /var/backups"}
OTHER = {"command": "rm draft.txt"}
NO_SUCH = {"id": "00000000-0000-4000-8000-000000000000", "revision": 1}


def row(request):
    return ApprovalRequest.objects.get(pk=request["id"])


def state(request):
    return request["status"], request["cause"]


def stored_state(request):
    stored = row(request)
    return stored.status, stored.cause or None


def codes(request):
    return [finding["code"] for finding in request["findings"]]


def lifetime(request):
    """Seconds from its creation to its present deadline."""
    start, end = (datetime.fromisoformat(request[name]) for name in ("created_at", "expires_at"))
    return (end - start).total_seconds()


def problem(response):
    return jsontext.loads(response.content.decode())


def detail(response):
    return problem(response)["detail"]


def entry(request, event):
    """The only entry of this kind about the request."""
    [found] = logged(request, f"request.{event}")
    return found


def snapshot():
    tables = (*apps.get_app_config("approvals").get_models(), Entry)
    return {table.__name__: list(table.objects.order_by("pk").values()) for table in tables}


@contextmanager
def nothing_stored():
    before = snapshot()
    yield
    assert snapshot() == before


def full_disk():
    """While this is entered, the log cannot be appended to."""

    def fail(execute, sql, *rest):
        if 'INSERT INTO "audit_payload"' in sql:
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    return connection.execute_wrapper(fail)
