"""`sayso-client login` against a real server, and the commands that then find its key."""

import json
import re
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from sayso_client import SaysoError
from sayso_client._cli import login as command

from accounts.actions.enrolment import open_enrolment
from accounts.models import Agent
from approvals.models import ApprovalRequest
from tests.accounts.support import press, sign_in
from tests.support.cast import Caller, Person
from tests.support.processes import PATIENCE_SECONDS

CLIENT = (sys.executable, "-m", "sayso_client")


def test_a_developer_enrols_installs_and_logs_in_again(server, launch, home, tmp_path, dead_url):
    def run(*arguments, input="", **more):
        options = {"env": home | more, "cwd": tmp_path, "timeout": PATIENCE_SECONDS}
        return subprocess.run([*CLIENT, *arguments], input=input, capture_output=True, text=True, **options)

    def log_in(*arguments, button="confirm"):
        process = launch(*CLIENT, "login", *arguments, "--machine", "x1", env=home)
        code = next(found[1] for line in process.stdout if (found := re.search(r"user_code=(\S+)", line)))
        press(browser, "enrol", user_code=code, **{button: ""})
        return process.stdout.read() + process.stderr.read(), process.wait()

    browser, file = sign_in(Person("ada", "reviewer")), Path(home["HOME"], ".config/sayso-client/login.json")
    assert "sayso-client login URL" in run("exec", "--", "ls").stderr
    assert "Enrolment is off" in run("login", server.url).stderr
    open_enrolment(policy="default", team=None, actor=None)

    output, status = log_in(server.url + "/")
    first = json.loads(file.read_text())["key"]
    assert (status, first in output) == (0, False)
    assert all(words in output for words in ("ada-x1, owned by ada", "sayso-client install "))
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]

    assert run("exec", "--", "echo", "hello").stdout == "hello\n"
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": str(tmp_path)}
    event |= {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert run("hook", "claude-code", input=json.dumps(event)).returncode == 0
    assert ApprovalRequest.objects.filter(agent__name="ada-x1").count() == 2
    elsewhere = run("exec", "--", "ls", SAYSO_URL=dead_url)
    assert (elsewhere.returncode, "its key is not sent to" in elsewhere.stderr) == (77, True)
    assert run("install", "claude-code").returncode == 0

    output, status = log_in(button="decline")
    assert (status, "declined" in output, json.loads(file.read_text())["key"]) == (1, True, first)
    output, status = log_in()
    assert (status, "Your hooks have the new key" in output, Agent.objects.count()) == (0, True, 1)
    assert Caller(first).get("/requests").status_code == 401
    assert "the gate is on" in run("doctor", "claude-code").stdout


@pytest.fixture
def answered_with(monkeypatch, tmp_path):
    """Logs in to a scripted server. Returns the pauses between its polls."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    started = {
        "device_code": "d",
        "user_code": "C",
        "verification_uri_complete": "x",
        "expires_in": 600,
        "interval": 2,
    }

    def log_in(*answers, first=None):
        pauses, script = [], iter([first or httpx.Response(200, json=started), *answers])
        transport = httpx.MockTransport(lambda request: next(script))
        monkeypatch.setattr(command, "client_settings", lambda url: {"transport": transport})
        monkeypatch.setattr(command.time, "sleep", pauses.append)
        command.login("sayso.example.com", machine=None, open_browser=False)
        return pauses

    return log_in


def oauth_error(code):
    return httpx.Response(400, json={"error": code, "error_description": f"It is {code}."})


def test_it_slows_down_outlasts_an_outage_and_replaces_a_damaged_file(answered_with, tmp_path, capsys):
    (tmp_path / "sayso-client").mkdir()
    (file := tmp_path / "sayso-client/login.json").write_text("{")
    given = {"access_token": "sayso_agent_1", "agent": "a\x1b[2J", "owner": "o", "policy": "p"}
    waiting = [oauth_error("authorization_pending"), oauth_error("slow_down"), httpx.Response(502)]
    assert answered_with(*waiting, httpx.Response(200, json=given)) == [2, 2, 7, 14]
    assert json.loads(file.read_text()) == {"url": "https://sayso.example.com", "key": "sayso_agent_1"}
    assert "\x1b" not in capsys.readouterr().out


def test_a_login_that_fails_says_why_and_stores_nothing(answered_with, tmp_path):
    for answers, first, words in [
        ([oauth_error("expired_token")], None, "login` again"),
        ([httpx.Response(200, json={"access_token": 7})], None, "not Sayso's"),
        ([], httpx.Response(200, text="<html>"), "not Sayso's"),
        ([], httpx.Response(404, json={"detail": "Nothing."}), "Sayso's first page"),
    ]:
        with pytest.raises(SaysoError, match=words):
            answered_with(*answers, first=first)
    assert list((tmp_path / "sayso-client").iterdir()) == []
