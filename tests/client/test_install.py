import json
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from sayso_client._cli import main

from tests.client.support.hosts import run_client, with_private_etc, write

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
OWN = {"version": 1, "theme": "müde", "id": 9007199254740993, "hooks": {"PreToolUse": [OWN_HOOK], "Stop": []}}


def write_settings(environment, host, text):
    path = Path(environment["HOME"], FILES[host])
    path.parent.mkdir()
    path.write_text(text)
    return path


@pytest.mark.parametrize("host", FILES)
def test_installing_keeps_other_settings_and_can_be_undone(host, environment, inbox):
    path = write_settings(environment, host, json.dumps(OWN))
    assert run_client("install", host, env=environment).returncode == 0
    once = path.read_text()
    run_client("install", host, env=environment)
    assert path.read_text() == once
    assert f"hook {host}" in once
    assert json.loads(once)["hooks"]["PreToolUse"][0] == OWN_HOOK
    assert inbox.key not in once
    (key_file,) = Path(environment["HOME"]).rglob("*.key")
    assert key_file.stat().st_mode & 0o777 == 0o600

    assert run_client("uninstall", host, env=environment).returncode == 0
    assert json.loads(path.read_text()) == OWN
    assert not key_file.exists()


def test_the_installed_command_needs_no_environment_and_denies_if_the_program_is_gone(
    environment, home, tmp_path
):
    run_client("install", "gemini", "--project", "--timeout", "90", env=environment, cwd=tmp_path)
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
    assert call(hook["command"].replace(shlex.split(hook["command"])[0], str(tmp_path / "moved"))) == 2


def test_installing_again_as_the_doctor_says_needs_no_key(environment, home, tmp_path):
    path = Path(home["HOME"], FILES["claude-code"])
    run_client("install", "claude-code", "--observe", "--no-conversation", env=environment)
    advice = run_client("doctor", "claude-code", env=home, cwd=tmp_path).stdout
    before = path.read_text()

    assert run_client(*advice.partition("again: sayso-client ")[2].split(), env=home).returncode == 0
    assert path.read_text() == before.replace(" --observe", "")
    assert "the gate is on" in run_client("doctor", "claude-code", env=home, cwd=tmp_path).stdout


def test_an_installed_key_is_sent_to_no_other_address(environment, home, inbox, dead_url, tmp_path):
    def install(*options, **variables):
        return run_client("install", "codex", *options, env=home | variables, cwd=tmp_path)

    install(**environment)
    assert f"not known to be for {dead_url}" in install(SAYSO_URL=dead_url).stderr

    install("--project", **environment)
    assert install("--project", SAYSO_URL=inbox.url).returncode == 0
    path = tmp_path / FILES["codex"]
    path.write_text(path.read_text().replace(inbox.url, dead_url))
    assert "was not sent" in install("--project").stderr


def test_a_linked_settings_file_stays_linked(environment, tmp_path):
    path = write_settings(environment, "codex", "{}")
    path.rename(tmp_path / "dotfile")
    path.symlink_to(tmp_path / "dotfile")
    run_client("install", "codex", env=environment)
    assert "hook codex" in (tmp_path / "dotfile").read_text()


@pytest.mark.parametrize("text", ["{// a comment\n}", "[]", '{"hooks": []}', '{"hooks": {"BeforeTool": 1}}'])
def test_settings_that_cannot_be_read_are_left_alone(text, environment):
    path = write_settings(environment, "gemini", text)
    done = run_client("install", "gemini", env=environment)
    assert (done.returncode, path.read_text(), str(path) in done.stderr) == (1, text, True)


def test_a_wrong_key_installs_nothing(environment):
    assert (
        run_client("install", "codex", env=environment | {"SAYSO_API_KEY": "sayso_agent_wrong"}).returncode
        == 1
    )
    assert list(Path(environment["HOME"]).iterdir()) == []


@pytest.mark.parametrize("arguments", [["install", "codex"], ["doctor"]])
def test_windows_is_refused(arguments, home, monkeypatch, capsys):
    monkeypatch.setenv("HOME", home["HOME"])
    monkeypatch.setattr(sys, "argv", ["sayso-client", *arguments])
    monkeypatch.setattr(sys, "platform", "win32")
    assert (main(), "WSL" in capsys.readouterr().err) == (1, True)
    assert list(Path(home["HOME"]).iterdir()) == []


def test_a_managed_hook_is_for_every_user_and_keeps_the_administrators_requirements(environment, tmp_path):
    prefix, folder = with_private_etc(tmp_path / "root"), tmp_path / "root" / "etc" / "codex"
    requirements = "# Ours.\n[features]\napps = false\n"
    write(folder / "requirements.toml", requirements)
    assert run_client("install", "codex", "--managed", env=environment, prefix=prefix).returncode == 0
    assert "hooks = true" in (folder / "requirements.toml").read_text()
    assert {(folder / name).stat().st_mode & 0o777 for name in ("hooks.json", "sayso.key")} == {0o644}
    run_client("uninstall", "codex", "--managed", env=environment, prefix=prefix)
    assert (folder / "requirements.toml").read_text() == requirements
    assert ((folder / "hooks.json").read_text(), (folder / "sayso.key").exists()) == ("{}\n", False)


def test_the_doctor_names_what_keeps_a_hook_from_working(environment, home, inbox, dead_url, tmp_path):
    def diagnose():
        done = run_client("doctor", "claude-code", env=home, cwd=tmp_path)
        assert done.returncode == ("the gate is on" not in done.stdout)
        return done.stdout

    assert "No Sayso hook is installed" in diagnose()
    run_client("install", "claude-code", env=environment)
    assert "the gate is on" in diagnose()
    path = Path(home["HOME"], FILES["claude-code"])
    sound = path.read_text()
    for old, new, said in [
        ('"hooks": [', '"matcher": "Bash", "hooks": [', "only some tools"),
        (" || exit 2", "", "cannot be relied on"),
        ('"command": "', '"command": "/moved', "missing or broken"),
        (inbox.url, dead_url, "Every call is refused"),
    ]:
        path.write_text(sound.replace(old, new))
        assert said in diagnose()
    write(tmp_path / FILES["claude-code"], sound)
    assert "twice" in diagnose()
    path.unlink()
    assert "not installed from here" in diagnose()
    assert inbox.requests() == []


def test_uninstalling_from_the_wrong_settings_points_to_the_others(home):
    assert "add --project" in run_client("uninstall", "claude-code", env=home).stdout


def test_the_version_is_shown(home):
    assert run_client("--version", env=home).stdout == f"sayso-client, version {version('sayso-client')}\n"


def test_a_status_line_of_ones_own_is_kept(environment, tmp_path):
    own = {"statusLine": {"type": "command", "command": "date"}}
    path = write_settings(environment, "claude-code", json.dumps(own))
    run_client("install", "claude-code", env=environment)
    assert json.loads(path.read_text())["statusLine"] == own["statusLine"]
    run_client("install", "claude-code", "--project", env=environment, cwd=tmp_path)
    assert "statusLine" not in json.loads((tmp_path / ".claude" / "settings.local.json").read_text())
    run_client("uninstall", "claude-code", env=environment)
    assert json.loads(path.read_text()) == own
