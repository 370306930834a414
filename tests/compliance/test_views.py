import re

import pytest
from playwright.sync_api import expect

from audit.checkpoints import verifier_key
from audit.models import Entry, Payload
from compliance.verification.offline import verify_export
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.entries import alter, append


def shown(response):
    return [entry["seq"] for entry in response.context.get("entries", [])]


def test_pages_are_for_auditors_alone(supervisor, admin):
    for client in (supervisor.signed_in(), admin.signed_in()):
        assert [client.get(path).status_code for path in ("/audit/", "/audit/entries/0/")] == [403, 403]
        assert [client.post(path).status_code for path in ("/audit/export/", "/audit/checkpoint/")] == [
            403,
            403,
        ]


def test_search_narrows_and_pages(story, auditor, django_assert_max_num_queries):
    client = auditor.signed_in()
    with django_assert_max_num_queries(17):
        newest = client.get("/audit/entries/")
    older = client.get("/audit/entries/", {"before": newest.context["older"]})
    assert shown(newest) + shown(older) == [entry.seq for entry in reversed(logged())]
    found = client.get(
        "/audit/entries/", {"person": "supervisor", "risk": "high", "tool": "Bash", "until": "today"}
    )
    assert shown(found) == [entry.seq for entry in logged(story["edited"])[3:0:-1]]
    assert "No entry matches" in client.get("/audit/entries/", {"until": "2020"}).text


def test_dates_are_read_in_the_viewers_zone_and_an_ambiguous_one_is_kept_for_mending(auditor):
    client = auditor.signed_in()
    client.cookies["sayso_zone"] = "Asia/Tokyo"
    form = client.get("/audit/", {"since": "2026-03-04"}).context["form"]
    assert form.filter.since.isoformat() == "2026-03-03T15:00:00+00:00"
    page = client.get("/audit/", {"since": "04/03/2026"}).text
    assert "is ambiguous" in page
    assert 'value="04/03/2026"' in page


def test_entry_shows_an_agents_text_as_text(agent, auditor):
    request = agent.ask({"command": "rm '<img src=x>'"}, reason="safe\u202e")
    page = auditor.signed_in().get(f"/audit/entries/{logged(request)[0].seq}/").text
    assert "&lt;img src=x&gt;" in page
    assert "\u202e" not in page


def test_damaged_entries_can_still_be_looked_at(auditor):
    append(2)
    client = auditor.signed_in()
    alter(Entry, 0, header="junk")
    Payload.objects.filter(seq=1).delete()
    assert [client.get(path).status_code for path in ("/audit/", "/audit/entries/")] == [200, 200]
    for seq in (0, 1):
        assert "This entry is damaged" in client.get(f"/audit/entries/{seq}/").text


def test_auditor_searches_opens_an_entry_and_downloads_evidence(agent, reviewer, auditor, visit):
    ok(agent.redeem(ok(reviewer.approve(agent.ask(), reason="Looks right"))))
    page = visit(auditor, "/audit/entries/")
    page.get_by_label("Person").select_option("reviewer")
    page.get_by_label("From").fill("7 days ago")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**person=reviewer**")
    page.get_by_role("button", name="Export evidence").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    expect(page.get_by_text("The export is in your downloads.")).to_be_visible()
    assert verify_export(download.value.path(), verifier_key()).ran == 1
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Key and checkpoint").click()
    expect(page.locator("#key")).to_have_text(str(verifier_key()))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a checkpoint").click()
    assert verifier_key().open(download.value.path().read_text()).size == len(logged())
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Request decided").click()
    expect(page.get_by_text("Looks right")).to_be_visible()


@pytest.mark.sqlite_only
def test_pages_are_accessible(agent, reviewer, auditor, admin, visit):
    request = ok(reviewer.reject(agent.ask(tool="a_very_long_name" * 6, risk="medium")))
    for viewport, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        options = {"viewport": viewport, "color_scheme": scheme}
        assert_accessible(visit(admin, f"/requests/{request['id']}/erase/", **options))
        page = visit(auditor, "/audit/", **options)
        assert_accessible(page)
        page.get_by_role("button", name="Export evidence").click()
        assert_accessible(page)
        for path in (f"/audit/entries/{logged(request)[0].seq}/", "/oversight/"):
            page.goto(path)
            assert_accessible(page)


def test_the_search_offers_each_type_that_the_log_holds(story, auditor):
    page = auditor.signed_in().get("/audit/").text
    assert re.findall(r'<option value="(\w+\.\w+)"', page) == sorted({entry.type for entry in logged()})
