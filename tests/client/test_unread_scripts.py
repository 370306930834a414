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
