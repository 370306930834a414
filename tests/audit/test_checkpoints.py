import pytest

from audit import log
from audit.checkpoints import keep_checkpoint, read_kept, sign_checkpoint, verifier_key
from audit.models import Entry
from audit.signed_notes import VerifierKey, tidy_note
from core.errors import LogError
from sayso.startup import check_state
from tests.support.database import empty_tables
from tests.support.entries import append, forge_next_entry, undone
from tests.support.processes import at_once

pytestmark = pytest.mark.usefixtures("db")


def test_checkpoint_covers_the_log_and_is_kept_outside_it():
    append(3)
    note = sign_checkpoint()
    assert VerifierKey.parse(str(verifier_key())).open(note).size == 3
    assert read_kept() == note


def test_signing_an_idle_log_adds_nothing():
    append(3)
    assert sign_checkpoint() == sign_checkpoint() == keep_checkpoint()
    assert Entry.objects.count() == 3


def test_signers_beside_writers_never_move_the_checkpoint_back():
    sizes = at_once(*[lambda: (append(), verifier_key().open(sign_checkpoint()).size)[1]] * 6)
    assert verifier_key().open(read_kept()).size == max(sizes) == 6


def test_row_added_straight_into_the_database_is_never_signed():
    append(3)
    moved_head = forge_next_entry()
    assert verifier_key().open(sign_checkpoint()).size == 3
    moved_head.save()
    with pytest.raises(LogError, match="seal"):
        sign_checkpoint()


@pytest.mark.parametrize(
    ("regrown", "message"), [(0, "Entry 3 is missing"), (2, "rewritten"), (6, "rewritten")]
)
def test_rolled_back_log_is_neither_signed_nor_started_on(regrown, message):
    append(3)
    with undone():
        append(2)
        note = sign_checkpoint()
    append(regrown)
    for step in (sign_checkpoint, check_state):
        with pytest.raises(LogError, match=f"{message}.*sayso audit restore"):
            step()
    assert read_kept() == note


def test_emptied_database_is_not_started_on():
    append(3)
    sign_checkpoint()
    empty_tables()
    log.start_if_empty()
    with pytest.raises(LogError, match="does not extend"):
        check_state()


def test_altered_note_is_refused():
    append(3)
    with pytest.raises(LogError, match="not signed with this key"):
        verifier_key().open(sign_checkpoint().replace("\n3\n", "\n2\n"))


def test_note_survives_a_mail_program():
    note = sign_checkpoint()
    assert tidy_note("\ufeff\r\n  " + note.replace("\n", "\r\n  ")) == note


def test_unusable_place_for_the_checkpoint_is_named(settings, tmp_path):
    (tmp_path / "file").touch()
    settings.CHECKPOINT_PATH = tmp_path / "file" / "checkpoint"
    with pytest.raises(LogError, match="cannot be kept at"):
        sign_checkpoint()
