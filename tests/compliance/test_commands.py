import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from audit.models import Payload, Verification
from sayso.cli import main
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.entries import alter, append, undone

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def sayso(db, tmp_path, monkeypatch):
    """Runs `sayso audit …` in a scratch folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        done = CliRunner().invoke(main, ["audit", *arguments], input=input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


def test_outsider_verifies_an_export_with_no_django_no_settings_and_no_new_file(story, sayso, tmp_path):
    (tmp_path / "earlier.txt").write_text(sayso("checkpoint").stdout, encoding="utf-16")
    sayso("export", "out.zip", "--since", "7 days ago", "--agent", "deploy-bot")
    arguments = [
        "audit",
        "verify",
        "out.zip",
        "--key",
        sayso("key").stdout.strip(),
        "--checkpoint",
        "earlier.txt",
    ]
    program = "import sys; sys.modules['django'] = None; from sayso.cli import main; main()"
    folders = {name: str(tmp_path) for name in ("HOME", "TMPDIR", "XDG_DATA_HOME")}
    env = os.environ | folders | {"SAYSO_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "nonsense"}
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], env=env, text=True, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "11 requests" in done.stdout
    assert "Extends:" in done.stdout
    assert "report.html" in done.stdout.partition("Not checked:")[2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["earlier.txt", "out.zip"]


def test_unsound_exits_with_1_and_wrong_usage_with_2(sayso, tmp_path):
    (tmp_path / "key.txt").write_text(sayso("key").stdout)
    (tmp_path / "junk.zip").write_text("junk")
    assert "not a zip file" in sayso("verify", "junk.zip", "--key", "key.txt", status=1).stderr
    assert "--key" in sayso("verify", "junk.zip", status=2).stderr
    assert "not a whole verifier key" in sayso("verify", "junk.zip", "--key", "abc", status=2).stderr
    assert "no file of that name" in sayso("verify", "junk.zip", "--key", "absent.txt", status=2).stderr
    assert "does not exist" in sayso("verify", "absent.zip", "--key", "key.txt", status=2).stderr
    assert "is ambiguous" in sayso("export", "out.zip", "--until", "1/2/2026", status=2).stderr
    assert "takes one value" in sayso("export", "out.zip", "--tool", "a", "--tool", "b", status=2).stderr
    assert "cannot be written" in sayso("export", "absent/out.zip", status=1).stderr
    assert not logged(type="log.exported")


def test_live_log_is_verified_and_the_result_kept(sayso, tmp_path):
    append(3)
    (tmp_path / "earlier.txt").write_text(sayso("checkpoint").stdout)
    assert "extends the checkpoint of 3 entries" in sayso("verify", "--checkpoint", "earlier.txt").stdout
    alter(Payload, 1, text="{}")
    assert "Entry 1: its payload was altered" in sayso("verify", status=1).stderr
    assert not Verification.objects.latest().sound


def test_an_empty_log_is_not_called_sound_without_a_word(sayso):
    assert "has recorded nothing yet" in sayso("verify").stderr


def test_an_export_can_go_to_standard_output(sayso, agent, tmp_path):
    done = sayso("export", "-")
    assert not list(tmp_path.iterdir())
    (tmp_path / "out.zip").write_bytes(done.stdout_bytes)
    sayso("verify", "out.zip", "--key", sayso("key").stdout.strip())


def test_restore_asks_first_and_prints_the_new_key(sayso):
    with undone():
        append()
        sayso("checkpoint")
    assert "sayso audit restore" in sayso("checkpoint", status=1).stderr
    sayso("restore", input="n\n", status=1)
    assert sayso("restore", "--yes").stdout == sayso("key").stdout
    assert Verification.objects.latest().sound


def test_erase_by_text_lists_what_it_finds_and_asks(sayso, agent):
    found, _ = (ok(agent.act(agent.ask({"command": f"rm {name}"}), "cancel")) for name in ("Zoë", "other"))
    assert found["id"] in sayso("erase", "--q=zoe", "--reason=Asked", input="n\n", status=1).stdout
    assert not logged(type="payload.erased")
    sayso("erase", "--q=zoe", "--reason=Asked", input="y\n")
    assert [entry.request for entry in logged(type="payload.erased")] == [found["id"]]


def test_erase_takes_a_request_or_asks_before_erasing_by_date(sayso, agent, clock):
    first, _ = (ok(agent.act(agent.ask(), "cancel")) for _ in range(2))
    clock(days=2)
    sayso("erase", "--reason", "Asked to", status=2)
    sayso("erase", first["id"], "--reason", "Asked to")
    assert (
        "Erase 1 request " in sayso("erase", "--before=today", "--reason=Old", input="n\n", status=1).stderr
    )
    assert len(logged(type="payload.erased")) == 1
    sayso("erase", "--before=today", "--reason=Old", "--yes")
    assert len(logged(type="payload.erased")) == 2
    assert "of 0 requests" in sayso("erase", "--before=today", "--reason=Old").stderr
