import random
from itertools import permutations

import pytest

from accounts.actions.teams import remove_team
from accounts.models import Team
from approvals.matching import count_matched
from core.errors import Refusal
from policy import PolicyError, load_policy
from tests.approvals.deciding import BOTH_STEPS, assert_verifies, is_asked, open_seats, refused, sees
from tests.support.cast import HIGH, Person, ok

ONE_OF_EACH = "approvers: [{team: finance}, {team: support}]"


@pytest.fixture
def finance(db):
    return Person("fin", "reviewer", teams=["finance"])


@pytest.fixture
def support(db):
    return Person("sup", "reviewer", teams=["support"])


@pytest.fixture
def both(db):
    return Person("both", "reviewer", teams=["finance", "support"])


def shortfalls(request):
    return [each["message"] for each in request["findings"] if "Too few" in each["message"]]


def test_each_seat_takes_its_own_people(agent, finance, support, reviewer, use_rule, tmp_path):
    use_rule("approvers: [{team: finance}, {team: support, count: 2, role: supervisor}]")
    leads = [Person(f"lead{n}", "supervisor", teams=["support"]) for n in range(3)]
    request = agent.ask()
    assert (request["approvals"], shortfalls(request)) == ({"have": 0, "need": 3}, [])
    assert request["requirements"]["seats"] == [
        {"role": "reviewer", "teams": ["finance"], "count": 1, "open": 1},
        {"role": "supervisor", "teams": ["support"], "count": 2, "open": 2},
    ]
    assert (sees(support, request), is_asked(support, request), sees(reviewer, request)) == (
        True,
        False,
        False,
    )
    assert "1 reviewer in finance and 2 supervisors in support" in refused(support.approve(request))
    assert [open_seats(ok(lead.approve(request))) for lead in leads[:2]] == [[1, 1], [1, 0]]
    assert "add nothing: your seat is filled. It still needs 1 reviewer in finance" in refused(
        leads[2].approve(request)
    )
    assert (is_asked(leads[2], request), is_asked(finance, request)) == (False, True)
    ok(agent.redeem(ok(finance.approve(request))))
    assert_verifies(tmp_path, request)


def test_somebody_in_both_teams_fills_whichever_is_left(agent, finance, support, both, use_rule, tmp_path):
    use_rule(ONE_OF_EACH)
    for pair in ((both, finance), (both, support), (finance, both), (support, both)):
        request = agent.ask()
        assert [ok(each.approve(request))["status"] for each in pair] == ["pending", "approved"]
    half = ok(both.approve(agent.ask()))
    assert (half["approvals"], open_seats(half)) == ({"have": 1, "need": 2}, [1, 1])
    refused(both.approve(half), 409)
    assert_verifies(tmp_path)


def test_an_edit_empties_the_seats(agent, finance, support, use_rule, tmp_path):
    use_rule(ONE_OF_EACH)
    edited = ok(support.edit(ok(finance.approve(agent.ask())), {"command": "rm other.txt"}))
    assert (edited["status"], open_seats(edited)) == ("pending", [1, 0])
    refused(finance.approve(edited, standing={"max_uses": 2}), 400)
    assert ok(finance.approve(edited))["status"] == "approved"
    assert_verifies(tmp_path)


def test_seats_that_cannot_be_filled_are_reported_at_once(agent, both, use_rule):
    use_rule("approvers: [{team: finance}, {team: legal}]")
    [message] = shortfalls(agent.ask())
    assert "1 reviewer in legal, and there is none" in message
    use_rule(ONE_OF_EACH)
    [message] = shortfalls(agent.ask())
    assert "each a different person, and 1 of the 2 would be missing" in message


def test_each_rule_of_a_call_gets_its_own_seats(agent, finance, support, supervisor, use_policy, tmp_path):
    use_policy(f"tiers: {{medium: {{{ONE_OF_EACH}}}, high: {{confirm: false}}}}")
    request = agent.ask(BOTH_STEPS)
    statuses = [ok(each.approve(request))["status"] for each in (finance, support, supervisor)]
    assert statuses == ["pending", "pending", "approved"]
    request, lead = agent.ask(BOTH_STEPS), Person("lead", "supervisor", teams=["ops", "finance"])
    assert [ok(each.approve(request))["status"] for each in (lead, support)] == ["pending", "approved"]
    assert_verifies(tmp_path)


def test_a_rule_adds_to_its_tiers_seats_unless_it_lists_its_own(agent, use_policy):
    def teams(rule):
        use_policy(f"tiers: {{high: {{{ONE_OF_EACH}}}}}\nrules: [{{match: {{}}, {rule}}}]")
        return [seat["teams"] for seat in agent.ask(HIGH)["requirements"]["seats"]]

    assert teams("team: legal") == [["legal"], ["finance"], ["support"]]
    assert teams("approvers: [{team: legal}]") == [["legal"]]


def test_escalating_adds_a_supervisor_to_the_seats(agent, finance, support, supervisor, use_rule, tmp_path):
    use_rule(ONE_OF_EACH)
    request = ok(finance.act(agent.ask(), "escalate"))
    statuses = [ok(each.approve(request))["status"] for each in (finance, support, supervisor)]
    assert statuses == ["pending", "pending", "approved"]
    assert_verifies(tmp_path)


def test_a_team_with_a_seat_cannot_be_removed(use_rule):
    Person("founder", "reviewer", teams=["finance"]).model.teams.clear()
    use_rule(ONE_OF_EACH)
    with pytest.raises(Refusal, match="the-rule"):
        remove_team(Team.objects.get(name="finance"), actor=None)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ("approvers: []", "from 1 to 10 seats"),
        ("approvers: [finance]", "must be keys with values"),
        ("approvers: [{teams: finance}]", "unknown key 'teams'"),
        ("approvers: [{team: a, count: 0}]", "from 1 to 99"),
        ("approvers: [{count: 60}, {count: 60}]", "needs 120 people"),
        ("approvers: [{role: owner, count: 2}]", "only one"),
        ("approvers: [{team: a}], approvals: 2", "Write `count` in each seat"),
        ("approvers: [{team: a}], handling: allow", "asks nobody"),
    ],
)
def test_seats_that_make_no_sense_are_refused(settings, problem):
    with pytest.raises(PolicyError, match=problem):
        load_policy(f"rules: [{{match: {{tool: refund}}, {settings}}}]")


def test_the_matching_is_as_large_as_any_order_of_people_gives():
    draw = random.Random(1)
    for _ in range(300):
        places = [draw.randint(1, 2) for _ in range(draw.randint(1, 3))]
        people = [
            {seat for seat in range(len(places)) if draw.random() < 0.5} for _ in range(draw.randint(0, 5))
        ]
        chairs = [seat for seat, count in enumerate(places) for _ in range(count)]
        padded = people + [set()] * (len(chairs) - len(people))
        best = max(sum(map(set.__contains__, order, chairs)) for order in permutations(padded, len(chairs)))
        assert count_matched(places, people) == best
