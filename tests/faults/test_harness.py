from collections import Counter
from dataclasses import replace

import pytest

from tests.faults.checks import find_faults
from tests.faults.cluster import Stored
from tests.faults.harness import run_faults
from tests.faults.load import KINDS, Story

CALL, OTHER = {"command": "rm a.txt"}, {"command": "rm b.txt"}
STORY = Story("call", "approve", "id", CALL, [(CALL, CALL)], "approved", reported=True)
STORED = Stored(
    "id", "call", "redeemed", CALL, True, ["submitted", "decided", "approved", "redeemed", "outcome"]
)


@pytest.mark.postgresql_only
def test_no_guarantee_breaks_when_each_part_fails_in_turn(tmp_path):
    report = run_faults(tmp_path, seed=1, rounds=1, agents=4)
    assert not report.faults, "\n".join(report.faults)
    assert Counter(name.split()[0] for name in report.outages) == {
        "kill": 5,
        "freeze": 1,
        "pause": 1,
        "fail": 1,
    }
    assert set(report.calls) == set(KINDS)
    assert report.retries > 0


@pytest.mark.parametrize(
    ("story", "stored", "fault"),
    [
        (replace(STORY, ran=[(CALL, CALL)] * 2), [STORED], "proceeded 2 times"),
        (replace(STORY, ran=[(CALL, None)]), [STORED], "proceeded unapproved"),
        (replace(STORY, ran=[(CALL, OTHER)]), [STORED], "proceeded unapproved"),
        (replace(STORY, answer=""), [STORED], "told nothing"),
        (STORY, [], "stored 0 times"),
        (STORY, [STORED, replace(STORED, id="other")], "stored 2 times"),
        (STORY, [replace(STORED, status="approved")], "stored as approved"),
        (STORY, [replace(STORED, history=STORED.history[:-1])], "is logged as"),
        (STORY, [replace(STORED, has_outcome=False)], "lost its outcome"),
    ],
)
def test_the_checks_notice_each_broken_guarantee(story, stored, fault):
    assert find_faults([STORY], [STORED]) == []
    (found,) = find_faults([story], stored)
    assert fault in found
