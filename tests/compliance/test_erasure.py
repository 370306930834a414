import subprocess
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from approvals.models import ApprovalRequest
from compliance import tasks
from compliance.actions import erasure
from compliance.verification.live import verify_live
from tests.support.cast import Bot, ok, refusal
from tests.support.database import logged, payload_of

SECRET = "zebrafinch"
POLICY = """
version: 1
tools: {render: {purchase: {item: arguments.scene, cost: "1.0"}}}
"""


@pytest.fixture
def erase(admin):
    return lambda request, reason="A customer asked": admin.act(request, "erase", reason=reason)


@pytest.fixture
def secrets(agent, reviewer, use_policy, clock):
    """Requests that between them put the secret everywhere that content can go."""
    use_policy(POLICY)
    said = {
        **{name: f"{name} {SECRET}" for name in ("reason", "impact", "on_behalf_of")},
        **{name: {"note": SECRET} for name in ("context", "facts")},
        "attachments": [{"name": SECRET, "media_type": "image/png", "url": f"https://example.com/{SECRET}"}],
    }
    edited = ok(
        reviewer.edit(agent.ask({"command": f"rm {SECRET}"}, **said), {"command": f"rm {SECRET}.txt"})
    )
    agent.redeem(edited, arguments={"command": f"rm {SECRET}.old"})
    ok(agent.redeem(edited))
    ok(agent.act(edited, "outcome", status="succeeded", summary=SECRET))
    rejected = ok(reviewer.reject(agent.ask({"scene": SECRET}, tool="render", risk="medium"), reason=SECRET))
    assert agent.ask({"scene": SECRET}, tool="render", risk="medium")["cause"] == "repeat"
    granting = ok(reviewer.approve(agent.ask({"command": f"npm install {SECRET}"}), standing={}))
    ok(agent.act(granting, "cancel", reason=SECRET))
    clock(seconds=10)
    return [edited, rejected, granting]


def tables_holding(text):
    with connection.cursor() as cursor:
        names = connection.introspection.table_names(cursor)
        return {
            name
            for name in names
            if text in repr((cursor.execute(f'SELECT * FROM "{name}"'), cursor.fetchall()))
        }


def test_erased_content_is_in_no_table(secrets, erase):
    assert {"audit_payload", "approvals_cooldown", "approvals_purchase"} < tables_holding(SECRET)
    assert [ok(erase(request))["erased"] for request in secrets] == [1, 2, 1]
    assert tables_holding(SECRET) == set()
    assert set(ApprovalRequest.objects.values_list("submitted_digest", "attempt_digest")) == {("", "")}


@pytest.mark.sqlite_only
def test_erased_content_is_not_left_in_sqlites_files(secrets, erase):
    for request in secrets:
        ok(erase(request))
    # Closing a file would drop SQLite's locks on it, so another process does the reading.
    database = Path(connection.settings_dict["NAME"])
    found = subprocess.run(["grep", "-l", SECRET, database, f"{database}-wal"], capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")


def test_log_and_new_exports_still_verify_and_replay(secrets, erase, export):
    before_erasure = timezone.now().isoformat()
    for request in secrets:
        ok(erase(request))
    assert verify_live().sound
    for terms in ({}, {"until": before_erasure}, {"person": "reviewer"}, {"request": secrets[0]["id"]}):
        zip = export(**terms)
        found = zip.verify()
        assert found.ran == 1
        assert "erased" in found.facts["Content"]
        assert (zip.rows[0]["Content"], zip.rows[0]["Decided by"]) == ("erased", "reviewer")
        assert not any(SECRET.encode() in content for content in zip.files.values())


def test_erasure_records_who_why_and_which_entries(agent, reviewer, admin, erase):
    request = ok(reviewer.reject(agent.ask()))
    ok(erase(request))
    *earlier, last = logged(request)
    assert (last.type, last.actor) == ("payload.erased", admin.model.actor)
    assert last.decoded.data == {"entries": [entry.seq for entry in earlier], "cause": "person"}
    assert payload_of(last)["reason"] == "A customer asked"


def test_erased_request_still_reads_and_renders(secrets, erase, agent, supervisor, auditor):
    for request in secrets:
        ok(erase(request))
        assert agent.read(request)["arguments"] == {}
        assert "content was erased" in supervisor.signed_in().get(f"/requests/{request['id']}/").text
    page = auditor.signed_in().get(f"/audit/entries/{logged(secrets[0])[0].seq}/")
    assert "This content was erased" in page.text
    assert supervisor.signed_in().get("/agents/deploy-bot/").status_code == 200


def test_late_calls_bring_nothing_back_and_run_nothing(agent, erase):
    call = {"arguments": {"command": f"ls {SECRET}"}, "key": "once", "attempt": "the attempt"}
    ok(erase(request := agent.ask(**call)))
    assert refusal(agent.submit(**call))[0] == 409
    for arguments in (call["arguments"], {}):
        assert refusal(agent.redeem(request, arguments=arguments, attempt="the attempt"))[0] == 409
    ok(agent.act(request, "outcome", status="failed", summary=SECRET))
    assert tables_holding(SECRET) == set()
    assert verify_live().sound


def test_standing_approval_ends_with_its_request(secrets, erase, agent):
    ok(erase(secrets[2]))
    assert agent.ask({"command": f"npm install {SECRET}"})["status"] == "pending"
    assert len(logged(type="standing_approval.revoked")) == 1


def test_only_a_settled_request_is_erased_once_by_an_admin_with_a_reason(
    agent, supervisor, auditor, erase, clock
):
    request = agent.ask()
    assert refusal(erase(request)) == (409, "not_settled")
    clock(days=1)
    for caller in (agent, supervisor, auditor):
        assert refusal(caller.act(request, "erase", reason="Because"))[0] == 403
    assert refusal(erase(request, " ")) == (400, "invalid")
    ok(erase(request))
    assert refusal(erase(request)) == (409, "already_erased")
    assert verify_live().sound


def test_page_erases_for_an_admin_without_showing_the_content(secrets, admin, supervisor):
    url, client = f"/requests/{secrets[1]['id']}/erase/", admin.signed_in()
    assert supervisor.signed_in().post(url, {"reason": "Because"}).status_code == 403
    page = client.get(url).text
    assert "denied as a repeat" in page
    assert SECRET not in page
    assert "required" in client.post(url, {"reason": ""}).context["form"].errors["reason"][0]
    assert "Its content was erased" in client.post(url, {"reason": "Because"}, follow=True).text


def test_retention_is_off_until_set_and_spares_what_is_recent_or_open(agent, clock, settings, export):
    old, still_open = agent.ask({"command": "ls"}, attempt="an attempt"), agent.ask()
    clock(days=31)
    agent.ask({"command": "ls"}, attempt="an attempt")
    tasks.erase_old_content()
    assert not logged(type="payload.erased")
    settings.RETENTION_DAYS = 30
    tasks.erase_old_content()
    tasks.erase_old_content()
    assert [entry.request for entry in logged(type="payload.erased")] == [old["id"]]
    assert ApprovalRequest.objects.get(pk=still_open["id"]).arguments
    assert export().verify().requests == 3


def test_erasure_by_date_works_through_every_batch_and_agent(agent, clock, monkeypatch):
    monkeypatch.setattr(erasure, "BATCH_SIZE", 2)
    for bot in [agent, Bot()] * 3:
        bot.ask({"command": f"ls {SECRET}"}, attempt="an attempt")
    clock(seconds=1)
    assert erasure.erase_before(timezone.now(), reason="Old") == 6
    assert tables_holding(SECRET) == set()
