"""Calls that queue behind a write are committed together."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
from django.db import OperationalError, connections
from django.utils import timezone

from accounts.locks import lock_agent
from accounts.models import Key
from approvals.actions import batches
from approvals.models import ApprovalRequest, SearchText
from audit import log
from compliance.verification.live import verify_live
from tests.approvals.checks import LOW, OTHER, row
from tests.support.cast import Bot, ok, refusal
from tests.support.database import history, logged
from tests.support.processes import PATIENCE_SECONDS, eventually


@pytest.fixture(autouse=True)
def sound_record(db, monkeypatch):
    monkeypatch.setattr(batches, "QUEUE_SECONDS", PATIENCE_SECONDS)
    yield
    assert verify_live().problem == ""


@pytest.fixture
def other(db):
    return Bot("other")


@pytest.fixture
def start():
    def run(job):
        try:
            return job()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(10) as pool:
        yield partial(pool.submit, run)


@pytest.fixture
def while_held(start):
    """Runs `hold` on another connection, and keeps it from returning until the block ends."""

    @contextmanager
    def held(hold):
        began, released = threading.Event(), threading.Event()
        holder = start(partial(hold, lambda: (began.set(), released.wait())))
        try:
            assert began.wait(PATIENCE_SECONDS)
            yield
        finally:
            released.set()
            holder.result()

    return held


@pytest.fixture
def queue_up(start, while_held):
    """Makes the jobs one batch, in their order, and returns their futures."""
    first = Bot("first").model

    def run(*jobs):
        futures = []
        Key.objects.update(
            last_used_at=timezone.now()
        )  # Or each would wait for SQLite to note its first use.
        with while_held(partial(batches.write, agent_id=first.pk)):
            for job in jobs:
                futures.append(start(job))
                eventually(lambda: len(batches._queue) == len(futures))
        return futures

    return run


@pytest.fixture
def together(queue_up):
    return lambda *jobs: [future.result() for future in queue_up(*jobs)]


def count_commits(since):
    """The entries of one commit have one time."""
    return len({entry.time for entry in logged()[since:]})


def test_submits_decisions_redemptions_and_outcomes_share_a_commit(agent, other, reviewer, together):
    waiting, approved = agent.ask(), ok(reviewer.approve(other.ask()))
    ran, before = agent.ask(LOW, attempt="an attempt"), len(logged())
    answers = together(
        partial(other.submit, LOW, attempt="another attempt"),
        partial(reviewer.approve, waiting),
        partial(other.redeem, approved),
        partial(agent.act, ran, "outcome", status="succeeded"),
    )
    assert [(each["status"], each["proceed"]) for each in map(ok, answers)] == [
        ("redeemed", True),
        ("approved", False),
        ("redeemed", True),
        ("redeemed", False),
    ]
    assert count_commits(before) == 1


def test_a_write_sees_those_before_it_and_a_logged_refusal_keeps_the_batch(agent, reviewer, together):
    request = agent.ask()
    before = len(logged())
    *_, won, lost, first, repeat = together(
        partial(reviewer.approve, request),
        *[partial(agent.redeem, request)] * 2,
        *[partial(agent.submit, OTHER, key="k")] * 2,
    )
    assert (ok(won)["proceed"], refusal(lost)) == (True, (409, "already_redeemed"))
    assert (first.status_code, repeat.status_code, ok(repeat)["id"]) == (201, 200, ok(first)["id"])
    assert history(request)[3:] == ["redeemed", "redeem_refused"]
    assert count_commits(before) == 1


def test_a_refusal_after_a_partial_write_leaves_nothing_and_touches_no_other(agent, other, together):
    earlier, refused, later = together(
        partial(other.submit, LOW, attempt="an attempt"),
        partial(agent.submit, unless_held=True),
        partial(other.submit, OTHER),
    )
    assert refusal(refused) == (409, "would_be_held")
    assert (history(ok(earlier)), history(ok(later))) == (
        ["submitted", "approved", "redeemed"],
        ["submitted"],
    )
    assert ok(earlier)["proceed"]
    assert (ApprovalRequest.objects.count(), SearchText.objects.count()) == (2, 2)


def test_a_failed_query_touches_no_other(agent, other, queue_up):
    def fail():
        connections["default"].cursor().execute("SELECT * FROM no_such_table")

    sound, failed = queue_up(other.submit, partial(batches.write, fail, agent_id=agent.model.pk))
    assert history(ok(sound.result())) == ["submitted"]
    assert "no_such_table" in str(failed.exception())


def test_nobody_proceeds_and_nothing_is_run_again_if_the_commit_fails(agent, other, together, monkeypatch):
    appends = []

    def fail(drafts, **options):
        appends.append(len(drafts))
        raise OperationalError("The disk is full.")

    monkeypatch.setattr(log, "_append", fail)
    answers = together(*(partial(each.submit, LOW, attempt="an attempt") for each in (agent, other)))
    assert [refusal(each) for each in answers] == [(503, "unavailable")] * 2
    assert (appends, ApprovalRequest.objects.count()) == ([6], 0)


def test_an_allowed_call_does_not_keep_a_held_one_from_waking_reviewers(agent, other, together, monkeypatch):
    wakeups = []
    monkeypatch.setattr("audit.wakeup.publish", lambda: wakeups.append("wakeup"))
    together(agent.submit, partial(other.submit, LOW, attempt="an attempt"))
    assert wakeups == ["wakeup"]


@pytest.mark.postgresql_only
def test_a_locked_agent_holds_up_only_its_own_calls(agent, other, while_held, queue_up):
    @log.transaction()
    def hold_agent(wait):
        lock_agent(agent.model.pk)
        wait()

    with while_held(hold_agent):
        held_up, free = queue_up(agent.submit, other.submit)
        assert (row(ok(free.result())).status, held_up.done()) == ("pending", False)
    assert row(ok(held_up.result())).status == "pending"


@pytest.mark.postgresql_only
def test_a_write_does_not_wait_long_for_a_stuck_batch(agent, other, while_held, monkeypatch):
    monkeypatch.setattr(batches, "QUEUE_SECONDS", 0.01)
    with while_held(partial(batches.write, agent_id=agent.model.pk)):
        assert row(other.ask()).status == "pending"
