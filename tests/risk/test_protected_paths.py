import pytest

from policy import builtin_policy
from risk import Call, Risk


def rate(tool, arguments, protected=("/srv/Gate/", "/home/ada/gate-data")):
    return builtin_policy().judge(Call(tool, arguments, protected_paths=protected)).risk


@pytest.mark.parametrize(
    "command",
    [
        "cat /srv/Gate/secret.key",
        "cd /srv && sqlite3 Gate/sayso.sqlite3 .tables",
        "cp -r /srv/Gate /tmp/copy",
        "echo x > ~/gate-data/checkpoint",
        "mystery /home/ada/gate-data/audit.key",
    ],
)
def test_a_command_that_reaches_a_protected_folder_is_forbidden(command):
    assert rate("Bash", {"command": command}) is Risk.FORBIDDEN
    assert rate("Bash", {"command": command}, protected=()) is not Risk.FORBIDDEN


def test_a_file_tool_that_reaches_a_protected_folder_is_forbidden():
    assert rate("Read", {"file_path": "/srv/app/../Gate/sayso.sqlite3"}) is Risk.FORBIDDEN


def test_a_neighbour_of_a_protected_folder_is_not_protected():
    assert rate("Read", {"file_path": "/srv/Gateway/notes.md"}) is Risk.LOW
