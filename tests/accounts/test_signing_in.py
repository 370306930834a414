import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions.people import change_person
from accounts.models import User
from audit.models import Payload
from tests.accounts.support import press, recorded, sign_in, text, try_password, who
from tests.support.cast import PASSWORD


def test_signing_in_and_out_is_logged(reviewer):
    browser = sign_in(reviewer)
    assert who(browser) == "reviewer"
    press(browser, "account_logout")
    assert who(browser) is None
    entry = {"actor": reviewer.model.actor, "user": reviewer.model.pk}
    assert recorded("user.signed_in") == [entry | {"methods": ["password"]}]
    assert recorded("user.signed_out") == [entry | {"methods": []}]


def test_the_sign_in_page_opens_before_anyone_exists(db):
    assert "the link that the server printed" in text(Client().get("/accounts/login/"))


def test_a_wrong_password_is_logged_but_an_unknown_name_is_not(reviewer):
    assert "do not match" in text(try_password("reviewer", "wrong"))
    assert "do not match" in text(try_password(PASSWORD, "reviewer"))
    assert recorded("user.sign_in_failed") == [
        {"actor": "system", "user": reviewer.model.pk, "methods": ["password"]}
    ]
    assert not Payload.objects.filter(text__contains=PASSWORD).exists()


def test_five_failures_lock_a_name_for_five_minutes_however_it_is_reached(reviewer, clock):
    for number, name in enumerate(["reviewer", "Reviewer", "REVIEWER", "reviewer", "reviewer"]):
        try_password(
            name, "wrong", headers={"Host": f"localhost:{8000 + number}"}, REMOTE_ADDR=f"127.0.0.{number + 2}"
        )
    assert "Too many failed attempts" in text(try_password("reviewer"))
    clock(minutes=5, seconds=1)
    assert who(sign_in(reviewer)) == "reviewer"


def test_one_address_cannot_try_many_names(reviewer, clock):
    pages = [try_password(f"guess-{number}", "wrong") for number in range(31)]
    assert "do not match" in text(pages[19])
    assert "Too many failed attempts" in text(pages[20])
    assert pages[30].status_code == 429
    assert "Too many attempts · Sayso" in text(pages[30])


def test_a_deactivated_person_cannot_sign_in(reviewer):
    change_person(reviewer.model, active=False, actor=None)
    page = try_password("reviewer", follow=True)
    assert "has been deactivated" in text(page)
    assert who(page.client) is None
    assert len(recorded("user.sign_in_failed")) == 1


@pytest.mark.parametrize(
    "name", ["a\x00b", "x" * 5000, "", "' OR 1=1 --"], ids=["nul", "long", "empty", "quotes"]
)
def test_an_impossible_name_is_an_error_on_the_form(db, name):
    assert "errorlist" in text(try_password(name))


def test_signing_in_never_leads_to_another_site(reviewer):
    given = {"login": "reviewer", "password": PASSWORD, "next": "https://elsewhere.example/"}
    assert Client().post(reverse("account_login"), given).url == "/"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "path",
    [
        "signup/",
        "signup/passkey/",
        "email/",
        "password/set/",
        "login/code/",
        "3rdparty/",
        "3rdparty/signup/",
        "oidc/",
    ],
)
def test_nobody_can_sign_up_or_choose_another_address(reviewer, path):
    fields = {"username": "new", "email": "new@example.com", "password1": PASSWORD, "password2": PASSWORD}
    for browser in (Client(), sign_in(reviewer)):
        assert browser.get(f"/accounts/{path}").status_code == 404
        assert browser.post(f"/accounts/{path}", fields).status_code in (404, 405)
    assert list(User.objects.values_list("email", flat=True)) == ["reviewer@example.com"]
