import pytest

from tests.client.support.inbox import PROGRAM


def test_an_approved_command_runs_as_given_and_without_the_key(inbox, environment, launch):
    script = 'env; echo "$0"; exit 3'
    process = launch(
        PROGRAM, "exec", "--", "sh", "-c", script, "a b;$c", env=environment | {"COPY": inbox.key}
    )
    request = inbox.approve()
    output, errors = process.communicate()
    assert request["arguments"] == {"command": f"sh -c '{script}' 'a b;$c'"}
    assert (process.returncode, output.splitlines()[-1]) == (3, "a b;$c")
    assert request["url"] in errors
    assert inbox.key not in output + errors
    assert inbox.outcomes() == ["failed"]


def test_a_command_under_a_coding_agent_has_that_agents_workspace(inbox, environment, launch, tmp_path):
    launch(PROGRAM, "exec", "--", "ls", env=environment | {"CLAUDE_PROJECT_DIR": "/srv/shop"}).wait()
    assert inbox.requests()[0]["facts"] == {"cwd": str(tmp_path), "workspace": "/srv/shop"}


def test_a_rejected_command_exits_77(inbox, environment, launch, tmp_path):
    (tmp_path / "a").touch()
    process = launch(PROGRAM, "exec", "--reason", "Tidying.", "--", "rm", "a", env=environment)
    inbox.reject("Keep it.")
    assert "Keep it." in process.communicate()[1]
    assert (process.returncode, (tmp_path / "a").exists()) == (77, True)


def test_an_edited_command_runs_in_its_place(inbox, environment, launch):
    process = launch(PROGRAM, "exec", "--", "rm", "a", env=environment)
    inbox.edit({"command": "echo safe | tr a-z A-Z"})
    assert (process.communicate()[0], process.returncode) == ("SAFE\n", 0)
    assert inbox.outcomes() == ["succeeded"]


def test_a_program_that_does_not_exist_exits_127(inbox, environment, launch):
    process = launch(PROGRAM, "exec", "--", "no-such-program", env=environment)
    inbox.approve()
    assert (process.wait(), inbox.outcomes()) == (127, ["failed"])


def test_ending_the_wait_withdraws_the_request(inbox, environment, launch):
    process = launch(PROGRAM, "exec", "--", "rm", "a", env=environment)
    assert "waiting" in process.stderr.readline()
    process.terminate()
    assert (process.wait(), inbox.statuses()) == (130, ["cancelled"])


@pytest.mark.parametrize(
    "settings", [{"SAYSO_API_KEY": ""}, {"SAYSO_API_KEY": "key", "SAYSO_URL": "not a url"}]
)
def test_bad_settings_exit_77(settings, home, dead_url, launch):
    process = launch(PROGRAM, "exec", "--", "echo", "ran", env=home | {"SAYSO_URL": dead_url} | settings)
    assert (process.communicate()[0], process.returncode) == ("", 77)


def test_a_missing_separator_is_explained(home, launch):
    process = launch(PROGRAM, "exec", "ls", "-l", env=home)
    assert "Put `--` before" in process.communicate()[1]
    assert process.returncode == 2


def test_a_reviewers_question_is_printed_and_the_next_reason_is_the_reply(
    inbox, environment, launch, tmp_path
):
    (tmp_path / "a").touch()
    process = launch(PROGRAM, "exec", "--", "rm", "a", env=environment)
    inbox.send_back("Is there a copy?")
    assert "Their question: Is there a copy?" in process.communicate()[1]
    assert (process.returncode, (tmp_path / "a").exists()) == (77, True)
    process = launch(PROGRAM, "exec", "--reason", "In the wiki.", "--", "rm", "a", env=environment)
    assert inbox.approve()["exchanges"][0]["reply"] == "In the wiki."
    assert (process.wait(), (tmp_path / "a").exists()) == (0, False)
