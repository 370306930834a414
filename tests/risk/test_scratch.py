import pytest

from policy import builtin_policy
from risk import Call, Risk

SHOP = "/home/dev/shop"


def judge(command, workspace=SHOP):
    return builtin_policy().judge(Call("Bash", {"command": command}, {"cwd": workspace}))


def is_all(code, verdict):
    held = [step for step in verdict.steps if step.risk is not Risk.LOW]
    return bool(held) and all(code in [finding.code for finding in step.findings] for step in held)


@pytest.mark.parametrize(
    "command",
    [
        "ls > /tmp/out.txt 2> /private/tmp/err.txt",
        "mkdir -p /tmp/try/a && cp src/a.py /tmp/try/a && sed -i s/a/b/ /tmp/try/a/a.py",
        "cp notes.md /tmp/",
        "cd /tmp && touch a.txt",
        "rm -f /tmp/report-*.json /var/tmp/a.txt",
        "rm -rf /tmp/try /tmp/other/*",
        "date > $TMPDIR/now.txt; date > /tmp/now-$$.txt",
        "date > /var/folders/ab/c123/T/now.txt",
        "date > /tmp/claude-501/-home-dev-shop/1234/scratchpad/now.txt",
        'dir=$(mktemp -d) && date > "$dir/now.txt"; rm -rf "$dir"',
        "curl -so /tmp/page.html https://example.com/",
    ],
)
def test_scratch_files_are_marked(command):
    assert is_all("scratch-file", judge(command))


@pytest.mark.parametrize(
    "command",
    [
        *(
            "rm -rf /tmp",
            "rm -rf /tmp/*",
            "rm /tmp/*.log",
            "rm /tmp/tmp.*",
            "rm -rf /tmp/try-*",
            "rm /tmp/*/a",
        ),
        *(
            "cd /tmp && rm -rf .",
            "find /tmp -delete",
            "chmod -R 700 /tmp",
            "cp -r src/. /tmp",
            "mv /tmp /tmp/a",
        ),
        *("rm /tmp/mysql.sock", "rm /tmp/.s.PGSQL.5432", "rm -r /tmp/ssh-abc", "rm -r /tmp/tmux-1000"),
        *("rm /tmp/app/server.pid", "rm -r /tmp/pgdata", "rm /tmp/shop.db", "rm -r /tmp/claude-501"),
        *("rm -r /var/tmp/exports", "date > /tmp/../srv/a", "date > /tmp/$X/../../a", "date > /tmpfs/a"),
        *('rm -r "/tmp/$NAME"', 'date > "/tmp/$NAME"', "date > $TMPDIR/home/dev/a", "rm -r $TMPDIR/a"),
        *("mv src /tmp/src", "tee /tmp/a ../b", "cp .env /tmp/a", "cp /tmp/a src/a", "ln -s ~ /tmp/home"),
        *("ssh web 'rm /tmp/a'", "sudo rm /tmp/a", "bash /tmp/a.sh", "date > /tmp/a/.git/hooks/pre-commit"),
        *('dir=$(mktemp -d); rm -rf "$dir"/*', "mktemp -p /srv", "cd /tmp/a; rm -r b"),
    ],
)
def test_anything_more_is_not(command):
    assert not is_all("scratch-file", judge(command))


@pytest.mark.parametrize("path", ["data", "/tmp/ci/shop", "/tmp/ci", "/tmp/ci/billing", "/private/tmp/CI"])
def test_a_workspace_in_a_temporary_folder_is_not_scratch_nor_is_what_lies_beside_it(path):
    assert not is_all("scratch-file", judge(f"rm -r {path}", "/tmp/ci/shop"))
    assert not is_all("scratch-file", judge(f"rm -r {path}", "/tmp"))
    assert is_all("scratch-file", judge("rm -r /tmp/try", "/tmp/ci/shop"))


def test_the_built_in_policy_still_asks():
    assert judge("rm /tmp/a").risk is Risk.MEDIUM
    assert judge("rm -rf /tmp/a").risk is Risk.HIGH


@pytest.mark.parametrize(
    ("command", "is_outside"),
    [
        ("go build -o /tmp/app ./cmd", False),
        ("pytest --junitxml=/tmp/report.xml", False),
        ("git commit -F /tmp/message.txt", False),
        ("cd /tmp/try && git commit -m x", False),
        ("go build -o /srv/app ./cmd", True),
        ("pytest /tmp/test_a.py", True),
        ("cd /tmp/try && make", True),
    ],
)
def test_output_may_go_to_a_scratch_folder_but_code_there_is_outside(command, is_outside):
    assert ("outside-workspace" in [finding.code for finding in judge(command).findings]) is is_outside


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/tmp/a.py", "scratch-file"),
        ("C:\\Users\\dev\\AppData\\Local\\Temp\\a.py", "scratch-file"),
        ("/Users/dev/.claude/plans/quiet-otter.md", "host-notes"),
        ("~/.claude/projects/-home-dev-shop/memory/MEMORY.md", "host-notes"),
        ("~/.gemini/tmp/shop/1234/plans/cart.md", "host-notes"),
        (".cursor/plans/cart.plan.md", "host-notes"),
        ("../billing/.claude/plans/a.md", None),
        ("~/.claude/CLAUDE.md", None),
        ("~/.claude/plans/run.sh", None),
        ("~/.claude/plans/../commands/a.md", None),
        ("~/.claude/projects/-home-dev-shop/1234.jsonl", None),
        ("~/.gemini/tmp/shop/memory/skills/a/SKILL.md", None),
    ],
)
def test_file_tools_are_marked_too(path, code):
    verdict = builtin_policy().judge(Call("Write", {"file_path": path, "content": ""}, {"cwd": SHOP}))
    assert {finding.code for finding in verdict.findings} & {"scratch-file", "host-notes"} == (
        {code} if code else set()
    )
