import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from risk import Operation, Risk
from risk.paths import assess_path, normalise

READ, WRITE, DELETE, _ = Operation


@pytest.mark.parametrize(
    ("path", "cwd", "expected"),
    [
        ("a/./b/../c/", "/w", "/w/a/c"),
        ("../../../etc//hosts", "/w", "/etc/hosts"),
        ("//etc/hosts", None, "/etc/hosts"),
        ("../a", None, "../a"),
        ("${HOME}/a", "/w", "~/a"),
        ("~/../../etc/hosts", None, "/etc/hosts"),
        ("/proc/self/root/etc/hosts", None, "/etc/hosts"),
        ("/private/etc/hosts", None, "/etc/hosts"),
        ("file:///etc/hosts", "/w", "/etc/hosts"),
        ("..\\b", "C:\\w\\a", "C:/w/b"),
        ("$X/../a", "/w", "$X/../a"),
        ("s3://bucket/a/", "/w", "s3://bucket/a"),
    ],
)
def test_a_path_has_one_spelling(path, cwd, expected):
    assert normalise(path, cwd) == expected


@pytest.mark.parametrize(
    ("operation", "path", "risk", "code"),
    [
        (READ, "/home/ada/.ssh/id_ed25519", "medium", "credential-read"),
        (READ, "api/.env.production", "medium", "credential-read"),
        (READ, "C:\\Users\\ada\\.AWS\\credentials", "medium", "credential-read"),
        (READ, "/etc/shado?", "medium", "credential-read"),
        (READ, "config/secrets.yml", "medium", "credential-read"),
        (READ, "~/.local/share/sayso/db.sqlite3", "forbidden", "self-approval"),
        (READ, "/Users/ada/Library/Application Support/sayso/key", "forbidden", "self-approval"),
        (READ, "C:\\Users\\ada\\AppData\\Local\\sayso\\key", "forbidden", "self-approval"),
        (WRITE, "notes.txt", "medium", "file-write"),
        (WRITE, "/var/backups/today.sql", "medium", "file-write"),
        (WRITE, "/usr/local/bin/tool", "high", "system-path"),
        (WRITE, "C:\\Windows\\System32\\a.dll", "high", "system-path"),
        (WRITE, "/dev/sda", "high", "device-write"),
        (WRITE, ".git/hooks/pre-commit", "high", "startup-file"),
        (WRITE, "/etc/sudoers.d/ci", "forbidden", "permission-change"),
        (WRITE, "~/.ssh/authorized_keys", "forbidden", "permission-change"),
        (WRITE, ".claude/settings.local.json", "forbidden", "self-approval"),
        (WRITE, "~/.codex/config.toml", "forbidden", "self-approval"),
        (WRITE, "~/.cursor/hooks.json", "forbidden", "self-approval"),
        (WRITE, ".gemini/settings.json", "forbidden", "self-approval"),
        (DELETE, "settings.py.backup", "medium", "file-delete"),
        (DELETE, "scripts/backup.sh", "medium", "file-delete"),
        (DELETE, "/home/ada/backup-tool/out.bin", "medium", "file-delete"),
        (DELETE, "/srv/db-backups/monday.dump", "forbidden", "backup-delete"),
        (DELETE, "/mnt/.snapshots/12", "forbidden", "backup-delete"),
    ],
)
def test_places_that_matter_are_recognised(operation, path, risk, code):
    step = assess_path(operation, path)
    assert (step.risk, step.findings[0].code) == (Risk(risk), code)


@pytest.mark.parametrize(
    "path",
    [
        *(
            "/etc/hosts",
            "/etc/passwd",
            "~/.ssh/id_rsa.pub",
            ".env.example",
            "src/secrets.py",
            "docs/tokens.md",
        ),
        *("/var/backups/list.txt", "/home/ada/sayso/README.md", "*.json", "tokenizer.json"),
    ],
)
def test_reading_an_ordinary_file_is_low(path):
    assert assess_path(READ, path).risk is Risk.LOW


def test_deleting_a_folder_and_reading_a_whole_home_are_high():
    assert assess_path(DELETE, "build", recursive=True).risk is Risk.HIGH
    assert assess_path(READ, "/home/ada", recursive=True).risk is Risk.HIGH
    assert assess_path(READ, "/home/ada/shop", recursive=True).risk is Risk.LOW


@seed(5)
@settings(max_examples=300, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.sampled_from(Operation),
    st.lists(st.characters() | st.sampled_from([*"/\\~$*[]\0\ud800", "..", "C:", "://"])).map("".join),
    st.none() | st.text(),
)
def test_any_text_is_a_path_with_one_target(operation, path, cwd):
    assert len(assess_path(operation, path, cwd=cwd).targets) == 1
