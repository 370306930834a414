import io
import json
import sqlite3
import stat
import subprocess
import zipfile
from contextlib import closing

import psycopg
import pytest
from django.db import connection

from accounts.models import Team
from audit.checkpoints import keep_checkpoint
from audit.filters import Filter
from compliance.exports.builder import ExportBuilder
from core.errors import Refusal
from sayso.backups.archive import open_backup, write_backup
from sayso.backups.key_files import Keys
from sayso.backups.restoring import restore_backup
from sayso.backups.snapshots import take_snapshot
from tests.support.cast import Bot, Caller, ok, refusal
from tests.support.database import logged
from tests.support.installs import dump_rows
from tests.support.processes import at_once
from tests.support.server import Server


@pytest.fixture
def empty(tmp_path, request):
    """A new install on the same kind of database as this run's."""
    (folder := tmp_path / "new").mkdir()
    if connection.vendor == "sqlite":
        return Server(folder)
    return Server(folder, env={"DATABASE_URL": request.getfixturevalue("postgresql").add_database()})


def backed_up(**options):
    write_backup(file := io.BytesIO(), **{"with_keys": True} | options)
    return file


def altered(file, name, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return result


def test_a_restore_keeps_the_past_and_cannot_revive_a_used_approval(
    server, empty, agent, reviewer, auditor, monkeypatch
):
    used, rejected, pending = (agent.ask({"command": f"rm {n}.txt"}) for n in range(3))
    ok(reviewer.approve(used))
    ok(reviewer.reject(rejected, reason="Keep it."))
    server.run("backup", file := empty.folder / "backup.zip")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert ok(agent.redeem(used))["proceed"] is True

    empty.run("migrate")  # Having been started once, with keys of its own, is no obstacle.
    command = [*empty.program, "restore", "-"]
    done = subprocess.run(
        command, env=empty.env, cwd=empty.folder, input=file.read_bytes(), capture_output=True
    )
    assert done.returncode == 0, done.stderr
    with empty:
        monkeypatch.setattr(Caller, "url", empty.url)
        assert refusal(agent.redeem(used)) == (409, "not_approved")
        assert [agent.read(request)["cause"] for request in (used, rejected, pending)] == [
            "restored",
            "person",
            "restored",
        ]
        assert [row["id"] for row in ok(auditor.get("/audit/requests?q=1.txt"))["results"]] == [
            rejected["id"]
        ]
        ok(reviewer.approve(again := agent.ask()))
        assert ok(agent.redeem(again))["proceed"] is True
    keys = [empty.folder / "data" / name for name in ("audit.key", "secret.key")]
    assert tuple(key.read_text().strip() for key in keys) == Keys.in_use()
    assert {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}


def test_a_restore_changes_only_what_could_be_used_again(sample, tmp_path):
    before = dump_rows(sample.unpack(tmp_path))
    (tmp_path / "data" / "sayso.sqlite3").unlink()
    checkpoint = (tmp_path / "data" / "checkpoint").rename(tmp_path / "held").read_text()
    (tmp_path / "held").write_text(checkpoint, encoding="utf-16")
    (server := Server(tmp_path)).run("restore", sample.folder / "backup.zip", "--checkpoint=held")
    after = dump_rows(server)
    (header,) = (json.loads(row["header"]) for row in after.values() if row.get("type") == "log.restored")
    assert header["data"]["checkpoint"] == checkpoint
    assert {model for model, _ in before.keys() - after.keys()} == {
        "approvals.heldsecrets",
        "sessions.session",
        "accounts.invitation",
        "accounts.devicecode",
    }
    changed = {
        (key[0], field)
        for key in before.keys() & after.keys()
        for field, value in before[key].items()
        if after[key][field] != value
    }
    assert {model for model, _ in changed} == {
        "audit.head",
        "approvals.approvalrequest",
        "approvals.standingapproval",
    }
    assert not {field for _, field in changed} & {"arguments", "created_at", "outcome"}


def test_a_failed_restore_leaves_nothing_behind(agent, empty):
    agent.ask()
    forged = altered(backed_up(), "tables/audit_payload.jsonl", lambda rows: rows.replace(b"notes", b"other"))
    (empty.folder / "forged.zip").write_bytes(forged.getvalue())
    done = empty.run("restore", "forged.zip", check=False)
    assert (done.returncode, "payload" in done.stderr, "Traceback" in done.stderr) == (1, True, False), (
        done.stderr
    )
    assert not (empty.folder / "data" / "audit.key").exists()
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(empty.folder / "data" / "sayso.sqlite3")) as database:
            assert database.execute("SELECT name FROM sqlite_master").fetchall() == []
    else:
        with psycopg.connect(empty.env["DATABASE_URL"]) as database:
            assert database.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchall() == []


@pytest.mark.sqlite_only
def test_an_empty_install_is_not_backed_up_by_mistake(db):
    with pytest.raises(Refusal, match="nothing to back up"):
        backed_up()


def test_a_database_in_use_is_never_written_over(agent, settings):
    settings.AUDIT_KEY = ""  # A restore sets it; this has the fixture put it back.
    file, request = backed_up(), agent.ask()
    with pytest.raises(Refusal, match="in use"):
        restore_backup(file)
    assert agent.read(request)["status"] == "pending"


def test_a_backup_is_one_moment_and_holds_up_no_writer(agent):
    with take_snapshot(connection) as (snapshot, tables):
        (teams,) = (table for table in tables if table._meta.db_table == Team._meta.db_table)
        at_once(lambda: Bot("later", team="later"))
        assert [row for row in snapshot.rows(teams) if "later" in row] == []
    assert Team.objects.filter(name="later").exists()


@pytest.mark.sqlite_only
def test_keys_can_be_left_out_and_the_log_says_which(agent):
    for with_keys in (True, False):
        with open_backup(backed_up(with_keys=with_keys)) as backup:
            assert backup.keys == (Keys.in_use() if with_keys else None)
    assert [entry.decoded.data for entry in logged(type="log.backed_up")] == [{"keys": True}, {"keys": False}]


@pytest.mark.sqlite_only
def test_another_logs_keys_are_not_replaced(agent, settings):
    keep_checkpoint()
    other = altered(backed_up(), "keys.json", lambda _: json.dumps({"audit": "a" * 64, "secret": "b" * 64}))
    with pytest.raises(Refusal, match="another log"):
        restore_backup(other)
    settings.AUDIT_KEY = "c" * 64
    with pytest.raises(Refusal, match="SAYSO_AUDIT_KEY"):
        restore_backup(other)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: io.BytesIO(b""), "damaged"),
        (lambda file: io.BytesIO(file.getvalue()[:-100]), "damaged"),
        (lambda file: altered(file, "manifest.json", lambda _: b"[]"), "damaged"),
        (lambda file: altered(file, "manifest.json", lambda _: b'{"format": 2}'), "this release"),
    ],
)
def test_what_is_not_a_whole_backup_is_refused(agent, spoil, cause):
    with pytest.raises(Refusal, match=cause):
        restore_backup(spoil(backed_up()))


@pytest.mark.sqlite_only
def test_an_audit_export_is_not_called_a_damaged_backup(agent):
    export = io.BytesIO(b"".join(ExportBuilder(Filter(), content=True, actor=None)))
    with pytest.raises(Refusal, match="is an audit export"):
        restore_backup(export)


@pytest.mark.sqlite_only
def test_a_backup_is_restored_at_its_own_schema_and_then_migrated(agent, empty):
    def without_lost_size(text):
        rows = [json.loads(line) for line in text.splitlines()]
        at = rows[0].index("lost_size")
        return "".join(json.dumps(row[:at] + row[at + 1 :]) + "\n" for row in rows)

    def with_migrations(change):
        def rewrite(text):
            manifest = json.loads(text)
            return json.dumps(manifest | {"migrations": change(manifest["migrations"])})

        older = altered(backed_up(), "tables/audit_head.jsonl", without_lost_size)
        (empty.folder / "backup.zip").write_bytes(altered(older, "manifest.json", rewrite).getvalue())
        return empty.run("restore", "backup.zip", check=False)

    assert "newer release" in with_migrations(lambda all: [*all, ["audit", "9999_future"]]).stderr
    done = with_migrations(lambda all: [[app, name] for app, name in all if app != "audit" or name < "0002"])
    assert done.returncode == 0, done.stderr
    database = sqlite3.connect(empty.folder / "data" / "sayso.sqlite3")
    with closing(database), pytest.raises(sqlite3.IntegrityError, match="append-only"):
        database.execute("DELETE FROM audit_entry")
