from functools import partial

import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions.invitations import accept_invitation, invite, make_first_run_link
from accounts.actions.people import change_person
from accounts.actions.teams import add_team
from accounts.authentication import authenticated_recently
from accounts.models import Invitation, Role, User
from audit.models import Payload
from core.errors import Refusal
from tests.accounts.support import press, recorded, secret_on, text, who
from tests.support.cast import PASSWORD, Person
from tests.support.processes import at_once, free_port


def join(link, name="newcomer", browser=None, **fields):
    given = {"username": name, "password1": PASSWORD, "password2": PASSWORD, **fields}
    return (browser or Client()).post(link, given)


def token_of(link):
    return link.split("/")[-2]


@pytest.fixture
def link(admin):
    return invite("new@example.com", roles=[Role.REVIEWER], teams=["ops"], actor=admin.model)


def test_the_first_run_link_makes_one_person_with_every_role(db):
    link = make_first_run_link()
    done = join(link, "first", email="first@example.com")
    assert (done.url, who(done.client)) == (reverse("welcome"), "first")
    assert authenticated_recently(done.wsgi_request)
    assert join(link, "second").status_code == 404
    assert [(person.roles, person.email) for person in User.objects.all()] == [
        (list(Role), "first@example.com")
    ]
    assert make_first_run_link() is None


def test_the_first_run_link_ends_with_a_restart_or_a_first_account(db):
    old, new = make_first_run_link(), make_first_run_link()
    assert (Client().get(old).status_code, Client().get(new).status_code) == (404, 200)
    Person("made-elsewhere", "reviewer")
    assert join(new).status_code == 404


@pytest.mark.parametrize("first_run", [True, False])
def test_a_raced_link_works_once(db, request, first_run):
    token = token_of(make_first_run_link() if first_run else request.getfixturevalue("link"))

    def accept(number):
        try:
            return accept_invitation(token, name=f"racer-{number}", password=PASSWORD)
        except Refusal:
            return None

    [winner] = filter(None, at_once(*(partial(accept, number) for number in range(8))))
    assert list(User.objects.filter(username__startswith="racer")) == [winner]
    assert len(recorded("invitation.accepted")) == 1


def test_without_a_mail_server_the_admin_gets_a_link_to_pass_on(console, admin, mailoutbox):
    add_team("ops", actor=None)
    link = secret_on(
        press(console, "settings_invite", email="new@example.com", roles=["supervisor"], teams=["ops"])
    )
    assert not mailoutbox
    assert token_of(link) not in str([Invitation.objects.values().get(), *Payload.objects.values()])
    assert who(join(link).client) == "newcomer"
    person = User.objects.get(username="newcomer")
    assert recorded("user.created")[-1] == {
        "actor": admin.model.actor,
        "user": person.pk,
        "roles": ["supervisor"],
        "teams": ["ops"],
        "active": True,
    }
    assert recorded("invitation.created")[0]["roles"] == ["supervisor"]


def test_with_a_mail_server_the_link_is_sent_as_well(console, mail_server):
    page = press(console, "settings_invite", email="new@example.com", roles=["reviewer"])
    [message] = mail_server
    assert message.to == ["new@example.com"]
    assert secret_on(page) in message.body.splitlines()


def test_the_link_survives_a_mail_server_that_is_down(console, settings):
    settings.EMAIL_ENABLED, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    page = press(console, "settings_invite", email="new@example.com", roles=["reviewer"])
    assert "did not take the message" in text(page)
    assert who(join(secret_on(page)).client) == "newcomer"


def test_an_invited_person_chooses_neither_address_nor_roles(link):
    join(link, email="chief@example.com", roles=["admin"])
    person = User.objects.get(username="newcomer")
    assert (person.email, person.roles) == ("new@example.com", ["reviewer"])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "ADMIN"}, "already has that user name"),
        ({"name": "admin@example.com"}, "somebody else's e-mail address"),
        ({"name": "<b>"}, "A user name has letters"),
        ({"name": "x" * 151}, "at most 150"),
        ({"password2": "another one entirely"}, "differ"),
        ({"password1": "password", "password2": "password"}, "too common"),
    ],
)
def test_a_mistake_is_explained_and_leaves_the_link_working(link, fields, words):
    assert words in text(join(link, **fields))
    assert who(join(link).client) == "newcomer"


def test_opening_a_link_does_not_use_it(link):
    assert Client().get(link).status_code == Client().head(link).status_code == 200
    assert who(join(link).client) == "newcomer"


def test_joining_in_the_admins_browser_signs_the_admin_out(link, console):
    assert who(join(link, browser=console).client) == "newcomer"
    assert len(recorded("user.signed_out")) == 1


def test_a_link_lapses_after_a_week(clock, link):
    clock(days=7)
    assert join(link).status_code == 404


def test_a_link_lapses_when_its_sender_is_no_longer_an_admin(link, admin):
    Person("successor", "admin")
    change_person(admin.model, roles=[], actor=None)
    assert join(link).status_code == 404


def test_a_link_can_be_replaced_or_withdrawn(link, console):
    newer = secret_on(press(console, "settings_invite", email="NEW@example.com", roles=["auditor"]))
    assert join(link).status_code == 404
    press(console, "settings_withdraw", Invitation.objects.get().pk)
    assert join(newer).status_code == 404
    assert len(recorded("invitation.withdrawn")) == 2


def test_somebody_with_an_account_is_not_invited_again(console):
    page = press(console, "settings_invite", email="Admin@example.com", roles=["reviewer"])
    assert "already has an account" in text(page)
    assert not Invitation.objects.exists()
