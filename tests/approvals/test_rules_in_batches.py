"""The rarer paths of a call, whose queries are shared too."""

from functools import partial

import pytest

from compliance.verification.live import verify_live
from tests.approvals.batching import together
from tests.approvals.checks import row
from tests.approvals.deciding import OWNERS_POLICY
from tests.approvals.purchasing import POLICY
from tests.support.cast import Bot, Person, ok
from tests.support.database import history


@pytest.fixture
def bots(db):
    yield [Bot(f"deploy-{number}", team="ops") for number in range(3)]
    assert verify_live().problem == ""


def each(call, *lists):
    return together(*(partial(call, *arguments) for arguments in zip(*lists, strict=True)))


def all_ok(call, *lists):
    return [ok(answer) for answer in each(call, *lists)]


def test_a_standing_approval_is_not_used_beyond_its_limit(bots, reviewer):
    asked = all_ok(lambda bot: bot.submit({"command": "npm install a"}), bots)
    all_ok(partial(reviewer.approve, standing={"max_uses": 2}), asked)
    later = all_ok(lambda bot: bot.submit({"command": "npm install b"}, attempt="an attempt"), bots * 3)
    assert [request["proceed"] for request in later] == [True] * 6 + [False] * 3


def test_a_budget_counts_the_purchases_before_it_in_the_batch(bots, reviewer, supervisor, use_policy):
    def buy(bot, scene):
        return bot.submit({"scene": str(scene), "seconds": 20}, tool="render_clip", attempt="an attempt")

    use_policy(POLICY % "day")
    bought = all_ok(buy, bots * 3, range(9))
    assert [request["proceed"] for request in bought] == [True] * 6 + [False] * 3
    assert [answer.status_code for answer in each(reviewer.approve, bought[6:])] == [403] * 3
    assert [request["status"] for request in all_ok(supervisor.approve, bought[6:])] == ["approved"] * 3


def test_each_reply_follows_its_own_question_and_each_repeat_its_own_rejection(bots, reviewer):
    for request in (asked := all_ok(Bot.submit, bots)):
        ok(reviewer.act(request, "ask", text="Why?", revision=1))
    replies = all_ok(Bot.submit, bots)
    assert [row(request).follows for request in replies] == list(map(row, asked))
    all_ok(reviewer.reject, replies)
    assert [request["repeat_of"] for request in all_ok(Bot.submit, bots)] == [each["id"] for each in replies]


def test_nobody_approves_twice_and_nothing_is_redeemed_twice(bots, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    asked = all_ok(Bot.submit, bots)
    all_ok(reviewer.approve, asked)
    assert [answer.status_code for answer in each(reviewer.approve, asked)] == [409] * 3
    all_ok(colleague.approve, asked)
    assert [answer.status_code for answer in each(Bot.redeem, bots * 2, asked * 2)] == [200] * 3 + [409] * 3


def test_owners_decide_their_own_agents_calls(use_policy):
    use_policy(OWNERS_POLICY)
    owners = [Person(f"owner-{number}") for number in range(3)]
    bots = [Bot(f"laptop-{each.model.pk}", owner=each, team="ops", personal=True) for each in owners]
    asked = all_ok(Bot.submit, bots)
    assert [answer.status_code for answer in each(Person.approve, owners[1:], asked[:2])] == [404] * 2
    all_ok(Person.approve, owners, asked)
    assert [request["proceed"] for request in all_ok(Bot.redeem, bots, asked)] == [True] * 3


def test_a_read_records_an_expiry_once(bots, clock):
    asked = all_ok(Bot.submit, bots)
    clock(days=9)
    all_ok(lambda bot, request: bot.get(f"/requests/{request['id']}"), bots * 2, asked * 2)
    assert list(map(history, asked)) == [["submitted", "expired"]] * 3
