"""A form that was drawn before somebody else's change cannot undo it."""

from html.parser import HTMLParser

import pytest
from django.urls import reverse

from accounts.models import Agent, User
from approvals.models import MediaOrigin
from notifications import actions
from notifications.audience import mailbox_of
from notifications.models import Destination, Kind
from tests.accounts.support import text
from tests.support.cast import Person
from tests.support.database import logged


class Form(HTMLParser):
    """What a browser would send from a page's fields, if nobody touched them."""

    def __init__(self, page):
        super().__init__()
        self.values, self.name = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("select", "textarea"):
            self.name = given.get("name")
        elif tag == "option" and "selected" in given:
            self.values[self.name] = [given["value"]]
        elif tag == "input" and "name" in given and (given.get("type") != "checkbox" or "checked" in given):
            self.values.setdefault(given["name"], []).append(given.get("value", "on" * ("checked" in given)))

    def handle_data(self, data):
        if self.lasttag == "textarea":
            self.values.setdefault(self.name, [data])


@pytest.fixture
def collide(console):
    """Open a form twice, and save both. Returns the second's refusal, after saving that as it stands."""

    def run(path, *, first, second):
        opened = Form(console.get(path)).values
        assert console.post(path, opened | first).status_code == 302
        entries = len(logged())
        refused = console.post(path, opened | second)
        assert "Nothing was saved" in text(refused)
        assert len(logged()) == entries
        assert console.post(path, Form(refused).values).status_code == 302
        return text(refused)

    return run


def test_a_role_that_was_taken_away_stays_away(collide):
    person = Person("sam", "reviewer", "supervisor", teams=["ops"])
    path = reverse("settings_person", args=[person.model.pk])
    said = collide(path, first={"roles": ["reviewer"]}, second={"email": "new@example.com"})
    assert "Roles: changed from “reviewer”, “supervisor” to “reviewer”." in said
    saved = User.objects.get(username="sam")
    assert (saved.roles, saved.team_names, saved.email) == (["reviewer"], ["ops"], "new@example.com")


def test_an_agents_limits_stay(collide, agent, admin):
    path = reverse("settings_agent", args=[agent.model.pk])
    first = {"environments": "staging", "owner": admin.model.pk, "trust_on_behalf_of": "on"}
    said = collide(path, first=first, second={"team": ""})
    assert "Owner: changed from none to “admin”. Environments: changed from none to “staging”." in said
    saved = Agent.objects.get()
    assert (saved.environments, saved.trust_on_behalf_of, saved.team) == (["staging"], True, None)


def test_a_destination_stays_narrowed(collide, reviewer):
    choices = actions.Choices(name="List", topics=["audit.checkpoint"])
    destination, _ = actions.add_destination(Kind.EMAIL, "list@example.com", choices, actor=None)
    collide(
        reverse("edit_destination", args=[destination.pk]), first={"teams": "ops"}, second={"name": "New"}
    )
    assert Destination.objects.values_list("name", "teams").get() == ("New", ["ops"])


def test_a_destination_keeps_a_team_that_does_not_exist(console):
    choices = actions.Choices(name="List", topics=["audit.checkpoint"], teams=["gone"])
    destination, _ = actions.add_destination(Kind.EMAIL, "list@example.com", choices, actor=None)
    path = reverse("edit_destination", args=[destination.pk])
    console.post(path, Form(console.get(path)).values | {"name": "New"})
    assert Destination.objects.values_list("name", "teams").get() == ("New", ["gone"])


def test_media_origins_and_preferences_are_guarded_alike(collide, admin):
    origins = "https://a.example.com\r\nhttps://b.example.com"
    collide(reverse("media_origins"), first={"origins": origins}, second={"origins": "https://c.example.com"})
    assert list(map(str, MediaOrigin.objects.all())) == origins.split()
    collide(reverse("notification_preferences"), first={"lowest_risk": "high"}, second={})
    assert mailbox_of(admin.model).lowest_risk == "high"


@pytest.mark.parametrize("seen", ["[1]", '{"origins": 1}', "{"])
def test_a_damaged_form_saves_nothing(console, seen):
    page = console.post(reverse("media_origins"), {"origins": "https://a.example.com", "seen": seen})
    assert (page.status_code, MediaOrigin.objects.count()) == (200, 0)
