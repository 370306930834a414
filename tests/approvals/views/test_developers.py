"""What the pages tell a developer who has no role, and those who decide in their place."""

import re

from accounts.actions.enrolment import open_enrolment
from tests.approvals.deciding import OWNERS_POLICY
from tests.support.cast import HIGH, Bot, Person, ok


def read_page(person, request):
    return person.signed_in().get(f"/requests/{request['id']}/").text


def test_a_developer_without_an_inbox_is_told_how_to_enrol(db):
    browser = Person("dev").signed_in()
    assert "sayso-client login" not in browser.get("/").text
    open_enrolment(policy="default", team=None, actor=None)
    assert re.search(r"sayso-client login http://\w", browser.get("/").text)


def test_an_owner_is_told_who_decides_a_call_that_is_not_theirs(use_policy):
    use_policy(OWNERS_POLICY)
    dev, told = Person("dev"), "This is not yours to decide. It needs 1 reviewer in security."
    request = Bot(owner=dev, personal=True).ask(HIGH)
    refusal = dev.approve(request)
    assert (refusal.status_code, refusal.json()["detail"]) == (403, told)
    assert told in read_page(dev, request)


def test_a_stand_in_is_not_told_that_a_run_has_only_begun(use_policy):
    use_policy(OWNERS_POLICY)
    dev, friend = Person("dev"), Person("friend")
    bot = Bot(owner=dev, personal=True)
    first, second = bot.ask(HIGH, run="one"), bot.ask(run="one")
    ok(dev.call("PUT", "/away", {"stand_in": "friend"}))
    assert "This is its first call." in read_page(dev, first)
    assert "no earlier call that is yours to see" in read_page(friend, second)


def test_a_call_is_not_offered_to_the_team_that_has_it(use_policy):
    use_policy(OWNERS_POLICY)
    sam, bot = Person("sam", "supervisor", teams=["security", "ops"]), Bot(owner=Person("dev"))
    teams, owners = read_page(sam, bot.ask(HIGH)), read_page(sam, bot.ask())
    assert "<option>ops</option>" in teams
    assert "<option>security</option>" not in teams
    assert "<option>security</option>" in owners
