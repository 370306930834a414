import re

import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions.people import change_person
from tests.accounts.support import add_app, press, recorded, sign_in, text, try_password, who
from tests.support.cast import PASSWORD

NEW = "a much longer phrase"
TWICE = {"password1": NEW, "password2": NEW}


@pytest.fixture
def link(reviewer, mail_server):
    Client().post(
        reverse("password_forgotten"), {"email": "Reviewer@example.com"}, headers={"Host": "localhost:1"}
    )
    return re.search(r"http\S+", mail_server[0].body)[0]


def test_a_new_password_signs_out_every_other_browser(reviewer):
    here, there = sign_in(reviewer), sign_in(reviewer)
    press(here, "settings_password", current=PASSWORD, **TWICE)
    assert (who(here), who(there)) == ("reviewer", None)
    assert who(try_password("reviewer", NEW).client) == "reviewer"
    assert recorded("user.password_changed") == [{"actor": reviewer.model.actor, "user": reviewer.model.pk}]


def test_the_current_password_is_needed_and_cannot_be_guessed_at_speed(clock, reviewer):
    browser = sign_in(reviewer)
    pages = [press(browser, "settings_password", current="wrong", **TWICE) for _ in range(6)]
    assert "not your password" in text(pages[0])
    assert pages[5].status_code == 429
    assert not recorded("user.password_changed")


def test_without_a_mail_server_there_is_no_reset(db, client):
    assert "Forgot" not in text(client.get(reverse("account_login")))
    assert client.get(reverse("password_forgotten")).status_code == 404


def test_a_reset_link_is_built_from_the_base_url_and_works_once(link, settings, client):
    assert link.startswith(f"{settings.BASE_URL}/accounts/")
    assert "Forgot" in text(client.get(reverse("account_login")))
    assert client.get(link).status_code == 200
    client.post(link, TWICE)
    assert client.post(link, TWICE).status_code == 404
    assert who(try_password("reviewer", NEW).client) == "reviewer"
    assert len(recorded("user.password_reset_sent")) == len(recorded("user.password_changed")) == 1


def test_a_reset_link_lasts_an_hour(clock, link, client):
    clock(minutes=61)
    assert client.get(link).status_code == 404


@pytest.mark.parametrize("change", [{"active": False}, {"email": "moved@example.com"}])
def test_a_reset_link_ends_when_the_account_changes(link, reviewer, client, change):
    change_person(reviewer.model, **change, actor=None)
    assert client.post(link, TWICE).status_code == 404


def test_a_reset_does_not_get_past_a_second_factor(reviewer, request, client):
    add_app(sign_in(reviewer))
    client.post(request.getfixturevalue("link"), TWICE)
    assert try_password("reviewer", NEW, browser=client).url == reverse("mfa_authenticate")
    assert who(client) is None


def test_an_unknown_address_gets_the_same_page_and_no_mail(db, mail_server, client):
    assert "Check your mail" in text(press(client, "password_forgotten", email="nobody@example.com"))
    assert not mail_server


def test_nobody_can_be_flooded_with_reset_mail(clock, reviewer, mail_server, client):
    pages = [press(client, "password_forgotten", email="reviewer@example.com") for _ in range(7)]
    assert (len(mail_server), pages[-1].status_code) == (5, 429)
