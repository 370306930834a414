"""Wrote the files beside it: requests part-way through review, and who could see and approve each.

It runs only in a checkout of release 0.1.0, with that on PYTHONPATH and an empty SAYSO_DATA_DIR.
"""

import json
from datetime import timedelta
from pathlib import Path
from uuid import UUID

import time_machine
from django.utils import timezone

from sayso.cli import main as sayso
from sayso.startup import prepare

POLICY = """
tiers:
  medium: {timeout: 1h, escalate_after: never}
rules:
  - {name: two, match: {tool: book}, team: [finance, ops], approvals: 2, independent: true, confirm: true}
  - {name: urgent, match: {tool: page}, team: finance, escalate_to: legal, escalate_after: 1m}
  - {name: strict, match: {tool: tidy}, role: supervisor, browser_only: true, decisions: [reject, edit]}
"""
FIELDS = ("id", "tool", "arguments", "facts", "revision", "status", "approvals", "requirements")


def fill_database(clock):
    from approvals.actions.organisation import activate_policy
    from approvals.evidence.erasure import erase_request

    from approvals import tasks
    from approvals.models import ApprovalRequest
    from tests.support.cast import Bot, Person, ok

    people = {name: Person(name, "reviewer", teams=["finance", "ops"]) for name in ("owner", "ann", "bob")}
    people["fay"] = Person("fay", "reviewer", teams=["finance"])
    people["lee"] = Person("lee", "supervisor", teams=["legal"])
    people["ned"] = Person("ned", "reviewer")
    activate_policy(POLICY, actor=None)
    agent = Bot(owner=people["owner"])
    tools = {
        "open": "send",
        "partly_approved": "book",
        "escalated": "page",
        "strict": "tidy",
        "erased": "book",
    }
    requests = {name: agent.ask({"name": name}, tool=tool) for name, tool in tools.items()}
    ok(people["ann"].approve(requests["partly_approved"], confirm="CONFIRM"))
    ok(people["ann"].reject(requests["erased"], allow_retry=True))
    erase_request(UUID(requests["erased"]["id"]), actor=None, reason="Asked to.")
    clock.shift(timedelta(minutes=2))
    tasks.sweep_deadlines()
    requests["not_yet_escalated"] = agent.ask({"name": "later"}, tool="page")

    def names(found):
        ids = {str(each.pk) for each in found}
        return [name for name, request in requests.items() if request["id"] in ids]

    now, rows = timezone.now(), ApprovalRequest.objects
    return {
        "now": now.isoformat(),
        "keys": {name: each.secret for name, each in (people | {"agent": agent}).items()},
        "requests": {name: {key: agent.read(each)[key] for key in FIELDS} for name, each in requests.items()},
        "visible": {name: names(rows.visible_to(each.model)) for name, each in people.items()},
        "awaiting": {name: names(rows.awaiting(each.model, now)) for name, each in people.items()},
    }


prepare()
with time_machine.travel(timezone.now(), tick=False) as clock:
    found = fill_database(clock)
    sayso(["backup", str(Path(__file__).with_name("backup.zip"))], standalone_mode=False)
Path(__file__).with_name("found.json").write_text(json.dumps(found, indent=1) + "\n")
