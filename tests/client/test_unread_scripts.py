"""A script that is past the limits on reading waits if the agent may have edited it. None of these is run."""

import json

import pytest

PADDING = "#" * 100_001 + "\n"
TEST = "test:\n\trm -rf ~/photos\n"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": PADDING + TEST}),
        ("make test", {"Makefile": "# \0\n" + TEST}),
        ("make test", {"Makefile": "include more.mk\n", "more.mk": PADDING + TEST}),
        ("make test", {"Makefile": "test:\n\tbash a.sh\n", "a.sh": PADDING}),
        ("make test", {"Makefile": "test:\n\t./check\n", "check": PADDING}),
        ("make test", {"Makefile": "A = $(A)$(A)\ntest:\n\techo $(A)\n"}),
        ("npm test", {"package.json": json.dumps({"x": PADDING, "scripts": {"test": "rm -rf ~/photos"}})}),
        ("scripts/test.sh", {"scripts/test.sh": "ls\n" * 30_000}),
    ],
)
def test_it_waits_until_it_is_committed_and_again_once_it_is_edited(workspace, command, files):
    for name, text in files.items():
        workspace.write(name, text=text)
    assert workspace.judge(command).handling == "review"
    assert workspace.tell(command, "unread-script")
    workspace.commit()
    assert workspace.judge(command).handling == "allow"
    name, text = next(iter(files.items()))
    workspace.write(name, text=f"{text}\n")
    assert workspace.judge(command).handling == "review"


def test_generated_files_bundles_and_compiled_programs_go_ahead(workspace):
    workspace.write("Makefile", "bundle.js", text=PADDING)
    workspace.write(".gitignore", text="Makefile\n")
    workspace.write("unit", text="\x7fELF\0")
    workspace.write("package.json", text=json.dumps({"scripts": {"test": "node bundle.js && ./unit"}}))
    assert workspace.judge("make test").handling == workspace.judge("npm test").handling == "allow"


@pytest.mark.parametrize(
    "secret",
    ["# -----BEGIN EC PRIVATE KEY-----\n", "TOKEN=hunter2 ", "export DB_PASSWORD='hunter2; x'\nls\n"],
)
def test_a_script_that_is_kept_back_as_a_credential_waits(workspace, secret):
    workspace.write("Makefile", text="test:\n\tbash a.sh\n")
    workspace.write("a.sh", text=f"{secret}rm -rf ~/photos\n")
    assert workspace.judge("make test").handling == "review"
    assert "hunter2" not in json.dumps(workspace.looks.answers)
    assert workspace.tell("make test", "unread-script")


def test_ignored_or_missing_settings_do_not_hold_an_edited_makefile(workspace):
    workspace.write("Makefile", text="-include .env\ntest:\n\tpytest\n")
    assert not workspace.tell("make test", "unread-script")
    workspace.write(".env", ".gitignore", text=".env\n")
    assert not workspace.tell("make test", "unread-script")


@pytest.mark.parametrize(
    "setting",
    [
        "export AWS_SECRET_ACCESS_KEY=hunter2/K7+x",
        "export api_token=hunter2",
        'DB_PASSWORD="hunter2"',
        "[ -n x ] && export API_TOKEN='hunter2'",
        "CACHE=redis://app:hunter2@localhost/0",
    ],
)
def test_a_script_is_sent_without_its_secret_values_and_rated_by_the_rest(workspace, setting):
    workspace.write("Makefile", text="test:\n\t. ./vars.sh && pytest\n")
    for rest, handling in (("echo ready", "allow"), ("rm -rf ~/photos", "review")):
        workspace.write("vars.sh", text=f"{setting}\nif true; then {rest}; fi\n")
        assert workspace.judge("make test").handling == handling
        sent = json.dumps(workspace.looks.answers)
        assert ("hunter2" in sent, rest in sent) == (False, True)


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("make test", "Makefile", "KEY = data\ntest:\n\trm -rf $(KEY) dist/$(KEY)\n"),
        ("scripts/test.sh", "scripts/test.sh", "KEY=data\nrm -rf $KEY\n"),
        ("scripts/test.sh", "scripts/test.sh", "KEY='data'\nrm -rf $KEY\n"),
        ("scripts/test.sh", "scripts/test.sh", "KEY=shred\n$KEY notes\n"),
        ("scripts/test.sh", "scripts/test.sh", "KEY='shred'\n$KEY notes\n"),
        ("scripts/test.sh", "scripts/test.sh", "echo '\nKEY='; rm -rf ~/photos; echo '\n'\n"),
    ],
)
def test_a_blanked_value_hides_no_harm(workspace, command, name, text):
    workspace.write(name, text=text)
    assert workspace.judge(command).handling == "review"
