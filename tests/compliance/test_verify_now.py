"""Verifying and exporting on the Audit page. On PostgreSQL there is Redis, so a worker does the verifying."""

import re
from contextlib import nullcontext

import pytest
from playwright.sync_api import expect

from audit import bookmark
from audit.models import Entry, Payload
from compliance.api import views
from tests.support.browser import assert_accessible
from tests.support.cast import ok, refusal
from tests.support.database import logged, without_triggers
from tests.support.entries import alter, append
from tests.support.exports import Zip
from tests.support.worker import Worker

PATIENCE = {"timeout": 60_000}


def test_auditor_verifies_is_led_to_the_altered_entry_and_sees_it_cleared(
    agent, reviewer, auditor, server, visit
):
    request = ok(reviewer.approve(agent.ask()))
    payload = Payload.objects.get(seq=logged(request)[0].seq)
    bookmark.report_progress(None)
    page = visit(auditor, "/audit/")
    status, button = page.locator("#verification"), page.get_by_role("button", name="Verify now")
    with Worker(server) if "REDIS_URL" in server.env else nullcontext():
        with bookmark.one_verifier(wait=True):
            button.click()
            expect(status).to_contain_text("Waiting for the verification to start")
            bookmark.report_progress(40)
            expect(status.get_by_role("progressbar")).to_have_attribute("value", "40")
        expect(status).to_contain_text(f"All {len(logged())} entries and the tables", **PATIENCE)

        alter(Payload, payload.seq, text="{}")
        page.get_by_role("button", name="Export evidence").click()
        with page.expect_download():
            page.get_by_role("button", name="Download", exact=True).click()
        dialog = page.locator("#export")
        expect(dialog).to_contain_text("it will not verify")
        dialog.get_by_role("link", name=f"Open entry {payload.seq}").click()
        page.wait_for_url(f"**/audit/entries/{payload.seq}/")

        page.goto("/audit/")  # The export asked for a verification.
        expect(status.get_by_role("link", name=f"Open entry {payload.seq}")).to_be_visible(**PATIENCE)
        expect(page.get_by_text("The audit log failed verification.")).to_be_visible()
        assert_accessible(page)
        alter(Payload, payload.seq, text=payload.text)
        button.click()
        expect(status).to_contain_text("Verified", **PATIENCE)
        expect(page.get_by_text("The audit log failed verification.")).to_be_hidden()


def delete(model, seq):
    with without_triggers():
        model.objects.filter(seq=seq).delete()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("terms", [{}, {"since": "yesterday"}], ids=["in the period", "before it"])
@pytest.mark.parametrize(
    "tamper",
    [
        lambda entry: alter(Payload, entry.seq, text="{}"),
        lambda entry: delete(Payload, entry.seq),
        lambda entry: alter(Entry, entry.seq, header=entry.header.replace('"active":true', '"active":1')),
    ],
)
def test_export_names_an_altered_entry_that_it_holds(agent, reviewer, clock, export, terms, tamper):
    clock(days=3)
    ok(reviewer.approve(agent.ask()))
    assert b"will not verify" not in export(**terms).files["report.html"]
    bookmark.report_progress(None)
    tamper(entry := logged(type="user.created")[0])
    assert re.search(rf"will not verify.*Entry {entry.seq}:", export(**terms).files["report.html"].decode())
    assert bookmark.read_progress() == bookmark.WAITING
    bookmark.report_progress(None)


def test_api_export_of_an_altered_log_is_an_error_unless_it_is_asked_for(auditor, tmp_path, monkeypatch):
    append(5)
    alter(Payload, seq := logged(type="user.created")[0].seq, text="{}")
    refused = auditor.get("/audit/export")
    assert refusal(refused) == (409, "log_altered")
    assert f"Entry {seq}:" in refused.json()["detail"]
    assert bookmark.read_progress() == bookmark.WAITING

    kept = Zip(auditor.get("/audit/export?allow_altered=true").getvalue(), tmp_path)
    assert b"will not verify" in kept.files["report.html"]

    monkeypatch.setattr(views, "HELD_BACK_BYTES", 0)  # As in a long export, whose status has been sent.
    with pytest.raises(views.LogAltered):
        auditor.get("/audit/export").getvalue()
    bookmark.report_progress(None)
