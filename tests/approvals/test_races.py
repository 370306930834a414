"""Each job has its own thread and database connection."""

from collections import Counter
from functools import partial

import pytest

from approvals.models import ApprovalRequest
from approvals.tasks import sweep_deadlines
from audit.verification import verify_log
from tests.approvals.checks import LOW, OTHER, entry, row
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import Person, ok, refusal
from tests.support.database import history, logged
from tests.support.processes import at_once

ROUNDS = 5


@pytest.fixture(autouse=True)
def sound_log(db):
    yield
    verify_log()


def statuses(responses):
    return Counter(response.status_code for response in responses)


def test_a_resumed_workflow_runs_the_tool_once(agent, reviewer):
    submits = at_once(*[partial(agent.submit, key="k")] * 3)
    assert (statuses(submits), ApprovalRequest.objects.count()) == ({201: 1, 200: 2}, 1)
    request = ok(reviewer.approve(ok(submits[0])))
    redeems = at_once(*[partial(agent.redeem, request)] * 20)
    assert statuses(redeems) == {200: 1, 409: 19}
    assert {refusal(each)[1] for each in redeems if each.status_code == 409} == {"already_redeemed"}
    assert history(request)[3:] == ["redeemed", *["redeem_refused"] * 19]


def test_parallel_submits_under_one_key_give_one_proceed(agent):
    answers = at_once(*(partial(agent.ask, LOW, key="k", attempt=f"attempt-{n}") for n in range(8)))
    assert sum(answer["proceed"] for answer in answers) == 1


def test_an_approval_racing_a_rejection_gives_one_result(agent, reviewer, colleague):
    for _ in range(ROUNDS):
        request = agent.ask()
        answers = at_once(
            partial(reviewer.approve, request), partial(colleague.reject, request, allow_retry=True)
        )
        assert statuses(answers) == {200: 1, 409: 1}
        result = "approved" if answers[0].status_code == 200 else "rejected"
        assert (row(request).status, history(request)) == (result, ["submitted", "decided", result])


def test_an_approval_racing_the_deadline_gives_one_result(agent, reviewer, clock):
    def pass_the_deadline(request):
        agent.read(request)
        clock(seconds=1)
        return agent.read(request)["status"], sweep_deadlines()

    for _ in range(ROUNDS):
        request = agent.ask(timeout_seconds=1)
        answer, (seen, _) = at_once(partial(reviewer.approve, request), partial(pass_the_deadline, request))
        if answer.status_code == 200:
            assert (seen, history(request)) == ("approved", ["submitted", "decided", "approved"])
            assert entry(request, "approved").decoded.data["checked"] < request["expires_at"]
        else:
            assert (seen, history(request)) == ("expired", ["submitted", "expired"])


def test_everyone_noticing_a_deadline_at_once_records_it_once(agent, reviewer, clock):
    request = agent.ask()
    clock(minutes=15)
    at_once(*[partial(agent.read, request), partial(reviewer.approve, request), sweep_deadlines] * 3)
    assert history(request) == ["submitted", "expired"]


def test_an_approval_racing_an_edit_never_approves_the_unseen_revision(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    for _ in range(ROUNDS):
        request = agent.ask()
        at_once(partial(reviewer.approve, request), partial(colleague.edit, request, OTHER, allow_retry=True))
        assert (row(request).status, row(request).revision, row(request).approvals_given) == ("pending", 2, 1)


def test_a_quorum_takes_exactly_its_number_of_distinct_people(agent, use_rule):
    use_rule("approvals: 2")
    people, request = [Person(name, "reviewer", teams=["ops"]) for name in "abc"], agent.ask()
    assert statuses(at_once(*(partial(person.approve, request) for person in people * 2))) == {200: 2, 409: 4}
    assert len({each.actor for each in logged(request, "request.decided")}) == 2


def test_taking_an_approval_back_races_its_use_to_one_result(agent, reviewer):
    for _ in range(ROUNDS):
        request = agent.ask(LOW)
        answers = at_once(partial(agent.redeem, request), partial(reviewer.act, request, "cancel"))
        assert statuses(answers) == {200: 1, 409: 1}


@pytest.mark.parametrize("scope", ["", "/agents/deploy-bot", "/agents/deploy-bot/runs/r1"])
def test_nothing_is_redeemed_or_left_open_after_a_stop(agent, supervisor, scope):
    approved = [agent.ask(LOW, run="r1") for _ in range(4)]
    jobs = [partial(agent.redeem, request) for request in approved]
    jobs += [partial(agent.submit, LOW, run="r1", attempt="attempt-1"), partial(agent.submit, run="r1")] * 3
    jobs.insert(5, partial(supervisor.post, f"{scope}/stop"))
    answers = at_once(*jobs)
    assert set(statuses(answers)) <= {200, 201, 409}
    [stop], redeemed = logged(type="stop.started"), logged(type="request.redeemed")
    assert all(each.seq < stop.seq for each in redeemed)
    assert sum(ok(each).get("proceed", False) for each in answers if each.status_code != 409) == len(redeemed)
    assert not ApprovalRequest.objects.filter(status__in=["pending", "approved"]).exists()


def test_parallel_purchases_cannot_pass_the_budget(agent, use_policy):
    use_policy(POLICY % "day")
    answers = at_once(*(partial(buy, agent, scene, 15, attempt="attempt-1") for scene in range(10)))
    assert Counter(answer["status"] for answer in answers) == {"redeemed": 3, "pending": 7}


def test_parallel_purchases_cannot_buy_one_item_twice_unasked(agent, use_policy):
    use_policy(POLICY % "day")
    answers = at_once(*[partial(buy, agent, "intro", 1, attempt="attempt-1")] * 10)
    assert Counter(answer["status"] for answer in answers) == {"redeemed": 1, "pending": 9}


def test_parallel_approvals_cannot_pass_the_budget(agent, use_policy):
    use_policy(POLICY % "day")
    buy(agent, "intro", 1)
    people = [Person(name, "reviewer", teams=["ops"]) for name in "abcd"]
    jobs = [partial(person.approve, buy(agent, "intro", 20)) for person in people]
    assert statuses(at_once(*jobs)) == {200: 2, 403: 2}


def test_a_standing_approval_is_used_no_more_than_its_count(agent, reviewer):
    ok(reviewer.approve(agent.ask(), standing={"max_uses": 3}))
    answers = at_once(*[agent.ask] * 8)
    assert Counter(answer["status"] for answer in answers) == {"approved": 3, "pending": 5}
