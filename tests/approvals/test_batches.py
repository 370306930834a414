"""Calls that are served in lockstep are committed together."""

import time
from functools import partial

import pytest
from django.db import DatabaseError, OperationalError, connection, connections
from django.utils import timezone

from accounts.models import Key
from approvals.actions import batches, redeem
from approvals.models import ApprovalRequest, SearchText
from audit import log
from compliance.verification.live import verify_live
from core.db.lockstep import Left
from tests.approvals.batching import run, together
from tests.approvals.checks import LOW, OTHER, row
from tests.support.cast import Bot, ok, refusal
from tests.support.database import history, logged


@pytest.fixture(autouse=True)
def sound_record(db):
    yield
    assert verify_live().problem == ""


@pytest.fixture
def other(db):
    return Bot("other")


def count_commits(since):
    """The entries of one commit have one time."""
    return len({entry.time for entry in logged()[since:]})


def test_submits_decisions_redemptions_and_outcomes_share_a_commit(agent, other, reviewer):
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


def test_a_write_sees_those_before_it_and_a_logged_refusal_keeps_the_batch(agent, reviewer):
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


def test_a_refusal_after_a_partial_write_leaves_nothing_and_touches_no_other(agent, other):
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


def test_a_failed_query_touches_no_other(agent, other):
    def fail():
        connections["default"].cursor().execute("SELECT * FROM no_such_table")

    def write():
        with pytest.raises(DatabaseError, match="no_such_table"):
            batches.write(fail, agent_id=agent.model.pk)

    sound, _ = together(other.submit, write)
    assert history(ok(sound)) == ["submitted"]


def test_nobody_proceeds_and_nothing_is_run_again_if_the_commit_fails(agent, other, monkeypatch):
    appends = []

    def fail(drafts, **options):
        appends.append(len(drafts))
        raise OperationalError("The disk is full.")

    monkeypatch.setattr(log, "_append", fail)
    answers = together(*(partial(each.submit, LOW, attempt="an attempt") for each in (agent, other)))
    assert [refusal(each) for each in answers] == [(503, "unavailable")] * 2
    assert (appends, ApprovalRequest.objects.count()) == ([6], 0)


def test_an_allowed_call_does_not_keep_a_held_one_from_waking_reviewers(agent, other, monkeypatch):
    wakeups = []
    monkeypatch.setattr("audit.wakeup.publish", lambda: wakeups.append("wakeup"))
    together(agent.submit, partial(other.submit, LOW, attempt="an attempt"))
    assert wakeups == ["wakeup"]


@pytest.mark.postgresql_only
def test_a_locked_agent_holds_up_only_its_own_calls(agent, other):
    with connection.copy().cursor() as holder:
        holder.execute(
            "BEGIN; SELECT 1 FROM accounts_agent WHERE id = %s FOR NO KEY UPDATE", [agent.model.pk]
        )
        held_up, free = run(agent.submit, other.submit)
        holder.db.close()
    assert isinstance(held_up.error, Left)
    assert list(ApprovalRequest.objects.all()) == [row(ok(free.result()))]
    assert [row(each).status for each in (ok(free.result()), agent.ask())] == ["pending"] * 2


def test_a_refusal_leaves_the_others_in_one_commit(agent, other):
    third, before = Bot("third"), len(logged())
    first, refused, last = run(other.submit, partial(agent.submit, unless_held=True), third.submit)
    assert isinstance(refused.error, Left)
    assert [history(ok(each.result())) for each in (first, last)] == [["submitted"]] * 2
    assert count_commits(before) == 1


def test_an_edit_leaves_before_it_changes_anything(agent, other, reviewer):
    request = agent.ask()
    edit, _ = run(partial(reviewer.edit, request, OTHER), other.submit)
    assert (type(edit.error), history(request)) == (Left, ["submitted"])


def test_each_call_meets_its_own_stop_cooldown_key_and_instructions(reviewer, supervisor):
    stopped, cooling, repeating, steered, plain = bots = [Bot(f"bot-{n}", team="ops") for n in range(5)]
    ok(supervisor.post("/agents/bot-0/stop"))
    ok(reviewer.reject(cooling.ask()))
    earlier = repeating.ask(key="k", run="r")
    for text in ("First.", "Second."):
        ok(supervisor.post("/agents/bot-3/runs/r/steer", {"text": text}))
    answers = together(*(partial(each.submit, key="k", run="r") for each in bots))
    stopped, cooling, repeating, steered, plain = map(ok, answers)
    assert (stopped["cause"], cooling["cause"], repeating["id"]) == ("stopped", "repeat", earlier["id"])
    assert [each["text"] for each in steered["instructions"]] == ["First.", "Second."]
    assert (plain["agent"], plain["status"], plain["instructions"]) == ("bot-4", "pending", [])


def test_more_calls_take_no_more_queries_and_keep_their_entries_in_a_row(reviewer):
    def count_queries(bots):
        queries = []
        with connection.execute_wrapper(lambda run, sql, *rest: queries.append(sql) or run(sql, *rest)):
            asked = [ok(each) for each in together(*(each.submit for each in bots))]
            together(*(partial(reviewer.approve, each) for each in asked))
            together(*(partial(bot.redeem, each) for bot, each in zip(bots, asked, strict=True)))
            ran = together(*(partial(each.submit, LOW, attempt="an attempt") for each in bots))
        assert [row(each).status for each in [*asked, *map(ok, ran)]] == ["redeemed"] * 2 * len(bots)
        last = logged()[-3 * len(bots) :]
        assert [each.request for each in last] == [ok(each)["id"] for each in ran for _ in range(3)]
        return sum(connection.vendor != "sqlite" or not sql.startswith("UPDATE") for sql in queries)

    bots = [Bot(f"bot-{n}", team="ops") for n in range(9)]
    Key.objects.update(last_used_at=timezone.now())
    assert 20 < count_queries(bots[:2]) == count_queries(bots[2:])


def test_a_changes_time_is_its_callers(agent, other):
    def spend():
        until = time.thread_time() + 0.02
        while time.thread_time() < until:
            pass

    costly, _ = run(partial(batches.write, spend, agent_id=agent.model.pk), other.submit)
    assert costly.cpu_seconds >= 0.02


def test_an_agents_many_refusals_cost_the_others_one_more_try(agent, other):
    tries = []
    change = partial(batches.write, partial(tries.append, "try"), agent_id=other.model.pk)
    *refused, _ = together(*[partial(agent.submit, unless_held=True)] * 5, change)
    assert ({refusal(each) for each in refused}, tries) == ({(409, "would_be_held")}, ["try"] * 2)


def test_a_replay_with_other_facts_is_rated_before_the_lock(agent, reviewer, monkeypatch):
    request = ok(reviewer.approve(agent.ask()))
    ok(agent.redeem(request, attempt="an attempt"))
    in_transaction, judge = [], redeem.judge
    monkeypatch.setattr(
        redeem, "judge", lambda *a: in_transaction.append(connection.in_atomic_block) or judge(*a)
    )
    again = agent.redeem(request, attempt="an attempt", facts={"rows": 1})
    assert (refusal(again), in_transaction) == ((409, "already_redeemed"), [False])
