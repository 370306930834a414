"""Ways in that people take after something has gone wrong, or been left out."""

import re

from django.test import Client
from django.urls import reverse

from accounts.actions.people import change_person, set_password
from accounts.actions.second_factors import reset_second_factors
from accounts.models import User
from tests.accounts.support import add_app, code_for, press, secret_on, sign_in, text, try_password, who


def test_a_browser_at_the_code_step_signs_in_again_after_a_reset(reviewer, admin):
    add_app(sign_in(reviewer))
    waiting = sign_in(reviewer)
    reset_second_factors(reviewer.model, actor=admin.model)
    page = waiting.get(reverse("mfa_authenticate"), follow=True)
    assert "have been reset. Sign in again." in text(page)
    assert who(try_password("reviewer", browser=waiting).client) == "reviewer"


def test_an_address_signs_in_and_shares_its_count_of_failures_until_a_new_password(reviewer):
    assert who(try_password("Reviewer@Example.com").client) == "reviewer"
    for login in ["reviewer"] * 3 + ["reviewer@example.com"] * 2:
        try_password(login, "wrong")
    assert "Too many failed attempts" in text(try_password("reviewer"))
    set_password(reviewer.model, "a brand new password")
    assert who(try_password("reviewer", "a brand new password", browser=Client()).client) == "reviewer"


def test_an_admin_adds_the_address_that_they_left_out(admin):
    change_person(admin.model, email="", actor=None)
    press(sign_in(admin), "settings_person", admin.model.pk, email="me@example.com", roles=["admin"])
    assert User.objects.get().email == "me@example.com"


def test_an_apps_secret_stays_until_it_is_used_and_a_second_click_shows_the_codes(reviewer):
    browser, path = sign_in(reviewer), reverse("mfa_activate_totp")
    secret, page = secret_on(browser.get(path)), browser.get(path)
    assert secret_on(page) == secret
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', text(page))[1]
    form = {"csrfmiddlewaretoken": token, "code": code_for(secret)}
    codes = secret_on(browser.post(path, form))
    assert len(codes.split()) == 10
    assert secret_on(browser.post(path, form)) == codes

    press(browser, "settings_factor_remove", reviewer.model.authenticator_set.get(type="totp").pk)
    assert secret_on(browser.get(path)) != secret
