"""A long call reads the same on both databases, though on SQLite it is Sayso that compresses it."""

import io
import json
import zipfile

import pytest
from django.db import connection

from approvals.models import ApprovalRequest, SearchText
from approvals.search import search_requests
from audit.models import Payload
from compliance.actions.erasure import erase_request
from compliance.verification.live import verify_live
from core.db import rows
from core.db.sizes import size_of
from sayso.backups.archive import write_backup
from sayso.backups.rows import read_rows, write_rows
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.entries import without_triggers

TEXT = "".join(f"line {number} of the Übersicht\n" for number in range(300)) + "the zebrafinch sings"
COLUMNS = {"approvals_approvalrequest": "arguments", "approvals_searchtext": "text", "audit_payload": "text"}


@pytest.fixture
def long(agent):
    return agent.ask({"text": TEXT}, tool="note")


def find(text, **options):
    return search_requests(ApprovalRequest.objects.all(), text, **options).count()


def measure_longest(table):
    return rows.query(f"SELECT max(length({COLUMNS[table]})) FROM {table}")[0][0]


def test_it_is_read_searched_and_measured_as_text(long, agent, reviewer):
    assert ok(agent.redeem(ok(reviewer.approve(long))))["arguments"] == {"text": TEXT}
    for text in ("zebrafinch", '"299 of the ubersicht"', "gs"):
        assert find(text) == find(text, indexed=False) == 1, text
    assert ApprovalRequest.objects.filter(arguments__icontains="ZEBRAFINCH").count() == 1
    assert Payload.objects.filter(text__contains="zebrafinch").count() == 2
    assert ApprovalRequest.objects.values_list(size_of(ApprovalRequest), flat=True).get() > len(TEXT)
    assert verify_live().problem == ""


def test_a_backup_holds_the_text(long):
    write_backup(file := io.BytesIO(), with_keys=False)
    with zipfile.ZipFile(file) as backup:
        for table in COLUMNS:
            values = [json.loads(line) for line in backup.open(f"tables/{table}.jsonl")]
            assert "line 150 of the" in str(values), table


@pytest.mark.sqlite_only
def test_it_takes_less_room_even_after_a_restore(long):
    assert max(map(measure_longest, COLUMNS)) < len(TEXT) / 3
    write_rows(SearchText, list(read_rows(SearchText, connection)), connection)
    assert measure_longest("approvals_searchtext") < len(TEXT) / 3
    assert find("zebrafinch") == 1


@pytest.mark.sqlite_only
def test_erasure_takes_it_out_of_the_index(long, reviewer):
    erase_request(ok(reviewer.reject(long, reason="No."))["id"], actor=None, reason="Asked to")
    listed = rows.query("SELECT term FROM approvals_trigram_list WHERE doc = %s", SearchText.objects.get().pk)
    assert {term for (term,) in listed} & {"zeb", "gs ", "not"} == {"not"}  # The tool's name stays.


@pytest.mark.sqlite_only
def test_a_damaged_one_is_reported(long):
    [entry] = logged(type="request.submitted")
    with without_triggers():
        rows.query("UPDATE audit_payload SET text = substr(text, 1, 100) WHERE seq = %s", entry.seq)
    assert "payload was altered" in verify_live().problem
