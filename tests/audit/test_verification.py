from dataclasses import replace

import pytest

from audit import log
from audit.checkpoints import check_against, sign_checkpoint
from audit.erasure import erase_payloads
from audit.models import Entry, Payload
from audit.reading import BATCH_SIZE
from audit.verification import verify_log
from core.errors import LogError
from tests.support.database import empty_tables, without_triggers
from tests.support.entries import alter, append, forge_next_entry, undone


@pytest.fixture(autouse=True)
def _five_entries(db):
    append(5)


def assert_fails(message):
    with pytest.raises(LogError, match=message):
        verify_log()


@log.transaction()
def erase(seq):
    erase_payloads(Entry.objects.filter(seq=seq), actor="system", tags={}, payload={"reason": "Asked to"})


def test_log_longer_than_a_batch_is_sound():
    append(BATCH_SIZE)
    assert verify_log().size == BATCH_SIZE + 5


@pytest.mark.parametrize("seq", [0, 2, 4])
def test_edited_header_is_named(seq):
    header = replace(Entry.objects.get(seq=seq).decoded, actor="user:1")
    alter(Entry, seq, header=header.encode(), actor="user:1")
    assert_fails(f"Entry {seq}: its header was altered")


@pytest.mark.parametrize(
    ("model", "change", "problem"),
    [
        (Entry, {"header": "{}"}, "not a well-formed"),
        (Entry, {"agent": "other"}, "columns do not match"),
        (Payload, {"text": "{}"}, "payload was altered"),
    ],
)
def test_edited_column_is_named(model, change, problem):
    alter(model, 2, **change)
    assert_fails(f"Entry 2: .*{problem}")


@pytest.mark.parametrize("seq", [0, 2, 4])
def test_removed_entry_is_named(seq):
    with without_triggers():
        Entry.objects.filter(seq=seq).delete()
    assert_fails(f"Entry {seq}: it is missing")


def test_swapped_entries_are_named():
    for old, new in [(1, 99), (2, 1), (99, 2)]:
        alter(Entry, old, seq=new)
    assert_fails("Entry 1: .*out of order")


def test_inserted_entry_is_named():
    forge_next_entry()
    assert_fails("Entry 5: .*Sayso did not write it")


def test_payload_may_go_only_by_an_erasure():
    erase(1)
    assert verify_log().size == 6
    Payload.objects.filter(seq=2).delete()
    assert_fails("Entry 2: .*no entry says that it was erased")


def test_erasure_during_a_verification_is_no_failure():
    append(BATCH_SIZE)
    assert verify_log(progress=lambda *_: erase(BATCH_SIZE + 1)).size == BATCH_SIZE + 5


def test_log_rewritten_along_with_its_outside_checkpoint_fails_against_one_kept_elsewhere(settings):
    with undone():
        append(2)
        held = sign_checkpoint()
    settings.CHECKPOINT_PATH.unlink()
    append(3)
    assert verify_log().size == 8
    with pytest.raises(LogError, match="rewritten"):
        check_against(held)


def test_log_emptied_along_with_its_outside_checkpoint_fails_against_one_kept_elsewhere(settings):
    held = sign_checkpoint()
    empty_tables()
    settings.CHECKPOINT_PATH.unlink()
    log.start_if_empty()
    assert verify_log().size == 0
    with pytest.raises(LogError):
        check_against(held)
