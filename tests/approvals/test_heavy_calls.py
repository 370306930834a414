"""What large calls may cost: lists of them, and those of a stopped agent."""

import pytest

from approvals.actions import submit
from approvals.actions.runs import resume
from core.db import sizes
from tests.support.cast import ok

SCRIPT = {"command": "ls -l notes\n" * 200}


def follow(caller, path):
    pages = []
    while path:
        page = ok(caller.get(path))
        pages.append(page["results"])
        path = page["next"] and page["next"].partition("/api/v1")[2]
    return pages


@pytest.fixture
def large_calls(agent, monkeypatch):
    """Their ids, newest first. One is larger than a page, and two bytes make each character."""
    monkeypatch.setattr(sizes, "MAX_PAGE_BYTES", 100_000)
    lengths = [20_000, 20_000, 20_000, 80_000, 10, 10]
    return [agent.ask(context={"notes": "é" * length})["id"] for length in lengths][::-1]


def test_a_page_of_requests_is_bounded_in_bytes_and_loses_nothing(agent, large_calls):
    pages = follow(agent, "/requests?limit=100")
    assert [len(page) for page in pages] == [2, 1, 2, 1]
    assert [request["id"] for page in pages for request in page] == large_calls


def test_a_page_of_the_log_is_bounded_in_bytes_and_loses_nothing(auditor, large_calls):
    pages = follow(auditor, "/audit/entries?limit=100&type=request.submitted")
    assert [len(page) for page in pages] == [2, 1, 2, 1]
    assert [entry["tags"]["request"] for page in pages for entry in page] == large_calls


def test_a_stopped_agents_long_call_is_denied_and_logged_without_a_rating(agent, supervisor, monkeypatch):
    ok(supervisor.post("/stop", {"reason": "It is looping."}))
    monkeypatch.setattr(submit, "judge", lambda *_: pytest.fail("It was rated."))
    request = agent.ask(SCRIPT, key="first", attempt="12345678")
    assert (request["status"], request["cause"], request["proceed"]) == ("denied", "stopped", False)
    assert [finding["code"] for finding in request["findings"]] == ["not-rated"]
    assert "It is looping." in request["message"]
    assert agent.ask(SCRIPT, key="first")["id"] == request["id"]
    assert supervisor.signed_in().get(f"/requests/{request['id']}/").status_code == 200


def test_a_call_that_meets_a_resume_is_rated(agent, supervisor, monkeypatch):
    ok(supervisor.post("/stop"))
    covering = submit.Stop.covering

    def resume_meanwhile(*scope):
        monkeypatch.undo()
        stops = covering(*scope)
        resume(None, actor=supervisor.model)
        return stops

    monkeypatch.setattr(submit.Stop, "covering", resume_meanwhile)
    request = agent.ask(SCRIPT)
    assert (request["status"], request["risk"]) == ("approved", "low")
