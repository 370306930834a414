import re
from datetime import UTC, datetime
from html import unescape

import pytest
import time_machine

from tests.support.cast import ok


@pytest.fixture
def look(supervisor):
    def get(query="", zone="UTC"):
        client = supervisor.signed_in()
        client.cookies["sayso_zone"] = zone
        return client.get(f"/oversight/{query}").context

    return get


@pytest.fixture
def flags(look, supervisor):
    """Also follows each case's link, which must lead to as many requests as it counts. They are in `behind`."""

    def read():
        page = supervisor.signed_in().get("/oversight/")
        cases = [case for flag in page.context["raised"] for case in flag.cases]
        links = map(unescape, re.findall(r'href="(/oversight/[^/"]+/\?[^"]+)"', page.text))
        for case, link in zip(cases, links, strict=True):
            read.behind = {str(row.pk) for row in page.client.get(link).context["rows"]}
            assert len(read.behind) == case.number
        return {flag.title: [case[:3] for case in flag.cases] for flag in page.context["raised"]}

    return read


@pytest.fixture
def ask(agent, clock):
    """A new request, which has waited this long."""
    names = iter(range(1000))

    def ask(seconds=5):
        request = agent.ask({"command": f"rm {next(names)}.txt"})
        clock(seconds=seconds)
        return request

    return ask


def test_page_is_for_supervisors_and_auditors(supervisor, auditor, reviewer, admin):
    pages = [each.signed_in().get("/oversight/?days=x") for each in (supervisor, auditor, reviewer, admin)]
    assert [page.status_code for page in pages] == [200, 200, 403, 403]
    assert "No requests in this period" in pages[0].text


def test_each_request_has_one_outcome_and_each_decision_one_wait(agent, reviewer, ask, clock, look):
    agent.ask({"command": "ls"}, attempt="an attempt")
    ok(agent.redeem(ok(reviewer.approve(ask(4)))))
    agent.read(ok(reviewer.approve(ask(30))), "?wait=1")
    agent.ask(ok(reviewer.reject(ask(180)))["arguments"])
    ok(agent.act(ask(), "cancel"))
    ask(3600)
    ask()
    page = look()
    assert (page["total"], page["asked"], page["median"], page["slow"]) == (8, 6, "30 s", "3 min")
    assert [bar.number for bar in page["outcomes"]] == [1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1]
    assert [bar.number for bar in page["waits"]] == [0, 1, 1, 1, 0, 0]


def test_days_are_the_viewers_own(agent, look):
    for day in (1, 9):
        with time_machine.travel(datetime(2031, 3, day, 23, 30, tzinfo=UTC)):
            agent.ask()
    with time_machine.travel(datetime(2031, 3, 10, 12, tzinfo=UTC)):
        for zone, day in (("UTC", 9), ("Asia/Tokyo", 10)):
            columns = look("?days=7", zone)["volume"]["columns"]
            assert [column["day"].date.day for column in columns if column["total"]] == [day]


def test_approval_in_under_two_seconds_is_flagged_unless_it_is_standing(agent, reviewer, ask, clock, flags):
    request = agent.ask({"command": "npm install"})
    clock(seconds=2)
    ok(reviewer.approve(request, standing={}))
    agent.ask({"command": "npm install"})
    ok(reviewer.reject(ask(1)))
    assert flags() == {}
    hasty = ok(reviewer.approve(ask(1)))
    assert flags() == {"Approvals in under two seconds": [("reviewer", 1, 2)]}
    assert flags.behind == {hasty["id"]}


def test_reviewer_who_never_rejects_is_flagged_from_twenty_approvals(reviewer, ask, flags):
    for _ in range(19):
        ok(reviewer.approve(ask()))
    assert flags() == {}
    ok(reviewer.approve(ask()))
    assert flags() == {"Reviewers who never reject": [("reviewer", 20, 20)]}
    ok(reviewer.reject(ask()))
    assert flags() == {}


def test_agent_that_keeps_retrying_is_flagged(agent, reviewer, ask, flags):
    rejected = ok(reviewer.reject(ask()))
    for _ in range(5):
        assert flags() == {}
        agent.ask(rejected["arguments"])
    assert flags() == {"Agents that keep retrying": [("deploy-bot", 5, None)]}


def test_rule_that_mostly_expires_is_flagged(use_policy, reviewer, ask, flags):
    use_policy("version: 1\nrules:\n  - {name: hurried, match: {tool: Bash}, timeout: 1m}")
    for _ in range(3):
        ok(reviewer.reject(ask()))
        ask(60)
    assert flags() == {}
    ask(60)
    assert flags() == {"Rules that mostly expire": [("hurried", 4, 7)]}


def test_approval_with_no_outcome_is_flagged_after_an_hour(agent, reviewer, ask, clock, flags):
    agent.ask({"command": "ls"}, attempt="an attempt")
    reported, silent = (ok(agent.redeem(ok(reviewer.approve(ask())))) for _ in range(2))
    ok(agent.act(reported, "outcome", status="failed"))
    assert flags() == {}
    clock(minutes=61)
    assert flags() == {"Approvals with no outcome": [("deploy-bot", 1, 2)]}
    assert flags.behind == {silent["id"]}


def test_flagged_requests_are_for_supervisors_and_auditors(supervisor, auditor, reviewer, admin, ask):
    request = ok(reviewer.approve(ask(1)))
    people = (supervisor, auditor, reviewer, admin)
    pages = [each.signed_in().get("/oversight/hasty/?subject=reviewer&page=x") for each in people]
    assert [(page.status_code, request["id"] in page.text) for page in pages[:2]] == [(200, True)] * 2
    assert [page.status_code for page in pages[2:]] == [403, 403]
    assert "no longer raised" in pages[0].client.get("/oversight/hasty/?subject=admin").text
    assert pages[0].client.get("/oversight/other/").status_code == 404


def test_edit_that_also_approves_is_one_decision(reviewer, ask, look):
    for _ in range(9):
        ok(reviewer.approve(ask(7)))
    assert ok(reviewer.edit(ask(180), {"command": "rm other.txt"}))["status"] == "approved"
    page = look()
    assert (page["slow"], sum(bar.number for bar in page["waits"])) == ("7 s", 10)
