"""Looking and undo from end to end: the real Claude Code, the hook, `exec` and the record on the server."""

import json
import re
import subprocess

import pytest
from sayso_client import Request
from sayso_client._cli.review_card import draw_card

from tests.client.support.claude_code import run_claude
from tests.client.support.inbox import PROGRAM
from tests.client.support.workspace import CODING
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def coding(sayso):
    (sayso.folder / "coding.yaml").write_text(CODING)
    sayso.run("policy", "load", "coding.yaml", "--name", "undoing")
    return "undoing"


def run_client(workspace, environment, *arguments):
    done = subprocess.run(
        [PROGRAM, *arguments], env=environment, cwd=workspace.path, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_a_deleted_folder_comes_back_byte_for_byte_and_a_link_out_is_held(
    sayso, coding, inbox, environment, home, workspace, background, tmp_path
):
    sayso.run("agent", "change", inbox.agent, "--policy", coding)
    workspace.commit("data/tracked.csv")
    workspace.write("data/deep/untracked.csv", text="a,b\r\n")
    (workspace / "data/deep/photo.bin").write_bytes(bytes(range(256)) * 100)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/theirs.txt").write_text("theirs")
    (workspace / "shared").symlink_to(tmp_path / "other")
    before = workspace.snapshot()
    run_client(workspace, environment, "install", "claude-code")

    write = "Write", {"file_path": str(workspace / "shared/new.txt"), "content": "mine"}
    options = ["--tools", "Bash,Write", "--allowedTools", "Bash,Write"]
    commands = ["rm -rf data", "rm -rf shared/", write]
    running = background(lambda: run_claude(commands, environment=home, cwd=workspace.path, options=options))
    for _ in range(2):
        held = inbox.pending()
        assert f"is a link to {tmp_path / 'other'}, outside the workspace" in json.dumps(held["findings"])
        inbox.reject(request=held)
    [copy] = set(re.findall(r"sayso-client undo (\w+)", json.dumps(running.result()[-1])))

    assert [path.name for path in (tmp_path / "other").iterdir()] == ["theirs.txt"]
    assert not (workspace / "data").exists()
    assert re.search(rf"{copy} .* 3 files  rm -rf data", run_client(workspace, home, "undo", "--list"))
    assert "Undid" in run_client(workspace, home, "undo")
    assert workspace.snapshot() == before
    assert "because a copy was saved" in inbox.requests()[0]["message"]


def test_growth_after_the_review_asks_again_and_a_stopped_call_leaves_no_copy(
    sayso, coding, inbox, environment, workspace, background
):
    sayso.run("agent", "change", inbox.agent, "--policy", coding)
    workspace.write("data/a.csv", "data/b.csv", "data/.env", "notes.txt")
    running = background(lambda: run_client(workspace, environment, "exec", "--", "rm", "-r", "data"))
    first = inbox.pending()
    assert first["findings"][0]["message"] == "Deletes 3 files (15 bytes) in data, all of them untracked."
    card = draw_card(Request(first), "1 of 1")
    assert "Deletes 3 files" in card
    assert "it includes data/.env" in card
    assert "wipe" not in card
    workspace.write("data/c.csv")
    inbox.approve(first)
    eventually(lambda: inbox.statuses() == ["cancelled", "pending"])
    (workspace / "data/a.csv").unlink()
    inbox.approve()
    running.result()
    assert inbox.statuses() == ["cancelled", "redeemed"]

    inbox.stop("halted")
    run_client(workspace, environment, "exec", "--run", "halted", "--", "rm", "notes.txt")
    assert "No copies" in run_client(workspace, environment, "undo", "--list")
    assert "sayso-client undo" in run_client(workspace, environment, "exec", "--", "rm", "notes.txt")
