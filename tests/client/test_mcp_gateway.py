"""The official MCP client, through the gateway, to real servers."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import httpx
import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from sayso_client._gateways.mcp_notes import allow_notes

from tests.client.support.claude_code import run_claude
from tests.client.support.inbox import PROGRAM

NOTES = [sys.executable, str(Path(__file__).parent / "support" / "notes_server.py")]


class Caller:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)

    def read(self, uri):
        return self.ask("read_resource", uri).contents[0].text


@contextmanager
def connect(server, mode="auto"):
    client = Client(server, mode=mode, cache=None)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Caller(portal, client)


def over_stdio(environment, *arguments):
    return StdioServerParameters(command=PROGRAM, args=["mcp", *arguments], env=environment)


def read(call):
    result = call.result(timeout=60)
    return result.is_error, "\n".join(part.text for part in result.content)


def test_the_reference_git_server_works_behind_the_gate(inbox, environment, tmp_path):
    def git(*arguments):
        command = [
            "git",
            "-C",
            tmp_path,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            *arguments,
        ]
        return subprocess.check_output(command, env=environment, text=True)

    git("init", "--quiet", "--initial-branch", "main")
    git("commit", "--quiet", "--allow-empty", "--message", "Start")
    repository = {"repo_path": str(tmp_path)}
    with connect(over_stdio(environment, "--", sys.executable, "-m", "mcp_server_git")) as caller:
        tools = {tool.name: tool for tool in caller.ask("list_tools").tools}
        assert tools["git_reset"].annotations.destructive_hint

        call = caller.start("git_create_branch", branch_name="approved", **repository)
        run = inbox.approve()["run"]
        assert read(call)[0] is False

        call = caller.start("git_create_branch", branch_name="rejected", **repository)
        inbox.reject("No more branches.")
        assert read(call)[0] is True
        assert "No more branches." in read(call)[1]

        call = caller.start("git_create_branch", branch_name="asked", **repository)
        inbox.steer(run, "Name branches after tickets.")
        inbox.edit({"branch_name": "edited", **repository})
        assert "A person edited" in read(call)[1]
        assert "Name branches after tickets." in read(call)[1]

        call = caller.start("git_checkout", branch_name="missing", **repository)
        inbox.approve()
        assert read(call)[0] is True
    assert git("branch", "--format=%(refname:short)").split() == ["approved", "edited", "main"]
    assert inbox.outcomes() == ["succeeded", None, "succeeded", "failed"]


def test_resources_and_prompts_pass_and_a_repeat_reattaches(inbox, environment):
    server = over_stdio(environment | {"NOTES_TOKEN": "for-the-server"}, "--wait", "0", "--", *NOTES)
    with connect(server, mode="legacy") as caller:
        assert [str(found.uri) for found in caller.ask("list_resources").resources] == ["notes://archived"]
        assert len(caller.ask("list_resource_templates").resource_templates) == 1
        assert [prompt.name for prompt in caller.ask("list_prompts").prompts] == ["summarise"]
        assert caller.ask("get_prompt", "summarise", {"name": "a"}).messages[0].content.text == "Summarise a."
        inherited = caller.read("notes://surroundings/environment")
        assert ("for-the-server" in inherited, inbox.key in inherited) == (True, False)

        for _ in range(2):
            is_error, text = read(caller.start("archive_note", name="a"))
            assert (is_error, "Repeat exactly the same call" in text) == (True, True)
        inbox.approve()
        assert caller.read("notes://archived") == ""
        assert read(caller.start("archive_note", name="a")) == (False, "archived a")
        assert inbox.statuses() == ["redeemed"]

        read(caller.start("archive_note", name="b"))
        inbox.edit({"name": Decimal("0.1000000000000000000001")})
        assert "exactly" in read(caller.start("archive_note", name="b"))[1]
        assert caller.read("notes://archived") == "a"


def test_a_persons_words_are_in_the_text_and_in_the_structured_output(inbox, environment):
    with connect(over_stdio(environment, "--run", "tidy", "--", *NOTES)) as caller:
        # The SDK checks each result against the schema that the gateway listed.
        call = caller.start("send_note", name="a")
        request = inbox.pending()
        inbox.steer("tidy", "Mind the drafts.")
        inbox.edit({"name": "b"}, request)
        text, structured = read(call)[1], call.result().structured_content
        edit, instruction = structured.pop("sayso_notes")
        assert ("A person edited" in edit, "Mind the drafts." in instruction) == (True, True)
        assert (edit in text, instruction in text, structured) == (True, True, {"sent": "b"})

        call = caller.start("send_note", name="c")
        inbox.approve()
        assert call.result(timeout=60).structured_content == {"sent": "c"}

        call = caller.start("send_note", name="d")
        request = inbox.pending()
        inbox.steer("tidy", "Send nothing more.")
        inbox.reject("It is private.", request)
        (only,) = call.result(timeout=60).content
        assert ("Send nothing more." in only.text, "It is private." in only.text) == (True, True)


def test_claude_code_shows_its_model_what_a_person_said(inbox, environment, home, tmp_path, background):
    server = {"command": PROGRAM, "args": ["mcp", "--run", "tidy", "--", *NOTES], "env": environment}
    options = ["--mcp-config", json.dumps({"mcpServers": {"notes": server}}), "--allowedTools", "mcp__notes"]
    calls = [("mcp__notes__send_note", {"name": name}) for name in "ab"]
    patient = home | {"MCP_TIMEOUT": "100000"}
    running = background(lambda: run_claude(calls, environment=patient, cwd=tmp_path, options=options))
    request = inbox.pending()
    inbox.steer("tidy", "Mind the drafts.")
    inbox.edit({"name": "edited"}, request)
    inbox.approve(reason="That was the last.")
    heard = json.dumps(running.result()[-1])
    for words in ("A person edited", "Mind the drafts.", "That was the last."):
        assert heard.count(words) == 1
    assert '"is_error": true' not in heard


@pytest.mark.parametrize(
    "limit",
    [
        {"additionalProperties": False},
        {"additionalProperties": {"type": "integer"}},
        {"unevaluatedProperties": False},
        {"maxProperties": 1},
        {"propertyNames": {"enum": ["count"]}},
        {"allOf": [{"properties": {"count": {}}, "additionalProperties": False}]},
    ],
)
def test_no_listed_schema_makes_a_host_refuse_a_note(limit):
    listed = allow_notes({"type": "object", "properties": {"count": {"type": "integer"}}} | limit)
    assert jsonschema.Draft202012Validator(listed or {}).is_valid({"sayso_notes": ["Stop."], "count": 1})


def test_hints_raise_the_risk_and_never_lower_it(inbox, environment):
    with connect(over_stdio(environment, "--wait", "0", "--", *NOTES)) as caller:
        for tool in ("get_and_burn", "delete_note"):
            assert "waiting for a person" in read(caller.start(tool, name="a"))[1]
    burn, delete = inbox.requests("pending")
    assert (burn["risk"], burn["facts"]) == ("high", {"annotations": {"destructiveHint": True}})
    assert delete["facts"]["annotations"]["readOnlyHint"] is True


def test_no_approval_is_spent_on_a_session_that_the_server_forgot(inbox, environment, home, launch):
    upstream = launch(*NOTES, "sessions", env=home).stdout.readline().strip()

    def forget(answer):
        httpx.post(
            upstream.replace("/mcp", "/forget"), params={"answer": answer}, timeout=60
        ).raise_for_status()

    with connect(over_stdio(environment, "--wait", "0", "--upstream", upstream)) as caller:
        # The specification asks for a 404, and many servers answer 400.
        for name, answer in (("a", 404), ("b", 400)):
            forget(answer)
            assert "waiting for a person" in read(caller.start("archive_note", name=name))[1]
            inbox.approve()
            forget(answer)
            assert read(caller.start("archive_note", name=name)) == (False, f"archived {name}")

        read(caller.start("archive_note", name="c"))
        inbox.approve()
        forget(503)
        assert "This call has not run" in read(caller.start("archive_note", name="c"))[1]
        assert inbox.statuses() == ["redeemed", "redeemed", "approved"]
        forget(404)
        assert read(caller.start("archive_note", name="c")) == (False, "archived c")
        forget(404)
        assert caller.read("notes://archived") == "a b c"
    assert inbox.outcomes() == ["succeeded"] * 3


def test_a_server_that_ended_while_a_call_waited_is_started_again(inbox, environment):
    with connect(over_stdio(environment, "--", *NOTES)) as caller:
        process = int(read(caller.start("get_process"))[1])
        call = caller.start("archive_note", name="a")
        request = inbox.pending()
        os.kill(process, signal.SIGKILL)
        inbox.approve(request)
        assert read(call) == (False, "archived a")


@pytest.fixture
def served_over_http(environment, home, launch):
    upstream = launch(*NOTES, "http", env=home).stdout.readline().strip()
    options = ["--upstream", upstream, "--header-from-env", "X-Token=TOKEN", "--port", "0"]
    return (
        launch(PROGRAM, "mcp", *options, env=environment | {"TOKEN": "for-the-server"})
        .stderr.readline()
        .split()[-1]
    )


def test_a_cancelled_call_does_not_run_until_it_is_repeated(inbox, environment, served_over_http):
    ways = [
        (served_over_http, "auto"),
        (served_over_http, "legacy"),
        (over_stdio(environment, "--", *NOTES), "auto"),
    ]
    for number, (server, mode) in enumerate(ways):
        with connect(server, mode) as caller:
            call = caller.start("archive_note", name=f"note-{number}")
            request = inbox.pending()
            call.cancel()
            time.sleep(0.3)
            caller.read("notes://archived")
            inbox.approve(request)
            time.sleep(0.3)
            assert f"note-{number}" not in caller.read("notes://archived")
            assert read(caller.start("archive_note", name=f"note-{number}")) == (
                False,
                f"archived note-{number}",
            )
    assert inbox.statuses() == ["redeemed"] * 3


def test_a_caller_that_hangs_up_without_a_word_runs_nothing(inbox, served_over_http):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }

    def frame(method, **fields):
        return json.dumps({"jsonrpc": "2.0", "method": method, **fields})

    with httpx.Client(headers=headers, timeout=60) as client:
        greeting = client.post(served_over_http, content=frame("initialize", id=1, params=hello))
        client.headers["Mcp-Session-Id"] = greeting.headers["Mcp-Session-Id"]
        client.post(served_over_http, content=frame("notifications/initialized"))
        call = frame("tools/call", id=2, params={"name": "archive_note", "arguments": {"name": "a"}})
        with client.stream("POST", served_over_http, content=call):
            request = inbox.pending()
    with connect(served_over_http) as caller:
        seen = caller.read("notes://surroundings/headers")
        assert ("for-the-server" in seen, inbox.key in seen) == (True, False)
        inbox.approve(request)
        time.sleep(0.3)
        assert (caller.read("notes://archived"), inbox.statuses()) == ("", ["approved"])


def test_a_server_that_does_not_start_is_named(environment, launch):
    process = launch(PROGRAM, "mcp", "--", "no-such-server", env=environment)
    assert "Cannot reach the MCP server no-such-server" in process.communicate()[1]
    assert process.returncode == 1


def test_a_port_in_use_is_named_without_a_traceback(home, dead_url, launch):
    environment = home | {"SAYSO_API_KEY": "key", "SAYSO_URL": dead_url}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = launch(PROGRAM, "mcp", "--port", str(taken.getsockname()[1]), "--", *NOTES, env=environment)
        errors = process.communicate()[1]
    assert ("Address already in use" in errors, "Traceback" in errors) == (True, False)
