"""The hook as a host meets it: a process with JSON on standard input."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sayso_client._cli.hook import read_installed_command
from sayso_client._cli.parser import read_arguments

from tests.client.support.inbox import PROGRAM
from tests.client.support.stubs import serve
from tests.support.processes import eventually

EVENTS = {
    "claude-code": ("PreToolUse", "PostToolUse"),
    "codex": ("PreToolUse", "PostToolUse"),
    "gemini": ("BeforeTool", "AfterTool"),
    "cursor": ("preToolUse", "postToolUse"),
}
every_host = pytest.mark.parametrize("host", EVENTS)


def describe(host, command, *, after=False, **more):
    event = {"hook_event_name": EVENTS[host][after], "tool_input": {"command": command}, "cwd": "/srv/app"}
    event["conversation_id" if host == "cursor" else "session_id"] = "session-1"
    naming = (
        {"tool_name": "run_shell_command"} if host == "gemini" else {"tool_name": "Bash", "tool_use_id": "1"}
    )
    return event | naming | more


@pytest.fixture
def hook(launch, tmp_path):
    def start(host, event, environment, *options, prefix=()):
        path = tmp_path / f"event-{os.urandom(4).hex()}.json"
        path.write_text(event if isinstance(event, str) else json.dumps(event))
        with path.open() as given:
            return launch(*prefix, PROGRAM, "hook", host, *options, env=environment, stdin=given)

    return start


def finish(process):
    output, errors = process.communicate(timeout=60)
    return process.returncode, json.loads(output or "null"), errors


@every_host
def test_a_low_risk_call_is_left_to_the_hosts_own_prompts_and_reported(host, hook, inbox, environment):
    answer = {"permission": "allow"} if host == "cursor" else None
    assert finish(hook(host, describe(host, "ls"), environment)) == (0, answer, "")
    assert finish(hook(host, describe(host, "ls", after=True), environment)) == (0, None, "")
    assert inbox.outcomes() == ["succeeded"]
    assert inbox.requests()[0]["run"] == "session-1"


@every_host
def test_a_rejection_is_exit_2_with_the_reason_and_any_instruction(host, hook, inbox, environment):
    process = hook(host, describe(host, "rm notes.txt"), environment)
    inbox.steer(inbox.pending()["run"], "Archive it instead.")
    inbox.reject("I need those.")
    status, _, errors = finish(process)
    assert status == 2
    assert "I need those." in errors
    assert "Archive it instead." in errors
    assert inbox.gate().check("session-1") == []


@every_host
def test_an_edit_is_applied_and_told(host, hook, inbox, environment):
    process = hook(host, describe(host, "rm notes.txt"), environment)
    inbox.edit({"command": "rm draft.txt"})
    status, before, _ = finish(process)
    _, after, _ = finish(hook(host, describe(host, "rm draft.txt", after=True), environment))
    field = {"gemini": "tool_input", "cursor": "updated_input"}.get(host, "updatedInput")
    assert (status, before.get("hookSpecificOutput", before)[field]) == (0, {"command": "rm draft.txt"})
    assert json.dumps([before, after]).count("A person edited") == 1
    assert inbox.outcomes() == ["succeeded"]


@pytest.mark.parametrize(("host", "decision"), [("claude-code", "allow"), ("codex", None)])
def test_an_approval_skips_the_prompt_only_where_the_host_can(host, decision, hook, inbox, environment):
    process = hook(host, describe(host, "rm notes.txt"), environment)
    inbox.approve()
    status, answer, _ = finish(process)
    assert (status, answer and answer["hookSpecificOutput"]["permissionDecision"]) == (0, decision)
    status, _, errors = finish(hook(host, describe(host, "rm notes.txt"), environment))
    assert (status, "not run again" in errors) == (2, True)


@every_host
def test_an_approvals_comment_is_told_once(host, hook, inbox, environment):
    process = hook(host, describe(host, "rm notes.txt"), environment)
    inbox.approve(reason="Keep the rest.")
    answers = [finish(process), finish(hook(host, describe(host, "rm notes.txt", after=True), environment))]
    assert json.dumps(answers).count("Keep the rest.") == 1


@pytest.mark.parametrize(
    ("host", "variables", "more", "workspace"),
    [
        ("claude-code", {"CLAUDE_PROJECT_DIR": "/srv/shop"}, {}, "/srv/shop"),
        ("gemini", {"GEMINI_PROJECT_DIR": "/srv/shop"}, {}, "/srv/shop"),
        ("codex", {}, {"workspace_cwd": "/srv/shop"}, "/srv/shop"),
        ("cursor", {}, {"workspace_roots": ["/srv/shop"]}, "/srv/shop"),
        ("cursor", {}, {"workspace_roots": ["/srv/ap", "/srv/app"]}, "/srv/app"),
        ("cursor", {}, {"workspace_roots": []}, None),
    ],
)
def test_the_workspace_is_the_hosts_and_not_the_models(
    host, variables, more, workspace, hook, inbox, environment
):
    finish(hook(host, describe(host, "ls", **more), environment | variables))
    assert inbox.requests()[0]["facts"] == {"workspace": workspace, "cwd": "/srv/app"}


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_subagent_leaves_an_instruction_for_its_parent(host, hook, inbox, environment):
    process = hook(host, describe(host, "rm a", agent_id="child"), environment)
    inbox.steer(inbox.pending()["run"], "Archive it instead.")
    inbox.reject()
    calls = [describe(host, "ls", tool_use_id=call) for call in "23"]
    answers = [finish(process), *(finish(hook(host, call, environment)) for call in calls)]
    assert ["Archive it instead." in json.dumps(answer) for answer in answers] == [True, True, False]


@pytest.mark.parametrize(
    "naming",
    [
        {"tool_name": "mcp_db_query"},
        {"tool_name": "mcp_d...uery", "mcp_context": {"server_name": "db", "tool_name": "query"}},
    ],
)
def test_geminis_mcp_tools_are_named_as_under_other_hosts(naming, hook, inbox, environment):
    hook("gemini", describe("gemini", "", tool_input={"sql": "VACUUM FULL"}, **naming), environment)
    assert inbox.pending()["tool"] == "mcp__db__query"


def test_cursor_is_answered_by_claude_codes_hook_unless_it_has_its_own(hook, inbox, environment):
    event = describe("cursor", "ls", workspace_roots=["/srv/app"])
    assert finish(hook("claude-code", event, environment)) == (0, {"permission": "allow"}, "")
    subprocess.run([PROGRAM, "install", "cursor"], env=environment, check=True, capture_output=True)
    assert finish(hook("claude-code", event | {"tool_use_id": "2"}, environment)) == (0, None, "")
    assert [request["run"] for request in inbox.requests()] == ["session-1"]


def test_cursor_is_not_trusted_to_remove_an_argument(hook, inbox, environment):
    process = hook(
        "cursor", describe("cursor", "", tool_input={"command": "rm a", "sudo": True}), environment
    )
    inbox.edit({"command": "rm a"})
    assert finish(process)[0] == 2
    assert inbox.outcomes() == ["failed"]


def test_a_failed_command_of_geminis_is_reported_so(hook, inbox, environment):
    finish(hook("gemini", describe("gemini", "ls nope"), environment))
    response = {"llmContent": "Output: no such file\nExit Code: 2\n"}
    finish(hook("gemini", describe("gemini", "ls nope", after=True, tool_response=response), environment))
    assert inbox.outcomes() == ["failed"]


def test_the_hook_denies_before_the_hosts_timeout(hook, inbox, environment):
    assert finish(hook("gemini", describe("gemini", "rm a"), environment, "--timeout", "3"))[0] == 2
    assert inbox.statuses() in (["expired"], ["cancelled"])


def test_a_server_that_hangs_cannot_hold_the_hook_past_that_timeout(hook, home):
    with serve(lambda seen: eventually(lambda: process.poll() is not None) and None) as silent:
        environment = home | {"SAYSO_URL": silent.url, "SAYSO_API_KEY": "key"}
        process = hook("gemini", describe("gemini", "ls"), environment, "--timeout", "2")
        status, _, errors = finish(process)
    assert (status, "time limit" in errors) == (2, True)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_an_ended_hook_denies_and_withdraws_its_request(ending, hook, inbox, environment):
    process = hook("codex", describe("codex", "rm a"), environment)
    inbox.pending()
    process.send_signal(ending)
    assert finish(process)[0] == 2
    assert inbox.statuses() == ["cancelled"]


def test_a_hook_whose_shell_is_killed_withdraws_its_request(hook, inbox, environment):
    shell = hook("codex", describe("codex", "rm a"), environment, prefix=["sh", "-c", '"$@" || exit 2', "sh"])
    inbox.pending()
    shell.kill()
    finish(shell)
    assert inbox.statuses() == ["cancelled"]


def test_when_sayso_is_down_the_message_says_how_to_start_it(hook, home, dead_url):
    status, _, errors = finish(
        hook("codex", describe("codex", "ls"), home | {"SAYSO_API_KEY": "k"}, "--url", dead_url)
    )
    assert (status, "sayso serve" in errors) == (2, True)


@pytest.mark.parametrize(
    "event", ["", "[]", "{", '{"hook_event_name": "Other"}', '{"hook_event_name": "PreToolUse"}']
)
def test_input_that_makes_no_sense_denies(event, hook, home, dead_url):
    status, answer, errors = finish(
        hook("codex", event, home | {"SAYSO_API_KEY": "k", "SAYSO_URL": dead_url})
    )
    assert (status, answer, bool(errors)) == (2, None, True)


def test_a_missing_key_denies(hook, home, dead_url):
    status, _, errors = finish(hook("codex", describe("codex", "ls"), home, "--url", dead_url))
    assert (status, "SAYSO_API_KEY" in errors) == (2, True)


def test_a_plain_call_imports_only_these_modules(environment, home):
    """Each further one is paid for twice with every tool call."""

    def list_imports(*command, event=None):
        command = [sys.executable, "-X", "importtime", *command]
        done = subprocess.run(
            command, input=json.dumps(event), env=environment, capture_output=True, text=True, check=True
        )
        return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}

    allowed = list_imports(
        "-c",
        "import collections.abc, contextlib, datetime, decimal, encodings.ascii, errno, gc, "
        "hashlib, importlib, ipaddress, json, runpy, math, signal, socket, typing, urllib.parse, zlib",
    )
    subprocess.run([PROGRAM, "install", "claude-code"], env=environment, check=True, capture_output=True)
    settings = json.loads(Path(home["HOME"], ".claude/settings.json").read_text())
    _, *installed = shlex.split(settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"])
    for after in (False, True):
        imported = list_imports(*installed, event=describe("claude-code", "ls", after=after))
        assert "sayso_client._hooks.wire" in imported
        assert not (after and "hashlib" in imported)
        assert {name for name in imported - allowed if not name.startswith("sayso_client")} == set()


@pytest.mark.parametrize(
    ("attended", "seconds", "goes_on"), [("1", 0, True), ("1", 2, False), ("0", 0, False)]
)
def test_the_host_goes_on_after_a_brief_call_and_no_instruction_is_lost(
    hook, inbox, environment, attended, seconds, goes_on
):
    environment = environment | {"CLAUDE_CODE_SESSION_ATTENDED": attended}
    finish(hook("claude-code", describe("claude-code", "ls"), environment))
    inbox.steer("session-1", "Mind the backups.")
    # The hook's clock stands still, at so many seconds after the call began.
    (began,) = Path(environment["HOME"]).rglob("running/*")
    clock = (
        f"import runpy, sys, time; time.time = lambda: {began.stat().st_mtime + seconds}; del sys.argv[0]; "
    )
    prefix = [sys.executable, "-c", clock + "runpy.run_path(sys.argv[0], run_name='__main__')"]
    _, after, _ = finish(
        hook("claude-code", describe("claude-code", "ls", after=True), environment, prefix=prefix)
    )
    _, following, _ = finish(hook("claude-code", describe("claude-code", "pwd"), environment))
    assert (after == {"async": True}) == goes_on
    assert ["Mind the backups." in str(each) for each in (after, following)] == [not goes_on, goes_on]
    assert "succeeded" in inbox.outcomes()


@pytest.mark.parametrize("switches", ["", "--observe", "--no-conversation", "--observe --no-conversation"])
def test_the_installed_command_is_read_as_argparse_reads_it(monkeypatch, switches):
    line = f"hook codex --url http://a --key-file k {switches} --timeout 60"
    monkeypatch.setattr(sys, "argv", ["sayso-client", *line.split()])
    assert read_installed_command(line.split())._asdict() | {"action": "hook", "version": None} == vars(
        read_arguments()
    )
    for right, wrong in (("codex", "other"), ("60", "1"), ("60", "-5"), (" k ", " k --more ")):
        assert read_installed_command(line.replace(right, wrong).split()) is None
