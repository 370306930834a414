"""Release 0.1.0 kept a request's requirements in separate columns. Each arrives whole in the one value."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from tests.support.installs import ROOT, Fixtures, manage
from tests.support.server import Server

RELEASE = Fixtures(Path(__file__).parent / "0.1.0")
READ = """
import json
from accounts.models import User
from approvals.models import ApprovalRequest
requests = ApprovalRequest.objects.all()
person, created = User.objects.get(username="sam"), requests.earliest("created_at").created_at
print(json.dumps({
    "requests": {
        str(each.pk): [each.requirements.to_json(), each.approvals_needed, each.team_keys] for each in requests
    },
    "awaiting": [str(each.pk) for each in requests.awaiting(person, created)],
}))
"""
SEAT = {
    "role": "reviewer",
    "teams": ["ops"],
    "escalate_to": [],
    "count": 1,
    "person": None,
    "private": False,
    "group": 0,
    "approvers": [],
}
USUAL = {
    "seats": [SEAT],
    "owner": None,
    "independent": False,
    "excluded": [],
    "confirm": False,
    "browser_only": False,
    "chat": False,
    "offered": ["approve", "reject", "edit"],
}


def read_migrated(server):
    return json.loads(manage(server, "shell", "--no-imports", "-c", READ))


@pytest.fixture
def server(db, tmp_path, request):
    """A new install on the same kind of database as this run's."""
    env = {"SAYSO_ALLOWED_HOSTS": "testserver"}
    if connection.vendor == "postgresql":
        env["DATABASE_URL"] = request.getfixturevalue("postgresql").add_database()
    return Server(tmp_path, env=env)


def test_open_partly_approved_escalated_and_erased_requests_carry_on(server):
    command = [sys.executable, "-m", "tests.releases.resume_review"]
    done = subprocess.run(command, env=server.env, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_backup_is_restored_with_the_requirements_that_it_had(server):
    server.run("restore", RELEASE.folder / "backup.zip")
    migrated = read_migrated(server)["requests"]
    assert len(migrated) == len(RELEASE.requests)
    for was in RELEASE.requests.values():
        count, is_high = int(was["cause"] != "policy"), was["risk"] == "high"
        seat = SEAT | {"role": "supervisor" if is_high else "reviewer", "count": count}
        assert migrated[was["id"]] == [USUAL | {"seats": [seat], "confirm": is_high}, count, {"ops": True}]


def test_lists_and_safeguards_survive_in_a_database_of_several_batches(tmp_path):
    server = RELEASE.unpack(tmp_path)
    strict, teamless, pending = (
        RELEASE.requests[name]["id"] for name in ("rejected", "cancelled", "pending")
    )
    with closing(sqlite3.connect(tmp_path / "data" / "sayso.sqlite3")) as database, database:
        change = "UPDATE approvals_approvalrequest SET {} WHERE id = replace(?, '-', '')"
        settings = """role = 'supervisor', teams = 'a.b,ops', escalate_to = 'legal,security', approvals_needed = 3,
            independent = 1, excluded = '2,10', browser_only = 1, offered = '["reject","edit"]'"""
        database.execute(change.format(settings), [strict])
        database.execute(change.format("teams = '', idempotency_digest = ''"), [teamless])
        copy = "CREATE TEMP TABLE copy AS SELECT * FROM approvals_approvalrequest WHERE teams = ''"
        database.execute(copy)
        for _ in range(1200):
            database.execute("UPDATE copy SET id = lower(hex(randomblob(16)))")
            database.execute("INSERT INTO approvals_approvalrequest SELECT * FROM copy")

    manage(server, "migrate")
    found = read_migrated(server)
    seat = {"role": "supervisor", "teams": ["a.b", "ops"], "escalate_to": ["legal", "security"], "count": 3}
    safeguards = {"independent": True, "excluded": [2, 10], "browser_only": True}
    assert found["requests"][strict] == [
        USUAL | safeguards | {"seats": [SEAT | seat], "offered": ["reject", "edit"]},
        3,
        {"a.b": True, "ops": True},
    ]
    for_anyone = [USUAL | {"seats": [SEAT | {"teams": []}]}, 1, {}]
    assert list(found["requests"].values()).count(for_anyone) == 1201
    assert found["awaiting"] == [pending]
