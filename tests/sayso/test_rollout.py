"""The roll-out of docs/rollout.md from end to end, with a real server and the real commands."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from accounts.models import Agent
from approvals.models import ApprovalRequest
from compliance.verification.live import verify_live
from tests.accounts.support import press, sign_in
from tests.support.cast import Caller, Person, ok
from tests.support.exports import make_export
from tests.support.processes import PATIENCE_SECONDS, eventually

CLIENT = (sys.executable, "-m", "sayso_client")
SUPPORT = """
version: 1
rules:
  - {name: refunds, match: {tool: refund}, handling: review, role: reviewer, team: support, confirm: false}
"""


class Laptop:
    """A developer's machine, on which Claude Code calls the hook."""

    def __init__(self, owner, url, launch, env, folder):
        self.launch, self.folder = launch, folder / owner.name / "shop"
        self.folder.mkdir(parents=True)
        self.env = env | {"HOME": str(self.folder.parent), "CLAUDE_PROJECT_DIR": str(self.folder)}
        login = launch(*CLIENT, "login", url, "--machine", "x1", "--no-browser", env=self.env)
        code = next(found[1] for line in login.stdout if (found := re.search(r"user_code=(\S+)", line)))
        press(sign_in(owner), "enrol", user_code=code, confirm="")
        assert login.wait(PATIENCE_SECONDS) == 0
        self.requests = ApprovalRequest.objects.filter(agent__name=f"{owner.name}-x1").order_by("created_at")

    def call(self, command, **env):
        """The request, once it is stored. The command is only rated, never run."""
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "s",
            "tool_use_id": command,
            "permission_mode": "default",
        }
        event |= {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(self.folder)}
        earlier = self.requests.count()
        self.hook = self.launch(*CLIENT, "hook", "claude-code", env=self.env | env)
        self.hook.stdin.write(json.dumps(event))
        self.hook.stdin.close()
        eventually(lambda: self.requests.count() > earlier)
        return {"id": str(self.requests.last().pk), "revision": 1}

    def answer(self):
        """What the host is told. None leaves the call to the host's own permissions."""
        if self.hook.wait(PATIENCE_SECONDS) == 2:
            return "deny"
        output = json.loads(self.hook.stdout.read() or "{}")
        return output.get("hookSpecificOutput", {}).get("permissionDecision")


def inbox(person):
    return {request["id"] for request in ok(person.get("/requests?status=pending"))["results"]}


@pytest.mark.postgresql_only
def test_a_company_rolls_it_out(server, launch, home, tmp_path, admin):
    ada, ben = Person("ada"), Person("ben")
    sam, lead = Person("sam", "supervisor", teams=["security"]), Person("lead", "reviewer", teams=["support"])

    # CI applies two policies.
    coding = (Path(__file__).parents[2] / "policy/ready/coding.yaml").read_text()
    laptops = coding.replace("role: supervisor, confirm", "role: supervisor, team: security, confirm", 1)
    ci = home | {"SAYSO_URL": server.url, "SAYSO_API_KEY": admin.token("policies").secret}
    for name, text in (("laptops", laptops), ("support", SUPPORT)):
        (file := tmp_path / f"{name}.yaml").write_text(text)
        apply = [*CLIENT, "policy", "apply", file, "--name", name]
        done = subprocess.run(apply, env=ci, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.returncode == 0, done.stderr
    bot = Caller(ok(admin.post("/agents", {"name": "support-bot", "policy": "support"}))["key"])

    # Two developers enrol during a trial, which ends for both at once.
    enrolment = {"enabled": True, "policy": "laptops"}
    ok(admin.call("PUT", "/enrolment", enrolment | {"observe_days": 14}))
    adas, bens = (Laptop(each, server.url, launch, home, tmp_path) for each in (ada, ben))
    assert (ada.read(adas.call("git push"))["cause"], adas.answer()) == ("observed", None)
    ok(admin.call("PUT", "/enrolment", enrolment | {"observe_days": 0}))
    assert not any(agent.is_observed() for agent in Agent.objects.all())

    # Each decides their own medium calls, in the terminal or in the inbox, and cannot see the other's.
    prompted = adas.call("git push origin a", CLAUDE_CODE_SESSION_ATTENDED="1")
    assert (ada.read(prompted)["cause"], adas.answer()) == ("terminal", "ask")
    hers, his = adas.call("git push origin hers"), bens.call("git push origin b")
    assert (inbox(ada), inbox(ben), inbox(lead)) == ({hers["id"]}, {his["id"]}, set())
    for person, request in ((ben, hers), (ada, his), (lead, hers), (ben, prompted)):
        assert person.get(f"/requests/{request['id']}").status_code == 404
        assert person.approve(request).status_code == 404
    assert sam.approve(hers).status_code == 403
    ok(ada.approve(hers))
    ok(ben.reject(his))
    assert (adas.answer(), bens.answer()) == ("allow", "deny")
    assert "rejected" in bens.hook.stderr.read()

    # Security decides the high ones.
    high = adas.call("git push --force origin main")
    assert [each.approve(high, confirm="CONFIRM").status_code for each in (ada, ben, lead)] == [403, 404, 404]
    ok(sam.approve(high, confirm="CONFIRM"))
    assert adas.answer() == "allow"

    # The support bot's refund goes to support, and neither to security nor to a developer.
    refund = ok(bot.post("/requests", {"tool": "refund", "arguments": {"euros": 40}}))
    assert (refund["requirements"]["teams"], inbox(ada), inbox(lead)) == (["support"], set(), {refund["id"]})
    assert sam.approve(refund).status_code == 403
    assert ok(lead.approve(refund))["status"] == "approved"

    # Ada goes away, and Ben decides in her place until she is back.
    ok(ada.call("PUT", "/away", {"stand_in": "ben"}))
    covered = adas.call("git push origin c")
    assert inbox(ben) == {covered["id"]}
    ok(ben.approve(covered))
    assert adas.answer() == "allow"
    assert ada.call("DELETE", "/away").status_code == 204
    assert ben.get(f"/requests/{covered['id']}").status_code == 404

    # The export replays, and so does the part of it that is about one laptop.
    assert not verify_live().problem
    for terms, count in (({}, 7), ({"request": prompted["id"]}, 1), ({"request": covered["id"]}, 1)):
        export = make_export(tmp_path, **terms)
        export.verify()
        assert len(export.rows) == count
    (tmp_path / "key.txt").write_text(server.run("audit", "key").stdout)
    server.run("audit", "export", "all.zip")
    server.run("audit", "verify", "all.zip", "--key", "key.txt")
