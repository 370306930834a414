import re

import pytest

from approvals.views import inbox_list, runs
from tests.support.cast import ok


def listed(person, **query):
    return re.findall(r'class="request-row" data-id="(.*?)"', person.signed_in().get("/", query).text)


def test_search_finds_words_and_phrases_as_people_type_them(agent, reviewer):
    padding = {"note": "filler " * 60}
    wanted = {
        '"hello there"': {"text": 'say "hello there" twice'},
        'say "hello there" twice': None,
        "“hello there”": None,
        r"C:\Users\bob": {"folder": r"C:\Users\bob\notes"},
        "übersicht": {"title": "Übersicht"},
        "order 4711": {"order_id": 4711},
    }
    agent.ask({"text": "there, hello", "order_id": 12}, tool="send_message")
    for text, arguments in wanted.items():
        if arguments:
            request = agent.ask(padding | arguments | {"end": "filler " * 60}, tool="send_message")
        assert listed(reviewer, q=text) == [request["id"]], text


def test_a_search_with_no_match_here_points_to_the_tab_that_has_one(agent, reviewer, outsider):
    ok(reviewer.reject(agent.ask()))
    assert "See the matches in History" in reviewer.signed_in().get("/?q=notes").text
    assert "See the matches" not in reviewer.signed_in().get("/?q=other").text
    assert "See the matches" not in outsider.signed_in().get("/?q=notes").text


@pytest.mark.parametrize("page", [2, 9])
def test_a_page_that_has_been_cleared_shows_the_last_one(agent, reviewer, monkeypatch, page):
    monkeypatch.setattr(inbox_list, "PAGE_SIZE", 2)
    *first, last = (agent.ask({"command": f"rm {number}.txt"}) for number in range(3))
    ok(reviewer.reject(last))
    assert listed(reviewer, page=page) == [each["id"] for each in first]


def test_a_run_is_found_on_its_agents_page_however_old(agent, supervisor, monkeypatch):
    monkeypatch.setattr(runs, "RUNS_PER_PAGE", 3)
    monkeypatch.setattr(runs, "CALLS_SEARCHED", 3)
    agent.ask(run="waiting")
    for name in ("old", "b", "c", "d", "d", "d"):
        agent.ask({"command": "ls"}, run=name)

    def names(query):
        return re.findall(
            r'href="\?run=(\w+)"', supervisor.signed_in().get(f"/agents/deploy-bot/?{query}").text
        )

    assert names("") == ["waiting", "d", "c"]
    assert names("page=2") == ["b", "old"]
    assert names("q=OL") == ["old"]
