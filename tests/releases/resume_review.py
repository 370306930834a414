"""Run as a program on an empty database. It loads `0.1.0-in-review`, and carries on where that release left off.

A restore would cancel the open requests, so this loads the rows as they are, which is how an upgrade finds them.
"""

import json
from datetime import datetime
from pathlib import Path

import time_machine
from django.utils import timezone

from sayso.startup import set_up_django

FOLDER = Path(__file__).with_name("0.1.0-in-review")
WAS = json.loads((FOLDER / "found.json").read_text())


def load():
    from sayso.backups.archive import open_backup
    from sayso.backups.snapshots import load_snapshot

    with (FOLDER / "backup.zip").open("rb") as file, open_backup(file) as backup:
        backup.keys.adopt()
        with load_snapshot(backup.snapshot):
            pass


def resume():
    from accounts.models import User
    from approvals.models import ApprovalRequest
    from compliance.verification.live import verify_live
    from tests.support.cast import Caller, ok, refusal
    from tests.support.installs import redeem

    requests, rows = WAS["requests"], ApprovalRequest.objects
    callers = {name: Caller(key) for name, key in WAS["keys"].items()}
    agent = callers["agent"]

    def ids(names):
        return {requests[name]["id"] for name in names}

    def approve(person, name):
        return callers[person].act(
            requests[name], "decisions", decision="approve", revision=1, confirm="CONFIRM"
        )

    assert verify_live().problem == ""
    for was in requests.values():
        now = agent.read(was)
        del now["requirements"]["seats"], now["requirements"]["chat"]
        assert {field: now[field] for field in was} == was
    for name in WAS["visible"]:
        person = User.objects.get(username=name)
        assert {str(each.pk) for each in rows.visible_to(person)} == ids(WAS["visible"][name]), name
        assert {str(each.pk) for each in rows.awaiting(person, timezone.now())} == ids(
            WAS["awaiting"][name]
        ), name

    assert refusal(approve("ann", "partly_approved")) == (409, "already_decided")
    for person, name in [
        *(("owner", "partly_approved"), ("fay", "partly_approved")),
        *(("lee", "not_yet_escalated"), ("lee", "strict")),
    ]:
        assert refusal(approve(person, name)) == (403, "not_eligible"), (person, name)
    for person, name in [("ned", "open"), ("bob", "partly_approved"), ("lee", "escalated")]:
        assert ok(approve(person, name))["status"] == "approved"
        assert ok(redeem(agent, requests[name]))["proceed"] is True
    assert verify_live().problem == ""


set_up_django()
with time_machine.travel(datetime.fromisoformat(WAS["now"]), tick=False):
    load()
    resume()
