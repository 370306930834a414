"""People enrol their own machines, by the device flow of RFC 8628."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from accounts.actions import device_flow
from accounts.actions.agents import amend_agent
from accounts.actions.enrolment import open_enrolment
from accounts.actions.people import change_person
from accounts.api import GRANT_TYPE
from accounts.models import Agent, DeviceCode, Enrolment, Key
from approvals.actions.policies import activate_policy
from approvals.actions.questions import ask_question
from approvals.actions.submit import Submission, submit_request
from audit.models import Entry
from compliance.verification.live import verify_live
from core.errors import NotPermitted
from tests.accounts.support import press, recorded, sign_in, text
from tests.approvals.checks import LOW, stored_state
from tests.support.cast import MEDIUM, Bot, Person, ok, refusal
from tests.support.enrolment import Laptop, Login, post_form
from tests.support.exports import make_export


@pytest.fixture
def ada(db):
    """A developer, with enrolment on."""
    activate_policy("version: 1", name="laptops", actor=None)
    open_enrolment(policy="laptops", team="security", actor=None)
    return Person("ada", "reviewer")


def error(response, status=400):
    assert (response.status_code, response["Cache-Control"]) == (status, "no-store"), response.content
    assert response.json()["error_description"]
    return response.json()["error"]


def works(bot):
    return bot.get("/agents/me/runs/r1").status_code == 200


def test_a_confirmed_login_gets_a_personal_agents_key_once(ada):
    login, browser = Login("Adas-ThinkPad.local"), sign_in(ada)
    started = login.started
    assert re.fullmatch("[B-Z]{4}-[B-Z]{4}", login.code)
    assert started["verification_uri_complete"] == f"{started['verification_uri']}?user_code={login.code}"
    assert (started["expires_in"], started["interval"]) == (600, 2)
    stored = str(list(DeviceCode.objects.values()))
    assert not any(
        code in stored for code in (started["device_code"], login.code, login.code.replace("-", ""))
    )

    page = text(browser.get("/enrol/", {"user_code": login.code.lower().replace("-", " ")}))
    assert all(
        part in page for part in (login.code, "Adas-ThinkPad.local", "If somebody sent you", "laptops")
    )
    assert error(login.poll()) == "authorization_pending"  # Opening the link confirmed nothing.
    assert "Confirmed" in text(login.answer(browser))
    given = ok(login.poll())

    key = given.pop("access_token")
    assert key.startswith("sayso_agent_")
    assert given == {
        "token_type": "Bearer",
        "agent": "ada-adas-thinkpad",
        "owner": "ada",
        "policy": "laptops",
    }
    agent = Agent.objects.get()
    assert (agent.personal, agent.owner, agent.team_names) == (True, ada.model, ["security"])
    assert (
        recorded("agent.created")[0]["actor"]
        == recorded("enrolment.confirmed")[0]["actor"]
        == ada.model.actor
    )
    assert error(login.poll()) == "invalid_grant"
    assert "wrong, used or expired" in text(login.answer(browser))
    assert verify_live().problem == ""


def test_it_is_off_until_an_admin_turns_it_on(admin, reviewer):
    assert error(post_form("device-code")) == "unauthorized_client"
    assert press(sign_in(reviewer), "settings_enrolment", enabled="on", policy="default").status_code == 403
    browser = sign_in(admin)
    assert "Choose the policy" in text(press(browser, "settings_enrolment", enabled="on"))
    press(admin.signed_in(), "settings_enrolment", enabled="on", policy="default")  # Not confirmed lately.
    assert Enrolment.current() is None

    press(browser, "settings_enrolment", enabled="on", policy="default", team="ops")
    laptop, late = Laptop(reviewer), Login()
    late.answer(sign_in(reviewer))
    assert "enrolment" in admin.call("DELETE", "/teams/ops").json()["detail"]
    press(browser, "settings_enrolment", policy="default")

    assert (error(late.poll()), works(laptop)) == ("access_denied", True)
    assert recorded("enrolment.opened") == [
        {"actor": admin.model.actor, "policy_name": "default", "team": "ops", "deadline": None}
    ]
    assert len(recorded("enrolment.closed")) == 1
    assert verify_live().problem == ""


def test_polling_too_fast_slows_it_down_until_the_code_expires(ada, clock):
    login, answers = Login(), []
    for seconds in (0, 1, 6, 12, 581):
        clock(seconds=seconds)
        answers.append(error(login.poll()))
    assert answers == ["authorization_pending", *["slow_down"] * 2, "authorization_pending", "expired_token"]
    assert "wrong, used or expired" in text(login.answer(sign_in(ada)))


def test_a_confirmation_lapses_with_its_code_or_its_person(ada, clock):
    late, left = Login(), Login()
    late.answer(sign_in(ada)), left.answer(sign_in(ada))
    change_person(ada.model, active=False, actor=None)
    assert error(left.poll()) == "access_denied"
    clock(minutes=10)
    assert error(late.poll()) == "expired_token"
    assert not Agent.objects.exists()


def test_a_declined_login_gets_nothing_and_nobody_else_can_confirm_it(ada, reviewer):
    login = Login()
    assert "Declined" in text(login.answer(sign_in(ada), "decline"))
    assert "wrong, used or expired" in text(login.answer(sign_in(reviewer)))
    assert error(login.poll()) == "access_denied"
    assert (Agent.objects.count(), len(recorded("enrolment.declined"))) == (0, 1)


def test_confirming_takes_a_recent_sign_in_and_a_form(ada):
    login, form = Login(), {"confirm": ""}
    form["user_code"] = login.code
    assert "/accounts/login/" in Client().post("/enrol/", form)["Location"]
    assert (
        "/accounts/login/"
        in Client(headers={"Authorization": f"Bearer {ada.secret}"}).post("/enrol/", form).url
    )
    assert "/accounts/confirm/" in ada.signed_in().post("/enrol/", form)["Location"]
    browser = sign_in(ada)
    browser.get("/enrol/", form)
    browser.handler.enforce_csrf_checks = True
    assert browser.post("/enrol/", form).status_code == 403
    assert error(login.poll()) == "authorization_pending"


def test_a_row_changed_in_the_database_confirms_nothing(ada, reviewer):
    login = Login()
    login.answer(sign_in(reviewer))
    DeviceCode.objects.update(person=ada.model)
    assert error(login.poll()) == "access_denied"


def test_guessing_codes_is_throttled(ada, clock):
    login, browser = Login(), sign_in(ada)
    for _ in range(device_flow.MAX_TRIES_PER_MINUTE):
        assert "wrong, used or expired" in text(browser.get("/enrol/?user_code=AAAA-AAAA"))
    assert "too many codes" in text(login.answer(browser))
    clock(minutes=1)
    assert "Confirmed" in text(login.answer(browser))


def test_strangers_can_start_only_so_many_logins(ada, clock, monkeypatch):
    monkeypatch.setattr(device_flow, "MAX_OPEN_CODES_PER_ADDRESS", 2)
    monkeypatch.setattr(device_flow, "MAX_OPEN_CODES", 3)
    entries = Entry.objects.count()
    addresses = [f"192.0.2.{number}" for number in (1, 1, 1, 2, 3)]
    assert [post_form("device-code", address=each).status_code for each in addresses] == [
        200,
        200,
        429,
        200,
        429,
    ]
    clock(minutes=21)
    Login()
    assert (DeviceCode.objects.count(), Entry.objects.count()) == (1, entries)


def test_bad_input_gets_oauths_errors(ada):
    for machine in ("x" * 101, "a\0b", "a\nb", "\u202eb", ["a", "b"]):
        assert error(post_form("device-code", machine=machine)) == "invalid_request"
    assert error(Client().post("/api/v1/enrolment/device-code", {}, "application/json")) == "invalid_request"
    assert error(post_form("token", grant_type=GRANT_TYPE)) == "invalid_request"
    assert error(post_form("token", grant_type="password", device_code="x")) == "unsupported_grant_type"
    assert error(post_form("token", grant_type=GRANT_TYPE, device_code="é" * 5000)) == "invalid_grant"
    assert not DeviceCode.objects.exists()
    page = sign_in(ada).get("/enrol/", {"user_code": Login("<b>mine</b>").code})
    assert b"&lt;b&gt;mine" in page.content


def test_any_person_and_machine_make_a_name(ada):
    Bot("ADA-laptop")
    assert [Laptop(ada, each).name for each in ("laptop", "", "Ünï code " * 10)] == [
        "ada-laptop-2",
        "ada-machine",
        "ada-uni-code-uni-code-uni-code-uni",
    ]
    ada.model.username = "李"
    assert device_flow._choose_name(ada.model, "電脳") == f"user{ada.model.pk}-machine"


def test_logging_in_again_keeps_the_agent_and_what_an_admin_set(ada, reviewer):
    first = Laptop(ada)
    amend_agent(first.model, policy="default", actor=None)
    again = Laptop(ada, previous_key=first.secret)
    assert (again.name, again.model.policy, works(first), works(again)) == (
        "ada-laptop",
        "default",
        False,
        True,
    )

    namesake = Laptop(ada, previous_key=first.secret)  # A key that has ended proves nothing.
    assert (namesake.name, works(again)) == ("ada-laptop-2", True)
    handed_on = Laptop(reviewer, previous_key=again.secret)
    assert (handed_on.name, works(again)) == ("reviewer-laptop", False)
    shared = Bot(owner=ada)
    assert Laptop(ada, previous_key=shared.secret).name != shared.name
    assert works(shared)
    assert verify_live().problem == ""


def test_a_person_has_only_so_many_machines(ada, monkeypatch):
    monkeypatch.setattr(device_flow, "MAX_MACHINES_EACH", 1)
    laptop = Laptop(ada)
    assert "Revoke one" in text(Login().answer(sign_in(ada)))
    assert works(Laptop(ada, previous_key=laptop.secret))


def test_enrolling_again_does_not_shed_a_supervisors_stop(ada, supervisor):
    laptop = Laptop(ada)
    ok(supervisor.post(f"/agents/{laptop.name}/stop"))
    assert Laptop(ada, previous_key=laptop.secret).submit().json()["cause"] == "stopped"
    press(ada.signed_in(), "settings_machine_revoke", laptop.model.pk)
    assert f"{laptop.name} is stopped" in text(Login().answer(sign_in(ada)))
    assert "Resume" in text(supervisor.signed_in().get(f"/agents/{laptop.name}/"))
    ok(supervisor.post(f"/agents/{laptop.name}/resume"))
    assert works(Laptop(ada))


def test_an_admin_saves_a_personal_agents_page_without_its_owner(ada, admin):
    laptop = Laptop(ada)
    press(sign_in(admin), "settings_agent", laptop.model.pk, policy="default")
    laptop.model.refresh_from_db()
    assert (laptop.model.policy, laptop.model.owner) == ("default", ada.model)


def test_a_standing_approval_ends_with_its_agent_and_the_export_replays(ada, tmp_path):
    laptop, lead = Laptop(ada), Person("lead", "supervisor", teams=["security"])
    ok(lead.approve(laptop.ask({"command": "npm install"}), standing={}))
    change_person(ada.model, active=False, actor=None)
    assert ok(lead.get("/standing-approvals"))["results"] == []
    assert make_export(tmp_path).verify()
    assert verify_live().problem == ""


def test_an_owner_sees_and_revokes_their_own_and_changes_nothing_else(ada, reviewer):
    laptop, shared, browser = Laptop(ada), Bot(owner=ada), sign_in(ada)
    waiting = laptop.ask()
    assert laptop.name in text(browser.get("/settings/machines/"))
    assert laptop.name not in text(reviewer.signed_in().get("/settings/machines/"))
    assert press(reviewer.signed_in(), "settings_machine_revoke", laptop.model.pk).status_code == 404
    assert press(browser, "settings_machine_revoke", shared.model.pk).status_code == 404
    for page in ("settings_agent", "settings_agent_observe", "settings_key_add"):
        assert press(browser, page, laptop.model.pk, policy="default", days=1).status_code == 403
    assert refusal(ada.call("PATCH", f"/agents/{laptop.name}", {"policy": "default"}))[0] == 403

    press(ada.signed_in(), "settings_machine_revoke", laptop.model.pk)
    assert "sayso-client login" in laptop.submit().json()["detail"]
    assert stored_state(waiting) == ("cancelled", "agent_ended")
    assert verify_live().problem == ""


@pytest.mark.parametrize("way", ["page", "api", "command", "their own doing"])
def test_a_leavers_personal_agents_end_for_good(ada, admin, way):
    change_person(ada.model, roles=admin.model.roles, actor=None)
    laptop, shared, others = Laptop(ada), Bot(owner=ada), Laptop(admin)
    requests = [laptop.ask(), laptop.ask(LOW), shared.ask(), others.ask()]
    if way == "api":
        ok(admin.call("PATCH", "/people/ada", {"active": False}))
    elif way == "command":
        change_person(ada.model, active=False, actor=None)
    else:
        press((admin if way == "page" else ada).signed_in(), "settings_person_deactivate", ada.model.pk)

    assert [stored_state(each) for each in requests] == [("cancelled", "agent_ended")] * 2 + [
        ("pending", None)
    ] * 2
    change_person(ada.model, active=True, actor=None)
    assert refusal(admin.call("PATCH", f"/agents/{laptop.name}", {"active": True})) == (409, "conflict")
    assert [works(each) for each in (laptop, shared, others)] == [False, True, True]
    assert verify_live().problem == ""


def test_a_call_that_was_on_its_way_when_its_agent_ended_is_not_stored(ada):
    laptop = Laptop(ada)
    change_person(ada.model, active=False, actor=None)
    with pytest.raises(NotPermitted):
        submit_request(Submission(tool="Bash", arguments=MEDIUM), agent=laptop.model)
    with pytest.raises(NotPermitted):
        ask_question("Which branch?", agent=laptop.model)


@pytest.mark.postgresql_only
def test_polls_that_race_get_one_key(ada):
    def poll(_):
        try:
            return login.poll().status_code
        finally:
            connection.close()

    login = Login()
    login.answer(sign_in(ada))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(poll, range(4))) == [200, 400, 400, 400]
    assert Key.objects.filter(user=None).count() == 1


def test_an_enrolled_agent_may_neither_touch_its_login_nor_make_another(ada):
    laptop = Laptop(ada)
    calls = [
        ("Bash", {"command": "cat ~/.config/sayso-client/login.json"}),
        ("Bash", {"command": "sayso-client login https://sayso.example.com"}),
        ("Read", {"file_path": "/home/ada/.config/sayso-client/login.json"}),
        ("Write", {"file_path": "/Users/ada/.config/sayso-client/login.json", "content": "{}"}),
    ]
    assert {laptop.ask(arguments, tool=tool)["cause"] for tool, arguments in calls} == {"forbidden"}
