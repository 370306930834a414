"""Whatever is done to an export after it is made, verifying it fails and names the entry."""

from dataclasses import replace
from itertools import pairwise

import pytest
from django.utils import timezone

from audit.checkpoints import keep_checkpoint, sign_checkpoint, verifier_key
from audit.entries import Header
from audit.merkle import leaf_hash
from core.errors import LogError
from tests.support.cast import ok
from tests.support.entries import append, undone
from tests.support.exports import header

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def ran(agent, reviewer, clock):
    """A request that was approved, and then used at the moment that this gives."""
    ok(reviewer.approve(request := agent.ask(), reason="Fine"))
    clock(seconds=10)
    ok(agent.redeem(request))
    return timezone.now().isoformat()


@pytest.fixture
def zip(ran, export):
    return export()


def assert_fails(zip, seq, problem, **options):
    with pytest.raises(LogError, match=rf"^Entry {seq}\b.*{problem}"):
        zip.verify(**options)


def edit_header(line, **changes):
    line["header"] = replace(Header.decode(line["header"]), **changes).encode()


def test_edited_header(zip):
    for seq, line in enumerate(zip.entries):
        original = line["header"]
        edit_header(line, actor="user:999")
        assert_fails(zip, seq, "altered")
        line["header"] = original


def test_edited_header_with_the_chain_rebuilt(zip):
    edit_header(zip.entries[2], actor="user:999")
    for before, line in pairwise(zip.entries):
        edit_header(line, prev=leaf_hash(before["header"].encode()).hex())
    assert_fails(zip, len(zip.entries) - 1, "do not add up")


def test_edited_payload(zip):
    line, seq = zip.find("request.decided")
    line["payload"] = line["payload"].replace("Fine", "Bad")
    assert_fails(zip, seq, "payload was altered")


def test_payload_moved_into_its_salt(zip):
    line, seq = zip.find("request.decided")
    line["salt"], line["payload"] = line["salt"] + line["payload"][:5].encode().hex(), line["payload"][5:]
    assert_fails(zip, seq, "payload was altered")


def test_removed_entry(zip):
    for seq in range(len(zip.entries)):
        line = zip.entries.pop(seq)
        assert_fails(zip, seq, "missing")
        zip.entries.insert(seq, line)


def test_swapped_entries(zip):
    zip.entries[3:5] = zip.entries[4], zip.entries[3]
    assert_fails(zip, 3, "out of order")


def test_inserted_entry(zip):
    line, seq = zip.find("request.decided")
    edit_header(forged := dict(line), actor="user:999")
    zip.entries.insert(seq, forged)
    assert_fails(zip, seq, "second time")


def test_entry_added_at_the_end(zip):
    last = dict(zip.entries[-1])
    edit_header(last, seq=len(zip.entries), prev=leaf_hash(last["header"].encode()).hex())
    zip.entries.append(last)
    assert_fails(zip, len(zip.entries) - 1, "beyond the end")


@pytest.mark.parametrize("terms", [{}, {"agent": "deploy-bot"}])
def test_payload_withheld_from_an_entry_that_matches(ran, export, terms):
    zip = export(**terms)
    line, seq = zip.find("request.decided")
    line.update(salt=None, payload=None)
    assert_fails(zip, seq, "no entry says that it was erased")


@pytest.mark.parametrize("change", [{"filter": {"agent": "nobody"}}, {"content": False}], ids=str)
def test_scope_narrowed_afterwards(zip, change):
    zip.manifest |= change
    assert_fails(zip, len(zip.entries) - 1, "manifest's filter")


def test_entries_cut_off_either_end_of_a_period(ran, export, clock):
    append(2)
    clock(seconds=10)
    zip = export(since=ran, until=timezone.now().isoformat())
    sound = dict(zip.manifest)
    zip.manifest = sound | {"end": sound["end"] - 1}
    assert_fails(zip, sound["end"] - 1, "left out")
    start = sound["start"] + 1
    zip.manifest = sound | {"start": start, "frontier": sound["frontier"][:1] * start.bit_count()}
    assert_fails(zip, sound["start"], "left out")


def test_edited_related_entry(ran, export):
    zip = export(since=ran)
    edit_header(zip.related[-2], actor="user:999")
    assert_fails(zip, header(zip.related[-2])["seq"], "related.jsonl was altered")


def test_related_entry_that_differs_from_its_twin(ran, export):
    zip = export(agent="deploy-bot")
    edit_header(zip.related[0], actor="user:999")
    assert_fails(zip, header(zip.related[0])["seq"], "differs")


def test_altered_table(zip):
    _, seq = zip.find("request.submitted")
    heading, row = zip.files["requests.csv"].splitlines(keepends=True)
    for table, message in [
        (heading + row.replace(b'"reviewer"', b'"supervisor"'), f"Entry {seq}: line 2 of requests.csv"),
        (heading, f"Entry {seq}: requests.csv leaves it out"),
        (heading + row + row, "requests.csv was altered.*line 3"),
        (heading + row + b"x", "requests.csv was altered.*line 3"),
        (heading + row.replace(b'"\r\n', b'0"\r\n'), "line 2 of requests.csv ends on it"),
        (heading.replace(b"Agent", b"Bot") + row, "heading is wrong"),
    ]:
        zip.files["requests.csv"] = table
        with pytest.raises(LogError, match=message):
            zip.verify()


def test_row_cut_short_where_the_filter_matches_only_its_beginning(ran, export):
    zip = export(person="reviewer")
    zip.files["requests.csv"] = export(person="reviewer", until=ran).files["requests.csv"]
    assert_fails(zip, zip.find("request.redeemed")[1], "leaves it out")


def test_wrong_key(zip):
    with pytest.raises(LogError, match="not signed with this key"):
        zip.verify(replace(verifier_key(), public=bytes(range(32))))
    with pytest.raises(LogError, match="but the key is for other"):
        zip.verify(replace(verifier_key(), origin="other"))


@pytest.mark.parametrize("period", [{}, {"since": "2999"}, {"until": "2000"}], ids=str)
@pytest.mark.parametrize(("regrown", "message"), [(0, "is missing"), (9, "rewritten")])
def test_log_shortened_or_rewritten_by_the_keys_holder(export, settings, period, regrown, message):
    with undone():
        append(5)
        held = sign_checkpoint()
    settings.CHECKPOINT_PATH.unlink()
    append(regrown)
    zip = export(**period)
    assert any("give an earlier --checkpoint" in doubt for doubt in zip.verify().unchecked)
    with pytest.raises(LogError, match=message):
        zip.verify(earlier=held)


@pytest.mark.parametrize("period", [{}, {"since": "2999"}, {"until": "2000"}], ids=str)
def test_honest_export_extends_every_checkpoint_that_was_handed_out(export, period):
    held = [(append(count), sign_checkpoint())[1] for count in (0, 1, 2, 1, 3)]
    zip = export(**period)
    for note in [*held, zip.files["checkpoint"].decode()]:
        assert "Extends" in zip.verify(earlier=note).facts


def test_checkpoint_that_an_export_has_no_proof_for_is_not_taken_on_trust(export):
    append(3)
    copied = keep_checkpoint()
    with pytest.raises(LogError, match=r"no proof.*--checkpoint"):
        export(since="2999").verify(earlier=copied)
    assert "Extends" in export(since="2999", earlier=copied).verify(earlier=copied).facts
