"""The official MCP client, through the gateway, to real servers."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.client.support.desk import PROGRAM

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


def test_the_reference_git_server_works_behind_the_gate(desk, environment, tmp_path):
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
        run = desk.approve()["run"]
        assert read(call)[0] is False

        call = caller.start("git_create_branch", branch_name="rejected", **repository)
        desk.reject("No more branches.")
        assert read(call)[0] is True
        assert "No more branches." in read(call)[1]

        call = caller.start("git_create_branch", branch_name="asked", **repository)
        desk.steer(run, "Name branches after tickets.")
        desk.edit({"branch_name": "edited", **repository})
        assert "A person edited" in read(call)[1]
        assert "Name branches after tickets." in read(call)[1]

        call = caller.start("git_checkout", branch_name="missing", **repository)
        desk.approve()
        assert read(call)[0] is True
    assert git("branch", "--format=%(refname:short)").split() == ["approved", "edited", "main"]
    assert desk.outcomes() == ["succeeded", None, "succeeded", "failed"]


def test_resources_and_prompts_pass_and_a_repeat_reattaches(desk, environment):
    server = over_stdio(environment | {"NOTES_TOKEN": "for-the-server"}, "--wait", "0", "--", *NOTES)
    with connect(server, mode="legacy") as caller:
        assert [str(found.uri) for found in caller.ask("list_resources").resources] == ["notes://archived"]
        assert len(caller.ask("list_resource_templates").resource_templates) == 1
        assert [prompt.name for prompt in caller.ask("list_prompts").prompts] == ["summarise"]
        assert caller.ask("get_prompt", "summarise", {"name": "a"}).messages[0].content.text == "Summarise a."
        inherited = caller.read("notes://surroundings/environment")
        assert ("for-the-server" in inherited, desk.key in inherited) == (True, False)

        for _ in range(2):
            is_error, text = read(caller.start("archive_note", name="a"))
            assert (is_error, "Repeat exactly the same call" in text) == (True, True)
        desk.approve()
        assert caller.read("notes://archived") == ""
        assert read(caller.start("archive_note", name="a")) == (False, "archived a")
        assert desk.statuses() == ["redeemed"]

        read(caller.start("archive_note", name="b"))
        desk.edit({"name": Decimal("0.1000000000000000000001")})
        assert "exactly" in read(caller.start("archive_note", name="b"))[1]
        assert caller.read("notes://archived") == "a"


@pytest.fixture
def served_over_http(environment, home, launch):
    upstream = launch(*NOTES, "http", env=home).stdout.readline().strip()
    options = ["--upstream", upstream, "--header-from-env", "X-Token=TOKEN", "--port", "0"]
    return (
        launch(PROGRAM, "mcp", *options, env=environment | {"TOKEN": "for-the-server"})
        .stderr.readline()
        .split()[-1]
    )


def test_a_cancelled_call_does_not_run_until_it_is_repeated(desk, environment, served_over_http):
    ways = [
        (served_over_http, "auto"),
        (served_over_http, "legacy"),
        (over_stdio(environment, "--", *NOTES), "auto"),
    ]
    for number, (server, mode) in enumerate(ways):
        with connect(server, mode) as caller:
            call = caller.start("archive_note", name=f"note-{number}")
            request = desk.pending()
            call.cancel()
            time.sleep(0.3)
            caller.read("notes://archived")
            desk.approve(request)
            time.sleep(0.3)
            assert f"note-{number}" not in caller.read("notes://archived")
            assert read(caller.start("archive_note", name=f"note-{number}")) == (
                False,
                f"archived note-{number}",
            )
    assert desk.statuses() == ["redeemed"] * 3


def test_a_caller_that_hangs_up_without_a_word_runs_nothing(desk, served_over_http):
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
            request = desk.pending()
    with connect(served_over_http) as caller:
        seen = caller.read("notes://surroundings/headers")
        assert ("for-the-server" in seen, desk.key in seen) == (True, False)
        desk.approve(request)
        time.sleep(0.3)
        assert (caller.read("notes://archived"), desk.statuses()) == ("", ["approved"])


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
