"""What a support team has set up, and what it was asked, comes back from a backup."""

import io

from django.db import connection

from approvals.actions.absences import start_absence
from sayso.backups.archive import write_backup
from tests.support.cast import Caller, ok
from tests.support.installs import dump_rows
from tests.support.server import Server

KEPT = ("approvals.absence", "notifications.destination", "notifications.slack")


def read_kept(server):
    """From a server that is not running. One that ran would keep rewriting the state of its Slack connection."""
    return {key: row for key, row in dump_rows(server).items() if key[0].startswith(KEPT)}


def test_questions_absences_and_slack_survive_a_restore(
    server_env, slack, linked, bot, work, tmp_path, request, monkeypatch
):
    ana, ben = (linked(name, "reviewer", teams=["support"]) for name in ("ana", "ben"))
    start_absence(actor=ana.model, stand_in=ben.model, ends_at=None)
    answered, waiting = (ok(bot.post("/questions", {"text": text})) for text in ("Which?", "When?"))
    ok(ana.post(f"/questions/{answered['id']}/answer", {"text": "Hull"}))
    work()
    before = read_kept(Server(tmp_path, env=server_env))
    assert len({model for model, _ in before}) >= 5
    write_backup(backup := io.BytesIO(), with_keys=True)

    (folder := tmp_path / "new").mkdir()
    (folder / "backup.zip").write_bytes(backup.getvalue())
    env = {"SAYSO_SLACK_URL": slack.url}
    if connection.vendor != "sqlite":
        env["DATABASE_URL"] = request.getfixturevalue("postgresql").add_database()
    (restored := Server(folder, env=env)).run("restore", folder / "backup.zip")
    assert read_kept(restored) == before
    with restored:
        monkeypatch.setattr(Caller, "url", restored.url)
        after = [ok(bot.get(f"/questions/{each['id']}")) for each in (answered, waiting)]
        assert [(each["status"], each["answer"]) for each in after] == [
            ("answered", "Hull"),
            ("cancelled", None),
        ]
        assert ok(ana.get("/away"))["stand_in"] == "ben"
        assert "You decide here as ana." in slack.command(ana.in_slack).text
