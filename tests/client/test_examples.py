import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def start(environment, launch):
    return lambda name: launch(sys.executable, EXAMPLES / name, env=environment)


def finish(process):
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    return output


def test_three_commands(inbox, start):
    process = start("three_commands.py")
    inbox.approve()
    inbox.reject()
    assert finish(process).endswith("Left in the folder: data\n")
    assert [request["risk"] for request in inbox.requests()] == ["low", "medium", "high"]


def test_nine_second_wipe(inbox, start):
    process = start("nine_second_wipe.py")
    assert inbox.reject("That is production.")["facts"] == {
        "environment": "production",
        "backups_deleted_with_it": {"$count": 14, "$at_most": 16},
    }
    output = finish(process)
    assert "403" in output
    assert output.endswith("Volumes left: production staging\n")


def test_second_purchase(inbox, start):
    process = start("second_purchase.py")
    inbox.approve()
    assert "repeat-purchase" in [finding["code"] for finding in inbox.reject()["findings"]]
    assert finish(process).endswith("Spent: $1.60\n")


def test_stepping_in(inbox, start):
    process = start("stepping_in.py")
    run = inbox.pending()["run"]
    inbox.steer(run, "leave mail alone")
    inbox.approve()
    assert inbox.pending()["arguments"] == {"name": "billing"}
    inbox.stop(run)
    assert finish(process).splitlines()[-1].startswith("Stopped")
