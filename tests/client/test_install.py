import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.client.support.desk import PROGRAM

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
OWN = {"version": 1, "theme": "müde", "id": 9007199254740993, "hooks": {"PreToolUse": [OWN_HOOK], "Stop": []}}


def run(*arguments, env, cwd=None):
    return subprocess.run([PROGRAM, *arguments], env=env, cwd=cwd, capture_output=True, text=True)


def write_settings(environment, host, text):
    path = Path(environment["HOME"], FILES[host])
    path.parent.mkdir()
    path.write_text(text)
    return path


@pytest.mark.parametrize("host", FILES)
def test_installing_keeps_other_settings_and_can_be_undone(host, environment, desk):
    path = write_settings(environment, host, json.dumps(OWN))
    assert run("install", host, env=environment).returncode == 0
    once = path.read_text()
    run("install", host, env=environment)
    assert path.read_text() == once
    assert f"hook {host}" in once
    assert json.loads(once)["hooks"]["PreToolUse"][0] == OWN_HOOK
    assert desk.key not in once
    (key_file,) = Path(environment["HOME"]).rglob("*.key")
    assert key_file.stat().st_mode & 0o777 == 0o600

    assert run("uninstall", host, env=environment).returncode == 0
    assert json.loads(path.read_text()) == OWN
    assert not key_file.exists()


def test_the_installed_command_needs_no_environment_and_denies_if_the_program_is_gone(
    environment, home, tmp_path
):
    run("install", "gemini", "--project", "--timeout", "90", env=environment, cwd=tmp_path)
    (hook,) = json.loads((tmp_path / FILES["gemini"]).read_text())["hooks"]["BeforeTool"][0]["hooks"]
    event = json.dumps(
        {"hook_event_name": "BeforeTool", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    )

    def call(command):
        return subprocess.run(
            command, shell=True, input=event, env=home, text=True, capture_output=True
        ).returncode

    assert hook["timeout"] == 90_000
    assert call(hook["command"]) == 0
    assert call(hook["command"].replace(PROGRAM, str(tmp_path / "moved"))) == 2


def test_a_linked_settings_file_stays_linked(environment, tmp_path):
    path = write_settings(environment, "codex", "{}")
    path.rename(tmp_path / "dotfile")
    path.symlink_to(tmp_path / "dotfile")
    run("install", "codex", env=environment)
    assert "hook codex" in (tmp_path / "dotfile").read_text()


@pytest.mark.parametrize("text", ["{// a comment\n}", "[]", '{"hooks": []}', '{"hooks": {"BeforeTool": 1}}'])
def test_settings_that_cannot_be_read_are_left_alone(text, environment):
    path = write_settings(environment, "gemini", text)
    done = run("install", "gemini", env=environment)
    assert (done.returncode, path.read_text(), "left alone" in done.stderr) == (1, text, True)


def test_a_wrong_key_installs_nothing(environment):
    assert run("install", "codex", env=environment | {"SAYSO_API_KEY": "sayso_agent_wrong"}).returncode == 1
    assert list(Path(environment["HOME"]).iterdir()) == []


def test_uninstalling_from_the_wrong_settings_points_to_the_others(home):
    assert "add --project" in run("uninstall", "claude-code", env=home).stdout


def test_the_version_is_shown(home):
    assert run("--version", env=home).stdout == f"sayso-client, version {version('sayso-client')}\n"
