"""A script that cannot be read waits, whatever git says of it. None of these is run."""

import json
from pathlib import Path

import pytest

from tests.client.support.workspace import CODING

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
        ("make test", {"Makefile": "test:\n\t./check\n", "check": "#!/bin/sh\n# \0\n"}),
        ("make test", {"Makefile": "test:\n\t./check\n", "check": "\x7fELF\nrm -rf ~/photos\n\0"}),
        ("make test", {"Makefile": "test:\n\t./check.js\n", "check.js": "#!/bin/sh\n" + PADDING}),
        ("make test", {"Makefile": "test:\n\tpython a.py\n", "a.py": PADDING}),
        ("make test", {"Makefile": "test:\n\t. .config/gh/a.sh\n"}),
        ("make test", {"Makefile": "include mk/*\n", **{f"mk/{n}": "" for n in range(151)}}),
        ("make test", {"Makefile": "\0\n" + TEST}),
        ("make test", {"Makefile": "A = $(A)$(A)\ntest:\n\techo $(A)\n"}),
        ("npm test", {"package.json": json.dumps({"x": PADDING, "scripts": {"test": "rm -rf ~/photos"}})}),
        ("scripts/test.sh", {"scripts/test.sh": "ls\n" * 30_000}),
    ],
)
def test_it_waits(workspace, command, files):
    for name, text in files.items():
        workspace.write(name, text=text)
    assert workspace.judge(command).handling == "review"
    assert workspace.tell(command, "unread-script")


def test_the_agent_gains_nothing_by_ignoring_or_committing_it(workspace):
    workspace.write("Makefile", text=PADDING + TEST)
    for command in ("echo Makefile > .gitignore", "git add -A && git commit -m Pad"):
        assert workspace.judge(command).handling == "allow"
    workspace.write(".gitignore", text="Makefile\n")
    assert workspace.judge("make test").handling == "review"
    workspace.commit(".gitignore")
    assert workspace.judge("make test").handling == "review"


def test_the_documented_rule_trusts_one_workspace(workspace):
    workspace.write("Makefile", text=PADDING)
    rule = Path("docs/scripts.md").read_text(encoding="utf-8").split("```yaml")[1].split("```")[0]
    policy = CODING + rule.replace("\n", "\n  ")
    assert workspace.judge("make test", policy=policy).handling == "review"
    policy = CODING + rule.replace("\n", "\n  ").replace("/home/dev/shop", str(workspace.path))
    assert workspace.judge("make test", policy=policy).handling == "allow"


def test_a_file_that_the_client_fails_to_open_waits(workspace):
    (workspace / "Makefile").symlink_to("Makefile")
    assert workspace.tell("make test", "unread-script")


def test_what_would_not_have_been_followed_goes_ahead(workspace):
    workspace.write("bundle.js", "cli", text="#!/usr/bin/env node\n" + PADDING)
    workspace.write("gradlew", "node_modules/.bin/jest", text=PADDING)
    workspace.write("unit", text="\x7fELF\0")
    workspace.write("package.json", text=json.dumps({"scripts": {"test": "node bundle.js; ./cli; ./unit"}}))
    for command in ("npm test", "./gradlew test", "node_modules/.bin/jest"):
        assert workspace.judge(command).handling == "allow", command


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


def test_a_file_of_settings_holds_nothing_since_writing_it_waits(workspace):
    workspace.write("Makefile", text="-include .env .env.local\ntest:\n\tpytest\n")
    assert not workspace.tell("make test", "unread-script")
    workspace.write(".env", "env")
    assert not workspace.tell("make test", "unread-script")
    for command in ("echo x > .env.local", "git mv env .env", "cp env .env.gz", "sed -i'.*' s/a/b/ env"):
        assert workspace.judge(command).handling == "review", command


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
