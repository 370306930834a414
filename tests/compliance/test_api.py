import pytest
from django.test import Client

from audit.checkpoints import verifier_key
from tests.support.cast import ok, refusal
from tests.support.database import logged
from tests.support.exports import Zip

ROUTES = ["/audit/entries", "/audit/export", "/audit/checkpoint"]


def test_routes_are_for_auditors_alone(agent, supervisor, admin):
    for route in ROUTES:
        assert [refusal(caller.get(route))[0] for caller in (agent, supervisor, admin)] == [403] * 3
        assert Client().get(f"/api/v1{route}").status_code == 401
    assert not logged(type="log.exported")


def test_entries_come_newest_first_a_page_at_a_time(story, auditor):
    found, path = [], "/audit/entries?limit=20"
    while path:
        page = ok(auditor.get(path))
        found += page["results"]
        path = page["next"] and page["next"].partition("/api/v1")[2]
    assert [entry["header"] for entry in found] == [entry.header for entry in reversed(logged())]


def test_entries_are_filtered_and_carry_their_content(story, auditor):
    [entry] = ok(auditor.get("/audit/entries?person=reviewer&type=request.rejected&team=ops"))["results"]
    assert (entry["actor_name"], entry["payload"]) == ("reviewer", {"reason": "Still needed"})
    assert entry["tags"]["request"] == story["rejected"]["id"]


def test_number_of_queries_does_not_grow_with_the_page(story, auditor, django_assert_max_num_queries):
    with django_assert_max_num_queries(8):
        assert len(ok(auditor.get("/audit/entries"))["results"]) == 50


@pytest.mark.parametrize("route", ROUTES[:2])
def test_bad_filter_is_named(auditor, route):
    for query, detail in {
        "since=04/03/2026": "since: '04/03/2026' is ambiguous",
        "since=2026&until=2025": "ends before it begins",
        "agent=nobody": "no agent called 'nobody'",
        "person=nobody": "Nobody has the user name",
        "request=123": "no such request",
        "tool=%00": "tool",
        "colour=red": "colour: Unknown field",
    }.items():
        response = auditor.get(f"{route}?{query}")
        assert refusal(response) == (400, "invalid")
        assert detail in response.json()["detail"]


def test_export_is_streamed_and_logged_under_the_auditor(story, auditor, tmp_path):
    response = auditor.get("/audit/export?agent=other-bot&without_content=true")
    assert (response.streaming, response["Content-Type"]) == (True, "application/zip")
    found = Zip(response.getvalue(), tmp_path / "export.zip").verify()
    assert (found.requests, found.facts["Content"]) == (1, "left out")
    assert [entry.actor for entry in logged(type="log.exported")] == [auditor.model.actor]


def test_checkpoint_is_the_signed_note(auditor):
    assert verifier_key().open(auditor.get("/audit/checkpoint").text).size == len(logged())
