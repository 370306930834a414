import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from accounts.actions.keys import issue_key
from accounts.models import Agent, User
from approvals.models import ApprovalRequest
from approvals.versions import find_version
from policy import ready_policies
from tests.accounts.support import sign_in
from tests.support.cast import PASSWORD, Caller, Person, ok
from tests.support.looks import assert_accessible_both_ways
from tests.support.processes import PATIENCE_SECONDS, eventually, need


@pytest.fixture
def founder(db):
    return Person("founder", "reviewer", "supervisor", "auditor", "admin")


@pytest.mark.parametrize("name", ["", *(ready.name for ready in ready_policies())])
def test_the_sample_waits_for_a_person_under_every_choice_of_policy(founder, name):
    client = sign_in(founder)
    client.post("/welcome/", {"policy": name, "name": "my-agent"})

    response = client.post("/welcome/sample/")

    assert find_version().number == bool(name)
    assert response.url == ApprovalRequest.objects.get(status="pending").get_absolute_url()


def test_one_sample_waits_at_a_time_and_a_rejection_does_not_bar_the_next(founder):
    client = sign_in(founder)
    client.post("/welcome/", {"name": "my-agent"})
    assert client.post("/welcome/sample/").url == client.post("/welcome/sample/").url

    ok(founder.reject({"id": ApprovalRequest.objects.get().pk, "revision": 1}))
    client.post("/welcome/sample/")

    assert sorted(ApprovalRequest.objects.values_list("status", flat=True)) == ["pending", "rejected"]


def test_a_key_is_shown_once_and_a_lost_one_can_be_followed_by_another(founder):
    client = sign_in(founder)
    form = {"policy": "coding", "name": "my-agent"}

    assert "sayso_agent_" in client.post("/welcome/", form).text
    assert "sayso_agent_" not in client.post("/welcome/", form).text + client.get("/welcome/").text
    another = re.search(r"sayso_agent_\w+", client.post("/welcome/key/").text)[0]
    assert ok(Caller(another).post("/requests", {"tool": "get_time"}))["agent"] == "my-agent"


def test_a_bad_name_changes_nothing_and_keeps_the_choice(founder):
    page = sign_in(founder).post("/welcome/", {"policy": "coding", "name": "my agent"}).text

    assert "letters, digits" in page
    assert 'value="coding" checked' in page
    assert (find_version().number, Agent.objects.count()) == (0, 0)


def test_a_policy_that_was_already_loaded_is_not_replaced(founder, use_policy):
    use_policy("version: 1\n")

    page = sign_in(founder).post("/welcome/", {"policy": "coding", "name": "my-agent"}).text

    assert "stays as it is" in page
    assert (find_version().number, Agent.objects.count()) == (1, 0)


def test_a_browser_that_was_left_signed_in_cannot_make_a_key(founder):
    for path in ("/welcome/", "/welcome/key/"):
        response = founder.signed_in().post(path, {"name": "my-agent"})
        assert response.url.startswith(reverse("confirm_identity"))
    assert not founder.model.agents.exists()


def test_the_pages_are_for_admins(supervisor):
    for path in ("/welcome/", "/welcome/key/", "/welcome/sample/"):
        assert supervisor.signed_in().post(path, {"name": "my-agent"}).status_code == 403


class Terminal:
    """A shell into which the page's first snippet has been pasted."""

    def __init__(self, folder, exports):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.options = {"cwd": folder, "env": {"HOME": str(folder), "PATH": path}, "text": True}
        self.exports = exports

    def start(self, command):
        script = f"{self.exports}\n{command}"
        return subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, **self.options)

    def run(self, command):
        return finish(self.start(command))


def finish(process):
    try:
        output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


@pytest.mark.sqlite_only
def test_the_printed_link_leads_to_working_snippets_and_a_sample(server, visit, tmp_path):
    need("curl", install="apt install curl")
    page = visit(None, re.search(r"works once:\s+(\S+)", server.output)[1])
    page.get_by_label("User name").fill("founder")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.get_by_role("button", name="Make my account").click()
    page.get_by_label("Coding agent").check()
    assert_accessible_both_ways(page)
    page.get_by_role("button", name="Make the agent").click()
    expect(page.get_by_role("heading", name="Connect my-agent")).to_be_visible()
    assert_accessible_both_ways(page)
    assert find_version().text.startswith("# Coding agent")
    snippets = {
        name: page.locator(f"#snippet-{name}").text_content()
        for name in ("key", "curl", "redeem", "python", "hook")
    }
    terminal = Terminal(tmp_path, snippets["key"])

    founder = Caller(issue_key(User.objects.get(), actor=None))
    decision = {"decision": "approve", "revision": 1, "confirm": "CONFIRM"}
    first = json.loads(terminal.run(snippets["curl"]))
    ok(founder.post(f"/requests/{first['id']}/decisions", decision))
    assert '"proceed":true' in terminal.run(f"ID={first['id']}\n{snippets['redeem']}")

    (tmp_path / "agent.py").write_text(snippets["python"])
    script = terminal.start("exec python agent.py")
    asked = eventually(ApprovalRequest.objects.filter(tool="delete_customer").first)
    ok(founder.post(f"/requests/{asked.pk}/decisions", decision))
    assert finish(script) == "Deleted customer 42.\n"

    terminal.run(snippets["hook"])
    [settings] = (tmp_path / ".claude").iterdir()
    hook = json.loads(settings.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "tool_use_id": "one", "cwd": "/home/dev"}
    (tmp_path / "event").write_text(
        json.dumps(event | {"tool_name": "Bash", "tool_input": {"command": "ls"}})
    )
    terminal.run(f"exec < event; {hook}")
    assert ApprovalRequest.objects.get(summary="ls").status == "redeemed"

    page.get_by_role("button", name="Send a sample request").click()
    page.wait_for_url("**/requests/*/")
    assert page.url == server.url + ApprovalRequest.objects.get(run="sample").get_absolute_url()
