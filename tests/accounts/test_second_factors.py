import json

import pytest
from allauth.mfa.models import Authenticator
from django.test import Client
from django.urls import reverse
from fido2.utils import websafe_encode

from audit import log
from core.errors import LogError
from tests.accounts.support import add_app, code_for, press, recorded, secret_on, sign_in, text, who
from tests.support.cast import refusal


def app_id():
    return Authenticator.objects.get(type="totp").pk


def finish_with(person, code):
    browser = sign_in(person)
    assert who(browser) is None
    press(browser, "mfa_authenticate", code=code)
    return who(browser)


def test_with_an_app_a_password_is_not_enough_and_a_code_works_once(clock, reviewer):
    secret, _ = add_app(sign_in(reviewer))
    assert [finish_with(reviewer, code) for code in ("12345", code_for(secret), code_for(secret))] == [
        None,
        "reviewer",
        None,
    ]
    assert [entry["kind"] for entry in recorded("user.second_factor_added")] == ["totp", "recovery_codes"]
    assert recorded("user.signed_in")[-1]["methods"] == ["password", "totp"]
    assert len(recorded("user.sign_in_failed")) == 2


def test_codes_cannot_be_guessed_at_speed(clock, reviewer):
    secret, _ = add_app(sign_in(reviewer))
    for _ in range(5):
        finish_with(reviewer, "12345")
    assert finish_with(reviewer, code_for(secret)) is None


def test_a_wrong_code_sets_nothing_up(reviewer):
    browser = sign_in(reviewer)
    secret = secret_on(browser.get(reverse("mfa_activate_totp")))
    page = press(browser, "mfa_activate_totp", code="12345")
    assert "not accepted" in text(page)
    assert secret_on(page) == secret
    assert not Authenticator.objects.exists()


def test_the_database_alone_does_not_give_codes(reviewer):
    browser = sign_in(reviewer)
    secret, _ = add_app(browser)
    assert secret not in str([*Authenticator.objects.values(), dict(browser.session)])


def test_a_factor_that_cannot_be_logged_is_not_added(reviewer, monkeypatch):
    browser = sign_in(reviewer)
    monkeypatch.setattr(log.Head, "is_sealed", False)
    with pytest.raises(LogError):
        add_app(browser)
    assert not Authenticator.objects.exists()


def test_recovery_codes_are_shown_once_work_once_and_can_be_renewed(reviewer):
    browser = sign_in(reviewer)
    _, codes = add_app(browser)
    assert codes[0] not in text(browser.get(reverse("mfa_view_recovery_codes")))
    assert [finish_with(reviewer, codes[0]) for _ in range(2)] == ["reviewer", None]
    assert "You have 9 left" in text(browser.get(reverse("settings_security")))
    fresh = secret_on(press(browser, "settings_codes_renew")).split()
    assert [finish_with(reviewer, code) for code in (codes[1], fresh[0])] == [None, "reviewer"]
    assert [entry["kind"] for entry in recorded("user.second_factor_removed")] == ["recovery_codes"]


def test_the_first_factor_ends_sessions_that_never_showed_it(reviewer):
    here, there = sign_in(reviewer), sign_in(reviewer)
    add_app(here)
    assert (who(here), who(there)) == ("reviewer", None)


def test_only_its_owner_removes_a_factor_and_the_codes_go_with_the_last(reviewer, outsider):
    browser = sign_in(reviewer)
    add_app(browser)
    press(sign_in(outsider), "settings_factor_remove", app_id())
    press(browser, "settings_factor_remove", app_id())
    assert who(sign_in(reviewer)) == "reviewer"
    assert [(entry["actor"], entry["kind"]) for entry in recorded("user.second_factor_removed")] == [
        (reviewer.model.actor, "totp"),
        (reviewer.model.actor, "recovery_codes"),
    ]


def test_an_admin_resets_somebody_who_lost_their_device(console, admin, reviewer):
    lost_phone = sign_in(reviewer)
    add_app(lost_phone)
    press(console, "settings_person_reset", reviewer.model.pk)
    assert (who(lost_phone), who(sign_in(reviewer))) == (None, "reviewer")
    assert {entry["actor"] for entry in recorded("user.second_factor_removed")} == {admin.model.actor}


def test_an_admin_does_not_reset_themselves(console, admin):
    add_app(console)
    assert "Another admin" in text(press(console, "settings_person_reset", admin.model.pk))
    assert Authenticator.objects.count() == 2


@pytest.mark.sqlite_only
@pytest.mark.parametrize("credential", [None, 1, [1], "x", {"id": 1}, {"response": {"userHandle": "!"}}])
def test_a_malformed_passkey_is_refused(reviewer, credential):
    browser, given = sign_in(reviewer), {"credential": json.dumps(credential)}
    assert press(Client(), "mfa_login_webauthn", **given).status_code == 400
    assert press(browser, "mfa_add_webauthn", **given).status_code == 400
    assert not Authenticator.objects.exists()


def test_somebody_elses_passkey_is_refused_and_logged(reviewer):
    add_app(sign_in(reviewer))
    browser = sign_in(reviewer)
    browser.get(reverse("mfa_authenticate"))
    seen = json.dumps({"type": "webauthn.get", "challenge": "AAAA", "origin": "https://testserver"})
    answer = {"clientDataJSON": websafe_encode(seen.encode()), "authenticatorData": websafe_encode(bytes(37))}
    credential = {"id": "AAAA", "rawId": "AAAA", "response": answer | {"signature": "AAAA"}}
    press(browser, "mfa_authenticate", credential=json.dumps(credential))
    assert who(browser) is None
    assert [entry["methods"] for entry in recorded("user.sign_in_failed")] == [["webauthn"]]


class TestWhenRequired:
    @pytest.fixture(autouse=True)
    def required(self, settings):
        settings.REQUIRE_SECOND_FACTOR = True

    def test_pages_lead_to_setting_one_up(self, admin):
        browser = sign_in(admin)
        for path in (
            "/",
            reverse("settings_people"),
            reverse("settings_tokens"),
            reverse("settings_password"),
        ):
            assert browser.get(path).url == browser.post(path).url == reverse("settings_security")
        assert "needs a second factor" in text(browser.get(reverse("settings_security")))
        add_app(browser)
        assert browser.get(reverse("settings_people")).status_code == 200

    def test_the_api_refuses_sessions_and_tokens_until_there_is_one(self, reviewer, agent):
        browser, request = sign_in(reviewer), agent.ask()
        assert refusal(browser.get("/api/v1/requests")) == (403, "second_factor_required")
        assert refusal(reviewer.approve(request)) == (403, "second_factor_required")
        add_app(browser)
        assert browser.get("/api/v1/requests").status_code == reviewer.approve(request).status_code == 200

    def test_the_last_one_cannot_be_removed(self, reviewer):
        browser = sign_in(reviewer)
        add_app(browser)
        assert "Add another" in text(press(browser, "settings_factor_remove", app_id()))
        assert Authenticator.objects.count() == 2

    def test_somebody_without_one_can_still_sign_out(self, reviewer):
        browser = sign_in(reviewer)
        press(browser, "account_logout")
        assert who(browser) is None
