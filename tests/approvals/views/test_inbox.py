import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import HIGH, Bot, ok


def listed(person, query=""):
    page = person.signed_in().get(f"/{query}").text
    return re.findall(r'<li class="request-row" data-id="([^"]+)"', page)


def ids(*requests):
    return [request["id"] for request in requests]


def test_tabs_sort_requests_by_who_can_act(agent, reviewer, supervisor):
    late, soon, high = agent.ask(), agent.ask(timeout_seconds=60), agent.ask(HIGH)
    escalated, done = agent.ask(timeout_seconds=120), agent.ask({"command": "rm done.txt"})
    ok(reviewer.act(escalated, "escalate"))
    ok(reviewer.reject(done))

    assert listed(reviewer) == ids(soon, late)
    assert listed(supervisor) == ids(soon, escalated, late, high)
    assert listed(reviewer, "?tab=escalated") == ids(escalated)
    assert listed(reviewer, "?tab=open") == ids(soon, escalated, late, high)
    assert listed(reviewer, "?tab=history") == ids(done)
    assert "<title>(2) Inbox" in reviewer.signed_in().get("/").text


def test_an_overdue_request_is_history_before_its_expiry_is_recorded(agent, reviewer, clock):
    request = agent.ask(timeout_seconds=5)
    clock(seconds=5)
    assert listed(reviewer, "?tab=open") == []
    assert listed(reviewer, "?tab=history&status=expired") == ids(request)


def test_denied_repeats_are_counted_on_the_first_request(agent, reviewer):
    first = agent.ask()
    ok(reviewer.reject(first))
    for _ in range(3):
        agent.ask()
    assert listed(reviewer, "?tab=open") == []
    assert listed(reviewer, "?tab=history") == ids(first)
    assert "3 more times" in reviewer.signed_in().get(f"/requests/{first['id']}/").text


def test_people_see_only_their_teams(agent, outsider, auditor, admin):
    request = agent.ask()
    assert listed(auditor) == ids(request)
    assert listed(outsider, "?tab=open") == []
    assert "deploy-bot" not in outsider.signed_in().get("/").text
    assert "You have no inbox" in admin.signed_in().get("/").text
    for person in (outsider, admin):
        assert person.signed_in().get(f"/requests/{request['id']}/").status_code == 404


def test_filters_and_search_are_in_the_url(agent, reviewer):
    notes, imports = agent.ask(run="night"), agent.ask(HIGH)
    other = Bot("mail-bot").ask(
        {"to": "客户@example.com", "body": "x" * 500 + " 100% needle " + "x" * 500}, tool="send_email"
    )
    for query, expected in {
        "risk=high": [imports],
        "agent=mail-bot": [other],
        "q=NOTES": [notes],
        "q=night": [notes],
        "q=客户": [other],
        "q=100%25+needle": [other],
        "q=%25%25": [],
        f"q={imports['id']}": [imports],
    }.items():
        assert listed(reviewer, f"?tab=open&{query}") == ids(*expected), query


@pytest.mark.parametrize("query", ["tab=nope", "page=0", "page=x", "page=" + "9" * 30, "q=%00", "risk=%ff"])
def test_a_damaged_link_still_opens_the_inbox(agent, reviewer, query):
    request = agent.ask()
    assert listed(reviewer, f"?{query}") == ids(request)


@pytest.mark.parametrize("tab", ["mine", "history"])
def test_the_number_of_queries_does_not_grow_with_the_list(agent, reviewer, tab):
    client = reviewer.signed_in()

    def add_and_count(count):
        for _ in range(count):
            agent.ask(run="r")
            agent.ask({"command": "ls"}, run="r")
        with CaptureQueriesContext(connection) as queries:
            client.get(f"/?tab={tab}", headers={"Sayso-Part": "list"})
        return len(queries)

    assert add_and_count(1) == add_and_count(54) <= 12
    assert (len(listed(reviewer, f"?tab={tab}")), len(listed(reviewer, f"?tab={tab}&page=2"))) == (50, 5)


def test_one_agents_flood_folds_and_keeps_its_riskiest_rows(agent, supervisor):
    older = Bot("other-bot").ask(HIGH)
    flood = [agent.ask({"command": f"rm {n}.txt"}) for n in range(60)]
    risky = [agent.ask({"command": f"rm -rf data/{n}"}) for n in range(2)]

    assert listed(supervisor) == ids(flood[0], older, *risky)
    page = supervisor.signed_in().get("/?tab=open").text
    assert "59 more from deploy-bot" in page
    assert 'href="/?tab=open&amp;agent=deploy-bot"' in page
    assert listed(supervisor, "?tab=open&agent=deploy-bot") == ids(*flood[:50])

    risky += [agent.ask({"command": f"rm -rf data/{n}"}) for n in range(2, 5)]
    assert listed(supervisor) == ids(older, *risky[:3])
    assert ">2 high<" in supervisor.signed_in().get("/").text
