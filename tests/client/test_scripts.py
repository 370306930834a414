"""Scripts behind the real hook and `exec`. Were one to run, it would touch only its own scratch folder."""

import json

from sayso_client import Request
from sayso_client._cli.review_card import draw_card

from tests.client.support.claude_code import run_claude
from tests.client.support.inbox import PROGRAM
from tests.client.test_claude_code import TRUSTING, install
from tests.support.processes import eventually
from tests.support.workspaces import write_files


def test_claude_code_is_denied_one_script_and_does_not_run_one_that_changed(
    inbox, environment, home, tmp_path, background
):
    project = tmp_path / "project"
    files = {"prune.sh": "rm backups/db.sql.gz\n", "tidy.sh": "mv a b\n", "backups/db.sql.gz": "", "a": ""}
    write_files(project, files)
    install(environment)
    commands = ["bash prune.sh", "bash tidy.sh"]
    running = background(lambda: run_claude(commands, environment=home, cwd=project, options=TRUSTING))
    first = inbox.pending()
    (project / "tidy.sh").write_text("mv a c\n")
    inbox.approve(first)
    second = eventually(lambda: [each for each in inbox.requests("pending") if each["id"] != first["id"]])[0]
    assert "1 │ mv a c" in draw_card(Request(second), "1 of 1")
    assert "looks" not in draw_card(Request(second), "1 of 1")
    inbox.reject(request=second)
    turns = running.result()
    assert [(each["status"], each["cause"]) for each in inbox.requests()] == [
        ("denied", "forbidden"),
        ("cancelled", "facts_changed"),
        ("rejected", "person"),
    ]
    assert all((project / name).exists() for name in files)
    assert "prune.sh, line 1" in json.dumps(turns[-1])


def test_exec_runs_a_script_that_was_only_saved_again(inbox, environment, launch, tmp_path):
    write_files(tmp_path, {"outer.sh": "sh inner.sh\n", "inner.sh": "mv a b\n", "a": ""})
    process = launch(PROGRAM, "exec", "--", "sh", "outer.sh", env=environment)
    assert "inner.sh, line 1" in str(inbox.pending()["findings"])
    write_files(tmp_path, {"inner.sh": "mv a b\n"})
    inbox.approve()
    assert process.wait(60) == 0
    assert (inbox.statuses(), (tmp_path / "b").exists()) == (["redeemed"], True)
