import pytest
from django.urls import reverse

from accounts.authentication import authenticated_recently
from tests.accounts.support import add_app, code_for, press, recorded, sign_in, text
from tests.support.cast import PASSWORD
from tests.support.database import logged

CONFIRM = "/accounts/confirm/?next=/welcome/"


def is_recent(browser):
    return authenticated_recently(browser.get(reverse("settings_security")).wsgi_request)


def test_a_sign_in_is_recent_for_fifteen_minutes(clock, reviewer):
    browser = sign_in(reviewer)
    clock(minutes=14)
    assert is_recent(browser)
    clock(minutes=2)
    assert not is_recent(browser)


def test_a_password_confirms(reviewer):
    browser = reviewer.signed_in()
    assert "not your password" in text(browser.post(CONFIRM, {"password": "wrong"}))
    assert not is_recent(browser)
    assert browser.post(CONFIRM, {"password": PASSWORD}).url == "/welcome/"
    assert is_recent(browser)
    assert [entry["methods"] for entry in recorded("user.identity_confirmed")] == [["password"]]


def test_somebody_with_a_second_factor_confirms_with_it_alone(clock, reviewer):
    browser = sign_in(reviewer)
    secret, _ = add_app(browser)
    clock(hours=1)
    browser.post(CONFIRM, {"password": PASSWORD})
    assert not is_recent(browser)
    assert browser.post(CONFIRM, {"code": code_for(secret)}).url == "/welcome/"
    assert is_recent(browser)


def test_guessing_here_is_limited_like_signing_in(reviewer):
    browser = reviewer.signed_in()
    for _ in range(5):
        browser.post(CONFIRM, {"password": "wrong"})
    assert "Too many failed attempts" in text(browser.post(CONFIRM, {"password": PASSWORD}))


def test_confirming_never_leads_to_another_site(reviewer):
    assert (
        reviewer.signed_in().post("/accounts/confirm/?next=//elsewhere.example/", {"password": PASSWORD}).url
        == "/"
    )


def test_a_browser_left_signed_in_can_give_no_access(admin, agent):
    browser, me, bot = admin.signed_in(), admin.model.pk, agent.model.pk
    entries = len(logged())
    for page, *args in [
        ("settings_tokens",),
        ("settings_invite",),
        ("settings_person", me),
        ("settings_person_reactivate", me),
        ("settings_person_reset", me),
        ("settings_agent_add",),
        ("settings_agent", bot),
        ("settings_agent_reactivate", bot),
        ("settings_agent_observe", bot),
        ("settings_key_add", bot),
        ("settings_key_rotate", agent.model.keys.get().pk),
        ("mfa_activate_totp",),
        ("mfa_add_webauthn",),
        ("settings_factor_remove", 1),
        ("settings_codes_renew",),
    ]:
        assert "Nothing has changed yet" in text(press(browser, page, *args)), page
    assert len(logged()) == entries


def test_taking_access_away_needs_no_confirming(admin, agent):
    press(admin.signed_in(), "settings_key_revoke", agent.model.keys.get().pk)
    assert agent.get("/requests").status_code == 401


@pytest.mark.parametrize(
    ("referer", "back"),
    [("http://testserver/settings/tokens/", "http://testserver/settings/tokens/"), ("//x.example", "/")],
)
def test_confirming_returns_to_the_form(reviewer, referer, back):
    browser = reviewer.signed_in()
    asked = browser.post(reverse("settings_tokens"), headers={"Referer": referer})
    assert browser.post(asked.url, {"password": PASSWORD}).url == back
