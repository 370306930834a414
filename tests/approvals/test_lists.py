import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.approvals.checks import FORBIDDEN, LOW, NO_SUCH, OTHER
from tests.support.cast import HIGH, Bot, ok, refusal


def ids(*requests):
    return [request["id"] for request in requests]


def found(caller, query=""):
    return ids(*ok(caller.get(f"/requests{query}"))["results"])


def follow(caller, link):
    return ok(caller.get(link.partition("/api/v1")[2]))


def test_each_caller_lists_what_they_may_see_newest_first(
    agent, reviewer, supervisor, auditor, admin, outsider
):
    ours, teamless, theirs = ids(agent.ask(), Bot().ask(), Bot("ads", team="marketing").ask())
    assert found(agent) == [ours]
    assert found(agent, "?agent=ads") == found(admin) == []
    assert found(reviewer) == [teamless, ours]
    assert found(outsider) == [theirs, teamless]
    assert found(supervisor) == found(auditor) == [theirs, teamless, ours]


def test_filters_add_up_and_an_empty_one_is_none(agent, auditor):
    low, high = ids(agent.ask(LOW, run="r1"), agent.ask(HIGH, run="r1"))
    denied, other = ids(agent.ask(FORBIDDEN), Bot().ask(run="r1"))
    assert found(agent, "?status=pending&run=r1") == [high]
    assert found(agent, "/?status=&run=") == [denied, high, low]
    assert found(auditor, "?risk=low") == found(auditor, "?status=approved") == [low]
    assert found(auditor, "?agent=bot&status=pending&risk=medium") == [other]


def test_a_listed_request_is_the_request_and_never_proceeds(agent):
    request = agent.ask(LOW, attempt="attempt-1")
    assert ok(agent.get("/requests")) == {"results": [request | {"proceed": False}], "next": None}


@pytest.mark.parametrize("milliseconds_apart", [0, 1])
def test_pages_skip_and_repeat_nothing_while_requests_come_and_go(agent, reviewer, clock, milliseconds_apart):
    waiting = []
    for _ in range(7):
        waiting.append(agent.ask())
        clock(milliseconds=milliseconds_apart)
    page, seen = ok(reviewer.get("/requests?status=pending&limit=2")), []
    while True:
        seen += ids(*page["results"])
        if not page["next"]:
            break
        clock(milliseconds=1)
        agent.ask(OTHER)
        for request in page["results"]:
            ok(reviewer.approve(request))
        page = follow(reviewer, page["next"])
    assert sorted(seen) == sorted(ids(*waiting))


def test_the_next_link_keeps_the_public_scheme(agent, settings):
    settings.BASE_URL = "https://localhost"
    agent.ask(), agent.ask()
    page = ok(agent.call("GET", "/requests?limit=1", headers={"Host": "localhost"}))
    assert page["next"].startswith("https://localhost/api/v1/requests?")


def test_a_page_takes_a_fixed_number_of_queries(reviewer, supervisor):
    def count(path):
        with CaptureQueriesContext(connection) as queries:
            ok(reviewer.get(path))
        return len(queries)

    counts = []
    for number in range(6):
        ok(reviewer.approve(Bot(f"bot-{number}", team="ops").ask(run="r1"), standing={}))
        ok(supervisor.post(f"/agents/bot-{number}/runs/r1/steer", {"text": "Slow down."}))
        counts.append((count("/requests"), count("/standing-approvals")))
    assert set(counts) == {(7, 7)}


@pytest.mark.parametrize(
    "query",
    [
        "status=open",
        "risk=HIGH",
        "limit=0",
        "limit=201",
        "limit=many",
        "page=2",
        "run=%00",
        "status=pending&status=approved",
        "cursor=nonsense",
        "cursor=%C3%A9",
        "cursor=1_2",
        f"cursor={'9' * 30}_{NO_SUCH['id']}",
    ],
)
def test_a_faulty_query_is_400(agent, query):
    assert refusal(agent.get(f"/requests?{query}")) == (400, "invalid")
