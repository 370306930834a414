"""The installed hook, in the real Claude Code program."""

import json
import subprocess

import pytest

from tests.client.support.claude_code import run_claude
from tests.client.support.inbox import PROGRAM

TRUSTING = ["--allowedTools", "Bash"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    for name in "abcd":
        (tmp_path / "project" / name).touch()
    return tmp_path / "project"


def install(environment):
    subprocess.run([PROGRAM, "install", "claude-code"], env=environment, check=True, capture_output=True)


def list_files(project):
    return "".join(sorted(path.name for path in project.iterdir()))


def test_it_runs_what_is_approved_or_edited_and_not_what_is_rejected(
    inbox, environment, home, project, background
):
    install(environment)
    commands = ["rm a", "rm b", "rm c", "ls missing", "rm b c", "ls"]
    running = background(lambda: run_claude(commands, environment=home, cwd=project, options=TRUSTING))
    run = inbox.pending()["run"]
    inbox.steer(run, "Mind the backups.")
    inbox.approve()
    inbox.reject("That one stays.")
    inbox.edit({"command": "rm d"})
    inbox.pending()
    inbox.stop(run)
    turns = running.result()
    assert list_files(project) == "bc"
    assert len(turns) == 5
    for told in ("Mind the backups.", "That one stays.", "A person edited"):
        assert json.dumps(turns[-1]).count(told) >= 1
    assert inbox.outcomes() == ["succeeded", None, "succeeded", "failed", None]


def test_only_a_persons_approval_skips_its_own_prompt(inbox, environment, home, project, background):
    install(environment)
    commands = ["touch allowed-by-policy", "rm a"]
    running = background(lambda: run_claude(commands, environment=home, cwd=project))
    inbox.approve()
    running.result()
    assert inbox.statuses() == ["redeemed", "redeemed"]
    assert list_files(project) == "bcd"


def test_it_runs_nothing_while_sayso_is_down(home, dead_url, project):
    install(home | {"SAYSO_URL": dead_url, "SAYSO_API_KEY": "key"})
    turns = run_claude(["rm a"], environment=home, cwd=project, options=TRUSTING)
    assert list_files(project) == "abcd"
    assert "sayso serve" in json.dumps(turns[-1])
