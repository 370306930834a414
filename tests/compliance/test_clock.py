"""A clock that is stepped ahead or back, and hosts whose clocks differ."""

from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.actions.invitations import find_invitation, invite
from accounts.actions.keys import revoke_key
from approvals.actions.expire import sweep
from approvals.models import StandingApproval
from audit import clock as audit_clock
from audit.filters import Filter
from compliance.exports.builder import ExportBuilder
from compliance.verification.live import verify_live
from core.errors import LogError, NotFound
from notifications.actions import Choices, add_destination, send_test
from notifications.models import Kind
from notifications.sending import find_ready
from tests.support.cast import ok, refusal
from tests.support.database import logged
from tests.support.exports import Zip

SET_BACK = "log.clock_set_back"
BANNER = "clock went back"


def exported(export, **period):
    zip = export(**period)
    zip.verify()
    return {row["Request"] for row in zip.rows}


def today():
    day = timezone.now().date().isoformat()
    return {"since": day, "until": day}


@pytest.mark.parametrize("ahead", [{"days": 365}, {"hours": 2}, {"seconds": 30}], ids=str)
def test_approval_given_while_the_clock_was_ahead_ends_when_it_is_mended(agent, reviewer, clock, ahead):
    clock(**ahead)
    approved = ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={"max_uses": 5}))
    pending = agent.ask()
    clock(**{unit: -count for unit, count in ahead.items()})
    audit_clock.forget()  # As after a restart.
    assert refusal(agent.redeem(approved)) == (409, "not_approved")
    assert [agent.read(each)["cause"] for each in (approved, pending)] == ["clock", "clock"]
    assert "clock went back" in reviewer.signed_in().get(f"/requests/{pending['id']}/").text
    assert agent.ask({"command": "npm install"})["status"] == "pending"
    assert logged()[-1].time == timezone.now()
    assert len(logged(type=SET_BACK)) == 1
    assert verify_live().problem == ""


def test_step_back_on_an_idle_log_gives_an_approval_no_more_time(agent, reviewer, clock):
    request = ok(reviewer.approve(agent.ask()))
    clock(seconds=50)
    sweep()
    clock(seconds=-40)
    assert refusal(agent.redeem(request)) == (409, "not_approved")


def test_what_had_ended_does_not_come_back(agent, reviewer, admin, clock):
    token = invite("new@example.com", roles=[], actor=admin.model).rstrip("/").rpartition("/")[2]
    ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={"max_uses": 5}))
    clock(days=365)
    revoke_key(agent.model.keys.get(), actor=None)
    clock(days=-365)
    sweep()
    assert agent.submit().status_code == 401
    assert not StandingApproval.objects.running(timezone.now())
    with pytest.raises(NotFound):
        find_invitation(token)
    assert verify_live().problem == ""


def test_messages_do_not_wait_for_the_wrong_date(db, clock):
    clock(days=365)
    choices = Choices(name="hook", topics=["request.pending"])
    destination, _ = add_destination(Kind.WEBHOOK, "https://example.com/hook", choices, actor=None)
    send_test(destination, actor=None)
    clock(days=-365)
    sweep()
    assert find_ready(timezone.now()).exists()


@pytest.mark.parametrize("days", [365, -365])
def test_export_holds_every_request_of_its_period_whatever_its_date(agent, clock, export, days):
    clock(days=1)
    old = agent.ask()["id"]
    clock(days=2)
    period = today()
    clock(days=days)
    misdated = agent.ask()["id"]
    clock(days=-days)
    after = agent.ask()["id"]
    assert exported(export, **period) >= {misdated, after}
    assert exported(export, since=period["since"]) >= {misdated, after}
    assert "went back at entry" in export(**period).verify().facts["Clock"]
    assert exported(export) == {old, misdated, after}
    clock(days=2)
    later = agent.ask()["id"]
    assert exported(export, **today()) == {later}
    assert exported(export, **period) >= {misdated, after}
    assert later not in exported(export, **period)
    assert not exported(export, until="2001") & {after, later}


def test_export_that_stops_at_a_misdated_entry_fails(agent, clock, tmp_path):
    until = timezone.now() + timedelta(hours=1)
    clock(days=365)
    misdated = agent.ask()
    clock(days=-365)
    agent.ask()
    evidence = ExportBuilder(Filter(until=until), actor=None)
    evidence.draft.end = logged(misdated)[0].seq
    with pytest.raises(LogError, match="no proof that it comes after the period"):
        Zip(b"".join(evidence), tmp_path / "export.zip").verify()


def test_hosts_a_few_seconds_apart_work_together_on_the_later_time(agent, reviewer, clock):
    clock(seconds=4)
    request = ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={"max_uses": 5}))
    ok(reviewer.post(f"/standing-approvals/{StandingApproval.objects.get().pk}/revoke"))
    clock(seconds=-4)
    assert ok(agent.redeem(request))["proceed"]
    assert agent.ask({"command": "npm install"})["status"] == "pending"
    assert not logged(type=SET_BACK)


def test_hosts_far_apart_leave_a_log_that_verifies_and_exports_whole(agent, clock, export):
    asked, since = set(), timezone.now()
    for minutes in (10, -10) * 3:
        clock(minutes=minutes, seconds=1)
        asked.add(agent.ask()["id"])
    assert len(logged(type=SET_BACK)) == 3
    until = timezone.now() + timedelta(seconds=1)
    assert exported(export, since=since.isoformat(), until=until.isoformat()) == asked
    assert verify_live().problem == ""


def test_server_that_was_off_for_a_year_just_goes_on(agent, reviewer, admin, clock, export):
    agent.ask()
    clock(days=365)
    request = ok(agent.redeem(ok(reviewer.approve(agent.ask()))))
    assert not logged(type=SET_BACK)
    assert BANNER not in admin.signed_in().get("/", follow=True).text
    assert exported(export, **today()) == {request["id"]}


def test_step_is_said_to_the_operator_and_for_a_day_to_admins(admin, reviewer, clock, caplog):
    clock(hours=-1)
    sweep()
    assert "The clock went back from" in caplog.text
    assert BANNER in admin.signed_in().get("/", follow=True).text
    assert BANNER not in reviewer.signed_in().get("/", follow=True).text
    clock(days=1)
    assert BANNER not in admin.signed_in().get("/", follow=True).text


def test_cooldown_begun_while_the_clock_was_ahead_lasts_no_longer_for_it(agent, reviewer, clock):
    clock(days=365)
    ok(reviewer.reject(agent.ask()))
    clock(days=-365)
    assert agent.ask()["cause"] == "repeat"
    clock(days=1)
    assert agent.ask()["status"] == "pending"
    assert verify_live().problem == ""
