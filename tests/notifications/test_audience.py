"""Who is told of an owner's request, a personal agent, and a request with several seats."""

import pytest

from approvals.actions.absences import start_absence
from approvals.actions.runs import stop
from notifications.models import Kind
from notifications.topics import FOR_PROGRAMS
from tests.approvals.deciding import OWNERS_POLICY
from tests.support.cast import HIGH, Bot, Person, ok


@pytest.fixture
def dev(use_policy):
    use_policy(OWNERS_POLICY)
    return Person("dev")


def test_only_the_owner_hears_of_an_owners_request(smtp, listen, work, dev, reviewer, supervisor):
    shared = [listen(Kind.CHAT), listen(Kind.WEBHOOK, name="ops", teams=["ops"], topics=FOR_PROGRAMS)]
    request = Bot(owner=dev, team="ops").ask()
    work()
    ok(dev.approve(request))
    work()
    assert smtp.recipients() == ["dev"]
    assert [each.destination.deliveries.exclude(request_id=None).count() for each in shared] == [0, 1]
    [wake_up] = (post.json["data"] for post in shared[1].posts if post.json["type"] == "request.settled")
    assert wake_up == {"id": request["id"], "status": "approved", "agent": "bot"}


def test_no_shared_webhook_is_woken_for_a_personal_agent_or_another_team(listen, work, dev):
    Person("stranger", teams=["other"])
    hooks = [listen(Kind.WEBHOOK), listen(Kind.WEBHOOK, name="other", teams=["other"])]
    for bot in (Bot("laptop", owner=dev, personal=True), Bot(owner=dev, team="ops")):
        ok(dev.approve(bot.ask()))
    work()
    assert [[post.json["data"]["agent"] for post in hook.posts] for hook in hooks] == [["bot"], []]


def test_a_personal_agent_reaches_only_the_team_that_a_rule_names(
    smtp, listen, work, dev, reviewer, supervisor
):
    Person("guard", "reviewer", teams=["security"])
    channels = [listen(Kind.CHAT, name=f"for {teams}", teams=teams) for teams in ([], ["ops"], ["security"])]
    laptop = Bot(owner=dev, team="ops", personal=True)
    laptop.ask(HIGH)
    work()
    assert smtp.recipients() == ["guard"]
    stop(laptop.model, actor=supervisor.model)
    work()
    assert [each.destination.deliveries.count() for each in channels] == [0, 0, 1]


def test_a_stand_in_is_told_of_what_waits_and_of_what_comes(smtp, listen, work, dev):
    friend, bot, channel = Person("friend"), Bot(owner=dev), listen(Kind.CHAT)
    bot.ask()
    work()
    start_absence(actor=dev.model, stand_in=friend.model)
    work()
    assert len(smtp.to("friend")) == 1
    bot.ask({"command": "rm other.txt"})
    work()
    assert (len(smtp.to("dev")), len(smtp.to("friend")), channel.destination.deliveries.count()) == (1, 2, 0)


def test_a_team_that_is_handed_a_request_is_told(smtp, work, agent, supervisor, outsider):
    request = agent.ask()
    work()
    ok(supervisor.act(request, "hand-over", team="marketing"))
    work()
    assert smtp.recipients() == ["outsider", "supervisor"]


def test_only_those_who_could_fill_an_open_seat_are_asked(smtp, work, agent, reviewer, use_rule):
    use_rule("approvers: [{team: finance}, {team: support, role: supervisor}]")
    first, _second = (Person(name, "reviewer", teams=["finance"]) for name in ("first", "second"))
    Person("junior", "reviewer", teams=["support"])
    Person("lead", "supervisor", teams=["support"])
    ok(first.approve(agent.ask()))
    work()
    assert smtp.recipients() == ["lead"]
