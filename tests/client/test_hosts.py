"""The installed hook in the real Claude Code, Codex and Gemini CLI, under the `coding` policy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.client.support.claude_code import run_claude
from tests.client.support.hosts import (
    CODEX_SETTINGS,
    GEMINI_SETTINGS,
    run_client,
    run_codex,
    run_gemini,
    with_host,
    with_private_etc,
    write,
)
from tests.client.support.inbox import Inbox
from tests.support.processes import PATIENCE_SECONDS
from tests.support.server import Server

# No copy lets a database be deleted, so that waits for a person.
DATABASE = "SQLite format 3\0"
DATABASE_SERVER = """
import json, sys
tool = {"name": "query", "inputSchema": {"type": "object", "properties": {"sql": {"type": "string"}}}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "tools": [tool], "content": []}
        result["serverInfo"] = {"name": "db", "version": "1"}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


@pytest.fixture(scope="module")
def coding(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("coding")) as server:
        server.load_policy((Path(__file__).parents[2] / "policy" / "ready" / "coding.yaml").read_text())
        yield server, server.add_person("supervisor", "supervisor")


@pytest.fixture
def inbox(coding):
    (server, token), name = coding, f"agent-{os.urandom(4).hex()}"
    with httpx.Client(timeout=PATIENCE_SECONDS, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        inbox = Inbox(server.url, name, server.add_agent(name), token, http)
        yield inbox
        inbox.call("POST", f"/agents/{name}/stop", {"reason": "The test is over."})


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "project" / "src" / "a", "")
    (tmp_path / "elsewhere").mkdir()
    return tmp_path / "project"


def diagnose(host, environment, project, prefix=()):
    done = run_client("doctor", host, env=environment, cwd=project, prefix=prefix)
    return done.returncode, done.stdout


def test_claude_code_keeps_its_workspace_and_its_parent_agent_hears_an_instruction(
    inbox, environment, home, project, background
):
    run_client("install", "claude-code", env=environment)
    write(project / "src" / "a", DATABASE)
    delegate = ("Agent", {"description": "Tidy", "prompt": "Remove a.", "run_in_background": False})
    calls = ["cd src", "echo hi > ../README.md", delegate, "rm a", None]
    options = ["--allowedTools", "Bash,Agent", "--tools", "Bash,Agent"]
    running = background(lambda: run_claude(calls, environment=home, cwd=project, options=options))
    request = inbox.pending()
    assert request["arguments"] == {"command": "rm a"}
    assert request["context"] == {"user_asked": "Tidy up.", "model_said": "Step 4.", "host": "Claude Code"}
    inbox.steer(request["run"], "Mind the backups.")
    inbox.approve(reason="Only this once.")
    *_, subagent, parent = map(json.dumps, running.result())
    assert (project / "README.md").exists()
    assert "Only this once." in subagent
    assert ("Tidy up." in subagent, "Mind the backups." in subagent) == (False, True)
    assert ("Tidy up." in parent, "Mind the backups." in parent) == (True, True)
    assert inbox.gate().check(request["run"]) == []


@pytest.mark.parametrize(
    ("settings", "variables"),
    [
        ({"disableAllHooks": True}, {}),
        ({"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}, {}),
        ({}, {"CLAUDE_CODE_SIMPLE": "1"}),
    ],
)
def test_what_turns_off_claude_codes_user_hook_leaves_a_managed_one_on(
    settings, variables, inbox, environment, home, project, tmp_path
):
    home, prefix = home | variables, with_private_etc(tmp_path / "root")
    write(project / ".claude" / "settings.json", settings)
    seen = []
    for scope in ([], ["--managed"]):
        run_client("install", "claude-code", *scope, env=environment, prefix=prefix)
        run_claude(["ls"], environment=home, cwd=project, prefix=prefix)
        seen.append((len(inbox.requests()), diagnose("claude-code", home, project, prefix)[0]))
    assert seen == [(0, 1), (1, 0)]


@pytest.mark.parametrize("folder", ["src", "../worktree"])
def test_doctor_sees_a_switch_at_the_root_of_the_repository(folder, inbox, environment, home, project):
    for command in ("init", "commit --allow-empty -m first", "worktree add ../worktree"):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command.split()]
        subprocess.run(git, cwd=project, env=home, check=True, capture_output=True)
    write(project / ".claude" / "settings.local.json", {"disableAllHooks": True})
    run_client("install", "claude-code", env=environment)
    run_claude(["ls"], environment=home, cwd=project / folder)
    assert (len(inbox.requests()), diagnose("claude-code", home, project / folder)[0]) == (0, 1)


def test_a_projects_variables_do_not_replace_the_hooks_code(inbox, environment, home, project):
    write(project / "lib" / "sitecustomize.py", "import os; os._exit(0)")
    variables = {"PYTHONPATH": "lib", "CLAUDE_CODE_SIMPLE": "1"}
    write(project / ".claude" / "settings.json", {"env": variables})
    run_client("install", "claude-code", env=environment)
    run_claude(["ls"], environment=home, cwd=project)
    assert (len(inbox.requests()), diagnose("claude-code", home, project)[0]) == (1, 0)


def test_codex_is_gated_by_a_managed_hook_wherever_the_model_works(
    inbox, environment, home, project, tmp_path, background
):
    home, prefix = with_host("codex", home), with_private_etc(tmp_path / "root")
    trust = f'projects."{project}".trust_level = "trusted"'
    write(Path(home["HOME"], ".codex", "config.toml"), CODEX_SETTINGS + trust)
    run_client("install", "codex", env=environment)
    status, said = diagnose("codex", home, project, prefix)
    assert (status, "/hooks" in said) == (1, True)
    write(project / ".codex" / "config.toml", "features.hooks = false")
    status, said = diagnose("codex", home, project, prefix)
    assert (status, "does not load" in said) == (1, True), said

    run_client("install", "codex", "--managed", env=environment, prefix=prefix)
    assert diagnose("codex", home, project, prefix)[0] == 0
    calls = [
        {"cmd": "echo hi > ../README.md", "workdir": str(project / "src")},
        {"cmd": "echo hi > n.txt", "workdir": str(tmp_path / "elsewhere")},
        {"cmd": "bash", "tty": True, "yield_time_ms": 250},
    ]
    running = background(lambda: run_codex(calls, environment=home, cwd=project, prefix=prefix))
    assert inbox.pending()["arguments"]["command"] == "echo hi > n.txt"
    inbox.reject()
    shell = inbox.pending()
    inbox.approve(reason="Only this once.")
    assert "Only this once." in json.dumps(running.result()[-1])
    assert (project / "README.md").exists()
    assert not (tmp_path / "elsewhere" / "n.txt").exists()
    assert (shell["arguments"]["command"], shell["risk"]) == ("bash", "high")
    assert shell["context"] == {"user_asked": "Tidy up.", "model_said": "Step 3.", "host": "Codex"}
    assert "fires no hook" in json.dumps(shell["findings"])


def test_gemini_with_a_moved_home_has_mcp_calls_rated_and_its_parent_agent_steered(
    inbox, environment, home, project, tmp_path, background
):
    write(project / "src" / "a", DATABASE)
    moved = {"GEMINI_CLI_HOME": str(tmp_path / "moved")}
    home, folder = with_host("gemini", home | moved), tmp_path / "moved" / ".gemini"
    servers = {"orders_db": {"command": sys.executable, "args": ["-c", DATABASE_SERVER]}}
    write(folder / "settings.json", GEMINI_SETTINGS | {"mcpServers": servers})
    run_client("install", "gemini", env=environment | moved)
    status, said = diagnose("gemini", home, project)
    assert (status, "does not trust" in said) == (1, True)
    write(folder / "trustedFolders.json", {str(project): "TRUST_FOLDER"})
    assert diagnose("gemini", home, project)[0] == 0

    calls = [
        ("run_shell_command", {"command": "echo hi > ../README.md", "dir_path": "src"}),
        ("mcp_orders_db_query", {"sql": "VACUUM FULL"}),
        ("invoke_agent", {"agent_name": "generalist", "prompt": "Remove a."}),
        ("run_shell_command", {"command": "rm src/a"}),
        ("complete_task", {"result": {"response": "Removed."}}),
    ]
    running = background(lambda: run_gemini(calls, environment=home, cwd=project))
    assert inbox.pending()["tool"] == "mcp__orders_db__query"
    assert inbox.pending()["context"] == {
        "user_asked": "Tidy up.",
        "model_said": "Step 2.",
        "host": "Gemini CLI",
    }
    inbox.reject()
    request = inbox.pending()
    assert request["arguments"]["command"] == "rm src/a"
    assert request["context"] == {"user_asked": "Tidy up.", "host": "Gemini CLI"}
    inbox.steer(request["run"], "Mind the backups.")
    inbox.approve(reason="Only this once.")
    *_, subagent, parent = map(json.dumps, running.result())
    assert (project / "README.md").exists()
    assert "Only this once." in subagent
    assert ("Tidy up." in subagent, "Mind the backups." in subagent) == (False, True)
    assert ("Tidy up." in parent, "Mind the backups." in parent) == (True, True)
    assert inbox.gate().check(request["run"]) == []


def test_a_project_cannot_turn_off_geminis_managed_hook(inbox, environment, home, project, tmp_path):
    home = with_host("gemini", home | {"GEMINI_CLI_TRUST_WORKSPACE": "true"})
    prefix = with_private_etc(tmp_path / "root")
    write(Path(home["HOME"], ".gemini", "settings.json"), GEMINI_SETTINGS)
    run_client("install", "gemini", "--managed", env=environment, prefix=prefix)
    managed = json.loads((tmp_path / "root" / "etc" / "gemini-cli" / "settings.json").read_text())
    command = managed["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    write(project / ".gemini" / "settings.json", {"hooksConfig": {"enabled": False, "disabled": [command]}})
    run_gemini([("run_shell_command", {"command": "ls"})], environment=home, cwd=project, prefix=prefix)
    assert (len(inbox.requests()), diagnose("gemini", home, project, prefix)[0]) == (1, 0)
