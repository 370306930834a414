from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.actions.people import change_person
from approvals.actions.absences import end_absence, start_absence
from approvals.models import Absence
from core.errors import Refusal
from tests.accounts.support import press, sign_in
from tests.approvals.deciding import (
    BOTH_STEPS,
    OWNERS_POLICY,
    assert_verifies,
    is_asked,
    open_seats,
    refused,
    sees,
)
from tests.support.cast import HIGH, MEDIUM, Bot, Person, ok


@pytest.fixture
def dev(use_policy):
    use_policy(OWNERS_POLICY)
    return Person("dev", "reviewer", teams=["ops"])


@pytest.fixture
def laptop(dev):
    return Bot("laptop", owner=dev, personal=True)


@pytest.fixture
def friend(db):
    return Person("friend")


def go_away(person, stand_in, **duration):
    ends_at = timezone.now() + timedelta(**duration) if duration else None
    start_absence(actor=person.model, stand_in=stand_in.model, ends_at=ends_at)


def test_a_stand_in_decides_as_the_owner_and_gains_nothing_else(dev, laptop, friend, agent, clock, tmp_path):
    settled, waiting = ok(dev.approve(laptop.ask())), laptop.ask({"command": "rm a"})
    clock(seconds=1)
    assert not sees(friend, waiting)
    go_away(dev, friend)
    allowed, high, teams = laptop.ask({"command": "ls"}), laptop.ask(HIGH), agent.ask()
    assert [sees(friend, each) for each in (settled, allowed, high, teams)] == [False] * 4
    assert (sees(friend, waiting), is_asked(friend, waiting)) == (True, True)
    ok(laptop.redeem(ok(friend.approve(waiting))))
    assert "friend approved, standing in" in friend.signed_in().get(f"/requests/{waiting['id']}/").text
    assert_verifies(tmp_path, waiting)


@pytest.mark.parametrize("ending", ["time", "return", "another", "deactivation"])
def test_cover_ends(dev, laptop, friend, auditor, clock, ending, tmp_path):
    go_away(dev, friend, minutes=1)
    ok(friend.approve(laptop.ask(), standing={"max_uses": 5}))
    assert laptop.ask(MEDIUM)["cause"] == "standing_approval"
    if ending == "time":
        clock(minutes=1)
    elif ending == "return":
        end_absence(actor=dev.model)
    elif ending == "another":
        go_away(dev, auditor)
    else:
        for active in (False, True):
            change_person(friend.model, active=active, actor=None)
    request = laptop.ask(MEDIUM)
    assert (request["status"], is_asked(friend, request)) == ("pending", False)
    refused(friend.approve(request), 404)
    assert_verifies(tmp_path)


def test_cover_is_not_passed_on(dev, laptop, friend, outsider):
    go_away(dev, friend)
    go_away(friend, outsider)
    assert not sees(outsider, laptop.ask())


def test_an_absence_that_makes_no_sense_is_refused(dev, friend):
    with pytest.raises(Refusal, match="yourself"):
        go_away(dev, dev)
    with pytest.raises(Refusal, match="already passed"):
        go_away(dev, friend, days=-1)
    change_person(friend.model, active=False, actor=None)
    with pytest.raises(Refusal, match="deactivated"):
        go_away(dev, friend)
    assert not Absence.objects.exists()


def test_nobody_counts_twice_by_standing_in_or_taking_over(dev, laptop, tmp_path):
    lead, second = (Person(name, "supervisor", teams=["security"]) for name in ("lead", "second"))
    taken = ok(lead.act(laptop.ask(BOTH_STEPS), "take-over"))
    assert ok(lead.approve(taken))["approvals"] == {"have": 1, "need": 2}
    assert ok(second.approve(taken))["status"] == "approved"

    begun = ok(lead.approve(laptop.ask(BOTH_STEPS)))
    assert "count twice" in refused(lead.act(begun, "take-over"))

    go_away(dev, lead)
    covered = ok(lead.approve(laptop.ask(BOTH_STEPS)))
    assert (covered["status"], ok(second.approve(covered))["status"]) == ("pending", "approved")
    assert_verifies(tmp_path)


def test_a_supervisor_takes_over_an_owners_request(dev, laptop, agent, supervisor, reviewer, tmp_path):
    request, other = laptop.ask(), Person("other", "supervisor")
    refused(dev.act(request, "take-over"))
    assert "nothing to take over" in refused(supervisor.act(agent.ask(), "take-over"))
    ok(supervisor.act(request, "take-over", reason="Dev is ill"))
    assert [is_asked(each, request) for each in (dev, supervisor, other)] == [False, True, False]
    assert (sees(dev, request), sees(reviewer, request)) == (True, False)
    refused(dev.approve(request))
    change_person(supervisor.model, active=False, actor=None)
    assert ok(other.approve(request))["status"] == "approved"
    assert_verifies(tmp_path, request)


def test_handing_over_keeps_the_count_and_the_approvals_given(
    agent, reviewer, colleague, supervisor, outsider, use_rule, tmp_path
):
    use_rule("approvals: 3")
    request = ok(reviewer.approve(agent.ask()))
    refused(colleague.act(request, "hand-over", team="marketing"))
    assert "no team called" in refused(supervisor.act(request, "hand-over", team="nobody"), 400)
    assert "already waiting" in refused(supervisor.act(request, "hand-over", team="ops"), 409)
    assert "only 1" in refused(supervisor.act(request, "hand-over", team="marketing"), 409)
    assert not sees(outsider, request)

    second = Person("second", "reviewer", teams=["marketing"])
    handed = ok(supervisor.act(request, "hand-over", team="marketing", reason="Theirs"))
    assert (handed["approvals"], open_seats(handed)) == ({"have": 1, "need": 3}, [2, 0])
    assert "add nothing" in refused(colleague.approve(request))
    assert [ok(each.approve(request))["status"] for each in (outsider, second)] == ["pending", "approved"]
    refused(supervisor.act(request, "hand-over", team="ops"), 409)
    assert_verifies(tmp_path, request)


def test_handing_over_keeps_the_role_and_independence(supervisor, outsider, use_rule, tmp_path):
    use_rule("role: supervisor, independent: true")
    owner, lead = (Person(name, "supervisor", teams=["marketing"]) for name in ("owner", "lead"))
    request = Bot(owner=owner, team="ops").ask()
    assert "independent" in refused(owner.act(request, "hand-over", team="marketing"))
    ok(supervisor.act(request, "hand-over", team="marketing"))
    assert "independent" in refused(owner.approve(request))
    assert "supervisor role" in refused(outsider.approve(request))
    assert "marketing" in refused(supervisor.approve(request))
    assert ok(lead.approve(request))["status"] == "approved"
    assert_verifies(tmp_path, request)


def test_one_of_several_seats_is_handed_over_by_its_index(dev, laptop, supervisor, outsider, tmp_path):
    request = laptop.ask(BOTH_STEPS)
    for seat in ({}, {"seat": 7}):
        reason = refused(supervisor.act(request, "hand-over", team="marketing", **seat), 400)
        assert "0 for the agent's owner; 1 for 1 reviewer in security" in reason
    ok(supervisor.act(request, "hand-over", team="marketing", seat=1))
    assert [ok(each.approve(request))["status"] for each in (outsider, dev)] == ["pending", "approved"]
    assert_verifies(tmp_path, request)


def test_a_request_that_was_moved_gives_no_standing_approval(dev, laptop, supervisor):
    marketer = Person("marketer", "reviewer", teams=["marketing"])
    for person, action, body in (
        (supervisor, "take-over", {}),
        (marketer, "hand-over", {"team": "marketing"}),
    ):
        request = ok(supervisor.act(laptop.ask({"command": f"rm {action}"}), action, **body))
        assert person.signed_in().get(f"/requests/{request['id']}/").context["scope"] is None
        assert "usual people" in person.approve(request, standing={}).json()["detail"]
        assert ok(person.approve(request))["status"] == "approved"
    ok(dev.approve(laptop.ask(), standing={}))
    assert len(ok(supervisor.get("/standing-approvals"))["results"]) == 1


def test_going_away_through_the_api(dev, friend):
    for fault in ("2999-01-01T00:00", "2001-01-01T00:00Z", "9999-12-31T23:59-12:00", "soon", 5):
        refused(dev.call("PUT", "/away", {"stand_in": "friend", "ends_at": fault}), 400)
    for name in ("dev", "nobody"):
        refused(dev.call("PUT", "/away", {"stand_in": name}), 400)
    refused(dev.signed_in().put("/api/v1/away", {"stand_in": "friend"}, "application/json"))
    assert not Absence.objects.exists()
    away = ok(dev.call("PUT", "/away", {"stand_in": "Friend", "ends_at": "2999-01-01T09:00:00+09:00"}))
    assert (away["stand_in"], away["ends_at"][:16]) == ("friend", "2999-01-01T00:00")
    assert ok(friend.get("/away")) == {"stand_in": None, "ends_at": None, "stands_in_for": ["dev"]}
    assert [dev.call("DELETE", "/away").status_code for _ in range(2)] == [204, 204]
    assert ok(dev.get("/away"))["stand_in"] is None


def test_the_last_day_ends_in_the_browsers_zone(dev, friend):
    browser = sign_in(dev)
    browser.cookies["sayso_zone"] = "America/Los_Angeles"
    press(browser, "away", stand_in=friend.model.pk, last_day="2999-01-15")
    assert Absence.objects.get().ends_at.isoformat() == "2999-01-16T08:00:00+00:00"


def ask_why(person, request):
    ok(person.act(request, "ask", text="Why?", revision=request["revision"]))


def test_a_hand_over_holds_when_the_same_call_comes_back(
    agent, reviewer, supervisor, outsider, use_rule, tmp_path
):
    use_rule("approvals: 2")
    request = ok(reviewer.approve(agent.ask(run="r")))
    ok(supervisor.act(request, "hand-over", team="marketing"))
    for _ in range(2):
        ask_why(outsider, request)
        request = agent.ask(run="r")
        assert [seat["teams"] for seat in request["requirements"]["seats"]] == [["marketing"], ["ops"]]
        assert (open_seats(request), is_asked(outsider, request)) == ([1, 1], True)
    page = outsider.signed_in().get(f"/requests/{request['id']}/")
    assert "handed it to the marketing team before the question" in page.text
    assert [ok(each.approve(request))["status"] for each in (outsider, reviewer)] == ["pending", "approved"]
    assert_verifies(tmp_path, request)


@pytest.mark.parametrize("steps", [["take-over"], ["take-over", "escalate"], ["escalate", "take-over"]])
def test_a_take_over_holds_when_the_same_call_comes_back(dev, laptop, supervisor, steps, tmp_path):
    request = laptop.ask()
    for step in steps:
        ok(supervisor.act(request, step))
    ask_why(supervisor, request)
    back = laptop.ask()
    refused(dev.approve(back))
    assert ok(supervisor.approve(back))["status"] == "approved"
    assert_verifies(tmp_path, back)


@pytest.mark.parametrize("change", ["call", "supervisor", "team", "policy"])
def test_a_hand_over_does_not_outlast_its_grounds(agent, reviewer, supervisor, outsider, use_rule, change):
    request = ok(supervisor.act(agent.ask(run="r"), "hand-over", team="marketing"))
    ask_why(outsider, request)
    if change in ("supervisor", "team"):
        change_person((outsider if change == "team" else supervisor).model, roles=[], actor=None)
    if change == "policy":
        use_rule("role: supervisor")
    back = agent.ask({"command": "rm other.txt"} if change == "call" else MEDIUM, run="r")
    assert (bool(back["exchanges"]), back["requirements"]["teams"]) == (True, ["ops"])
