from functools import partial

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts import urls
from accounts.actions.people import add_person, change_person
from accounts.models import Team, User
from core.errors import NotPermitted, Refusal
from tests.accounts.support import press, recorded, sign_in, text, who
from tests.support.cast import Bot, Person, refusal
from tests.support.database import logged
from tests.support.processes import at_once


def attempt(action, *args, **kwargs):
    try:
        return action(*args, **kwargs)
    except Refusal:
        return None


def test_a_change_is_logged_with_everything_the_person_then_has(console, admin, reviewer, outsider):
    pk = reviewer.model.pk
    for _ in range(2):
        press(
            console,
            "settings_person",
            pk,
            email="r@example.com",
            roles=["auditor"],
            teams=["ops", "marketing"],
        )
    assert recorded("user.changed") == [
        {
            "actor": admin.model.actor,
            "user": pk,
            "roles": ["auditor"],
            "teams": ["marketing", "ops"],
            "active": True,
        }
    ]
    assert User.objects.get(pk=pk).email == "r@example.com"


def test_taking_a_role_away_acts_at_once(console, reviewer, agent):
    request = agent.ask()
    press(console, "settings_person", reviewer.model.pk)
    assert refusal(reviewer.approve(request)) == (404, "not_found")


def test_deactivation_stops_tokens_and_ends_sessions_for_good(console, reviewer):
    browser = sign_in(reviewer)
    press(console, "settings_person_deactivate", reviewer.model.pk)
    assert refusal(reviewer.get("/requests")) == (401, "unauthenticated")
    press(console, "settings_person_reactivate", reviewer.model.pk)
    assert reviewer.get("/requests").status_code == 200
    assert (who(browser), who(console)) == (None, "admin")
    assert [entry["active"] for entry in recorded("user.changed")] == [False, True]


@pytest.mark.parametrize("page", ["settings_person", "settings_person_deactivate"])
def test_the_last_admin_cannot_be_removed(console, admin, page):
    change_person(Person("former", "admin").model, active=False, actor=None)
    assert "is the last admin" in text(press(console, page, admin.model.pk, roles=["reviewer"]))
    assert User.objects.get(pk=admin.model.pk, is_active=True).roles == ["admin"]


@pytest.mark.parametrize("actors", [(0, 1), (1, 0)], ids=["themselves", "each other"])
def test_two_admins_who_go_at_once_leave_one(db, actors):
    admins = [Person(name, "admin").model for name in ("one", "two")]
    at_once(*(partial(attempt, change_person, admins[n], roles=[], actor=admins[actors[n]]) for n in (0, 1)))
    assert User.objects.filter(is_admin=True).count() == 1


def test_a_name_taken_twice_at_once_is_refused_once(db):
    made = at_once(*[partial(attempt, add_person, "twin", roles=[], actor=None)] * 6)
    assert len(list(filter(None, made))) == len(recorded("user.created")) == 1


def test_not_even_an_admin_changes_their_own_address(console, admin):
    press(console, "settings_person", admin.model.pk, email="other@example.com", roles=["admin"])
    with pytest.raises(Refusal, match="another admin"):
        change_person(admin.model, email="other@example.com", actor=admin.model)
    assert User.objects.get().email == "admin@example.com"


def test_two_people_cannot_share_an_address(console, reviewer):
    page = press(console, "settings_person", reviewer.model.pk, email="ADMIN@example.com", roles=["auditor"])
    assert "already has that e-mail address" in text(page)
    assert User.objects.get(pk=reviewer.model.pk).team_names == ["ops"]


def test_somebody_who_was_an_admin_a_moment_ago_changes_nothing(admin, reviewer):
    former = Person("former", "admin").model
    change_person(former, roles=[], actor=None)
    with pytest.raises(NotPermitted):
        change_person(reviewer.model, active=False, actor=former)


def test_only_admins_reach_any_administration_page(db):
    browser = sign_in(Person("everything-else", "reviewer", "supervisor", "auditor"))
    entries = len(logged())
    for route in urls.administration:
        url = reverse(route.name, args=[1] * len(route.pattern.converters))
        assert browser.get(url).status_code == browser.post(url).status_code == 403, url
        assert Client().post(url).url.startswith(reverse("account_login")), url
    assert len(logged()) == entries


def test_an_id_that_nothing_has_is_not_found(console):
    for route in urls.administration:
        if route.pattern.converters:
            assert console.post(reverse(route.name, args=[10**30])).status_code == 404, route.name


def test_teams_are_added_and_only_unused_ones_removed(console, reviewer):
    assert "letters, digits" in text(press(console, "settings_teams", name="no spaces"))
    assert "already" in text(press(console, "settings_teams", name="OPS"))
    press(console, "settings_teams", name="Finance")
    for team in Team.objects.all():
        press(console, "settings_team_remove", team.pk)
    assert [team.name for team in Team.objects.all()] == ["ops"]
    assert [entry.team for entry in logged(type="team.removed")] == ["finance"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("page", ["settings_people", "settings_teams", "settings_agents"])
def test_lists_take_a_fixed_number_of_queries(console, page):
    counts = []
    for size in (1, 5):
        for name in (f"n{size}-{number}" for number in range(size)):
            Bot(name, owner=Person(name, "reviewer", teams=[name]), team=name)
            press(console, "settings_invite", email=f"{name}@example.org", roles=["reviewer"], teams=[name])
        with CaptureQueriesContext(connection) as queries:
            assert name in text(console.get(reverse(page)))
        counts.append(len(queries))
    assert counts[0] == counts[1]
