import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from audit import log
from audit.checkpoints import keep_checkpoint
from audit.models import Entry
from compliance.actions.restore import accept_restore
from tests.support.cast import ok, refusal
from tests.support.database import logged, without_triggers
from tests.support.entries import alter, append, undone
from tests.support.processes import PATIENCE_SECONDS, eventually


def read(auditor, query):
    return auditor.get(f"/audit/entries?{query}")


def read_on(auditor, page):
    return read(auditor, page["next"].partition("?")[2])


def seqs(page):
    return [entry["seq"] for entry in page["results"]]


def test_following_next_gives_every_entry_once_and_then_the_new_ones(auditor):
    append(7)
    newest_first, found = ok(read(auditor, "")), []
    page = ok(read(auditor, "after=-1&limit=4"))
    while page["results"]:
        found += page["results"]
        page = ok(read_on(auditor, page))
    assert found == newest_first["results"][::-1]
    assert set(newest_first) == {"results", "next"}
    append()
    assert seqs(ok(read_on(auditor, page))) == [len(found)]


def test_page_cut_short_by_its_size_goes_on_where_it_was_cut(auditor):
    last = len(logged()) - 1
    append(3, payload={"text": "x" * 1_500_000})
    page = ok(read(auditor, f"after={last}"))
    assert (seqs(page), seqs(ok(read_on(auditor, page)))) == ([last + 1, last + 2], [last + 3])


def test_feed_needs_an_auditor_with_the_scope_and_takes_no_filter(auditor, admin):
    assert refusal(read(admin, "after=-1")) == (403, "permission_denied")
    assert refusal(read(auditor.token("decide"), "after=-1")) == (403, "insufficient_scope")
    for query in (
        "after=0&type=x",
        "after=0&cursor=1",
        "wait=1",
        "format=ocsf",
        "after=-2",
        "after=0&format=x",
    ):
        assert refusal(read(auditor, query)) == (400, "invalid"), query


@pytest.mark.parametrize("damage", ["deleted", "garbled"])
def test_feed_stops_at_a_gap_and_says_so(auditor, damage):
    append(2)
    alter(Entry, 1, header="{}")
    if damage == "deleted":
        with without_triggers():
            Entry.objects.filter(seq=1).delete()
    page = ok(read(auditor, "after=-1"))
    assert seqs(page) == [0]
    assert refusal(read_on(auditor, page)) == (409, "entry_missing")


def test_reader_ahead_of_a_restore_goes_back_to_it_and_one_behind_goes_on(auditor):
    behind = ok(read(auditor, "after=-1"))
    with undone():
        append(2)
        ahead = ok(read_on(auditor, behind))
        keep_checkpoint()
    accept_restore()
    append(3)
    from_ahead, from_behind = ok(read_on(auditor, ahead)), ok(read_on(auditor, behind))
    assert (from_ahead["restored"], from_behind["restored"]) == (True, False)
    assert from_ahead["results"] == from_behind["results"]
    assert from_ahead["results"][0]["type"] == "log.restored"


def test_log_that_went_back_unannounced_is_refused_even_once_it_has_grown_again(auditor):
    with undone():
        append(2)
        page = ok(read(auditor, "after=-1"))
    for _ in range(2):
        assert refusal(read_on(auditor, page)) == (409, "log_replaced")
        append(3)


@pytest.fixture
def follow(server, auditor, tmp_path):
    """Starts `sayso-client audit follow`, which appends to `lines` and `errors`."""
    env, started = os.environ | {"SAYSO_URL": server.url, "SAYSO_API_KEY": auditor.secret}, []

    def start(*options):
        with (tmp_path / "lines").open("a") as lines, (tmp_path / "errors").open("a") as errors:
            command = [sys.executable, "-m", "sayso_client", "audit", "follow", *options]
            started.append(subprocess.Popen(command, env=env, cwd=tmp_path, stdout=lines, stderr=errors))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_more_waiting_readers_than_threads_are_all_woken_by_an_entry(server, auditor, agent):
    last = len(logged()) - 1
    assert seqs(ok(read(auditor, f"after={last}&wait=0.1"))) == []
    with ThreadPoolExecutor(15) as pool:
        waiting = [pool.submit(read, auditor, f"after={last}&wait=50") for _ in range(15)]
        assert seqs(ok(read(auditor, f"after={last}&wait=0.5"))) == []
        assert not any(each.done() for each in waiting)
        agent.ask()
        assert [seqs(ok(each.result(20))) for each in waiting] == [[last + 1]] * 15


def test_reader_killed_under_load_misses_nothing_and_outlives_the_server(server, follow, tmp_path):
    lines, errors, enough = tmp_path / "lines", tmp_path / "errors", threading.Event()

    def write():
        for _ in range(400):
            append(3)
            if enough.wait(0.02):
                break
        connection.close()

    def written():
        whole = (line for line in lines.read_text().splitlines() if line.endswith('"}'))
        return {(entry := json.loads(line))["seq"]: entry["header"] for line in whole}

    lines.touch()
    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write) for _ in range(2)]
        for _ in range(3):
            append()
            size, reader = lines.stat().st_size, follow()
            eventually(lambda size=size: lines.stat().st_size > size)
            reader.kill()
            reader.wait()
        enough.set()
    assert [each.result() for each in writers] == [None, None]

    # As if it had been killed halfway through a line.
    place = tmp_path / "sayso-audit.place"
    place.write_text(json.dumps(json.loads(place.read_text()) | {"writing": True}))
    lines.write_text(lines.read_text() + '{"seq": 1')
    append()
    server.kill()
    reader = follow()
    eventually(lambda: "Trying again" in errors.read_text())
    server.start()
    eventually(lambda: len(written()) == log.check_head().size)
    assert list(written().items()) == list(Entry.objects.order_by("seq").values_list("seq", "header"))

    reader.kill()
    reader.wait()
    place.write_text(json.dumps(json.loads(place.read_text()) | {"hash": "of another log"}))
    assert follow("--once").wait(PATIENCE_SECONDS) == 1
    assert "This is not the log that was read" in errors.read_text()
