import contextlib
import json
import random
import zipfile

import pytest

from audit.checkpoints import verifier_key
from audit.exports.archive import MAX_LINE_BYTES
from compliance.verification.offline import verify_export
from core.errors import LogError

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def zip(agent, export):
    agent.ask()
    return export()


def assert_refused(path, message):
    with pytest.raises(LogError, match=message):
        verify_export(path, verifier_key())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("related.jsonl", None, "related.jsonl is missing"),
        ("../notes.txt", "", "extra file"),
        ("checkpoint", b"\xff", "not a checkpoint"),
        ("checkpoint", "x" * 70_000, "over the limit"),
        ("manifest.json", "[" * 100_000, "manifest.json is malformed"),
        ("manifest.json", '{"version": 3}', "Upgrade Sayso"),
        ("entries.jsonl", "{}\n", "line 1 of entries.jsonl is malformed"),
        ("entries.jsonl", '{"header": "", "header": "", "salt": null, "payload": null}', "malformed"),
        ("entries.jsonl", '{"header": "", "salt": "00", "payload": "\\ud800"}', "malformed"),
        ("entries.jsonl", "[" + "[]," * 400_000 + "[]]", "malformed"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_bad_file_is_named(zip, name, content, message):
    assert_refused(zip.save(**{name: content}), message)


def test_endless_line_is_not_read_into_memory(zip):
    assert_refused(zip.save(**{"entries.jsonl": bytes(MAX_LINE_BYTES + 1)}), "over the limit of 32 MiB")


def test_huge_list_of_files_is_not_read_into_memory(zip):
    assert_refused(zip.save(**{f"{n}{'x' * 60_000}": "" for n in range(20)}), "list of files")


def test_compression_without_a_bound_is_refused(zip):
    assert_refused(zip.save(zipfile.ZIP_BZIP2), "other than deflate")


def test_second_file_of_the_same_name_is_refused(zip):
    with zipfile.ZipFile(zip.save(), "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("requests.csv", "")
    assert_refused(zip.path, "extra file, 'requests.csv'")


@pytest.mark.parametrize("length", [0, 10, 1000, -10])
def test_download_that_was_cut_short_is_named(zip, length):
    zip.path.write_bytes(zip.save().read_bytes()[:length])
    assert_refused(zip.path, "cut short")


@pytest.mark.exhaustive
def test_no_damaged_byte_causes_a_traceback(zip):
    sound, key, chance, refused = zip.save().read_bytes(), verifier_key(), random.Random(1), 0
    for position in [*chance.sample(range(len(sound)), 200), *range(-400, 60)]:
        damaged = bytearray(sound)
        damaged[position] ^= chance.randrange(1, 256)
        zip.path.write_bytes(damaged)
        try:
            verify_export(zip.path, key)
        except LogError:
            refused += 1
    assert refused > 200


def test_no_wrong_value_in_the_manifest_causes_a_traceback(zip):
    sound, accepted = dict(zip.manifest), set()
    for name in sound:
        for value in (None, -1, 10**30, 1.5, "x", [None], {"1": 1}, {"since": 1}):
            zip.manifest = sound | {name: value}
            with contextlib.suppress(LogError):
                zip.verify()
                accepted.add((name, json.dumps(value)))
    assert accepted == {("before", "null"), ("after", "null"), ("search", "null")}
