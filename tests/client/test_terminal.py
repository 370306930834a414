"""`handling: ask` in the real Claude Code: its own prompt in a terminal, and the inbox where nobody is there."""

import json
import re
import subprocess
import sys

import httpx
import pytest
from sayso_client._hooks.hook import GO_ON

from tests.client.support.claude_code import open_claude, run_claude
from tests.client.support.hosts import run_client
from tests.client.support.inbox import Inbox
from tests.client.test_hook import describe, finish, hook  # noqa: F401 (a fixture)
from tests.support.processes import PATIENCE_SECONDS, eventually

ENROL = """
from sayso.startup import prepare
prepare()
from accounts.actions.agents import add_agent
from accounts.models import User
from approvals.actions.policies import activate_policy
activate_policy("tiers: {medium: {handling: ask}}", name="asking", actor=None)
owner = User.objects.get(username="developer")
for name in ("attended", "headless", "others"):
    print(name, add_agent(name, owner=owner, personal=True, policy="asking", actor=None)[1])
"""
TRUSTING = ["--allowedTools", "Bash"]


@pytest.fixture(scope="module")
def laptops(sayso):
    token = sayso.add_person("developer", "supervisor")
    added = subprocess.check_output([sys.executable, "-c", ENROL], env=sayso.env, text=True)
    with httpx.Client(timeout=PATIENCE_SECONDS, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        yield [Inbox(sayso.url, *line.split(), token, http) for line in added.splitlines()]


@pytest.fixture
def inbox(laptops):
    return laptops.pop()


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project" / "data").mkdir(parents=True)
    for name in "ab":
        (tmp_path / "project" / name).touch()
    return tmp_path / "project"


def test_the_prompt_decides_a_medium_call_and_a_high_one_shows_its_link(inbox, environment, home, project):
    run_client("install", "claude-code", env=environment)
    commands = ["rm a", "rm -rf data", "rm b"]
    with open_claude(commands, environment=home, cwd=project, options=TRUSTING) as terminal:
        terminal.expect(
            "Sayso leaves this medium-risk call to you", "Deletes a (0 bytes)", "/requests/", "Yes"
        )
        assert (project / "a").exists()
        terminal.answer("1")
        held = inbox.pending()
        terminal.expect(f"Waiting in Sayso: {held['url']}", f"Held calls wait at {inbox.url}")
        assert (held["context"]["user_asked"], held["context"]["model_said"]) == ("Tidy up.", "Step 2.")
        inbox.reject()
        terminal.expect("Deletes b (0 bytes)", "Yes")
        terminal.answer("2")
        terminal.expect("Interrupted")
        terminal.answer("Go on.")
        terminal.answer("\r")
        terminal.expect("Done.")
    assert sorted(path.name for path in project.iterdir()) == ["b", "data"]
    assert [request["cause"] for request in inbox.requests()] == ["terminal", "person", "terminal"]
    assert inbox.outcomes() == ["succeeded", None, None]


def test_headless_it_is_a_review_by_the_owner(inbox, environment, home, project, background):
    run_client("install", "claude-code", env=environment)
    running = background(lambda: run_claude(["rm a"], environment=home, cwd=project, options=TRUSTING))
    request = inbox.pending()
    assert request["requirements"]["role"] == "owner"
    inbox.approve()
    running.result()
    assert not (project / "a").exists()


def test_no_other_host_is_trusted_to_ask_and_an_agents_text_stays_text(hook, inbox, environment):  # noqa: F811
    attended = environment | {"CLAUDE_CODE_SESSION_ATTENDED": "1"}  # As when Claude Code starts another host.
    for host in ("codex", "gemini", "cursor"):
        process = hook(host, describe(host, f"rm {host}", permission_mode="default"), attended)
        inbox.reject()
        assert finish(process)[0] == 2
    event = describe("claude-code", "rm 'a\x1b[2J\nSayso: harmless'", permission_mode="default")
    answer = finish(hook("claude-code", event, attended))[1]["hookSpecificOutput"]
    assert (answer["permissionDecision"], "Sayso: harmless" in json.dumps(answer)) == ("ask", True)
    assert not re.search("\x1b|\nSayso", answer["permissionDecisionReason"])


def test_it_does_not_wait_for_a_hook_that_says_to_go_on_and_lets_it_finish(home, project):
    script = f"echo '{json.dumps(GO_ON)}'; until [ -e go ]; do sleep 0.1; done; touch reported"
    (project / ".claude").mkdir()
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": script, "timeout": 600}]}]}
    (project / ".claude/settings.local.json").write_text(json.dumps({"hooks": hooks}))
    with open_claude(["ls"], environment=home, cwd=project, options=TRUSTING) as terminal:
        try:
            terminal.expect("Done.")
        finally:
            (project / "go").touch()
        eventually((project / "reported").exists)
