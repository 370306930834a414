import pytest
from django.urls import reverse

from accounts.actions.people import change_person
from accounts.models import Agent
from tests.accounts.support import press, recorded, secret_on, text
from tests.support.cast import Bot, Caller, ok, refusal


def test_an_added_agent_can_ask_with_the_key_shown(console, reviewer):
    details = {"owner": reviewer.model.pk, "team": "ops", "environments": "staging, production,"}
    key = secret_on(press(console, "settings_agent_add", name="builder", **details))
    request = ok(Caller(key).post("/requests", {"tool": "deploy"}))
    assert (request["agent"], request["environment"]) == ("builder", "staging")
    [entry] = recorded("agent.created")
    assert (entry["owner"], entry["team"]) == (reviewer.model.pk, "ops")
    assert entry["environments"] == ["staging", "production"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "Me"}, "reserved"),
        ({"name": "a/b"}, "letters, digits"),
        ({"name": "DEPLOY-BOT"}, "already has that name"),
        ({"name": "new", "environments": "prod\u202e"}, "cannot be an environment"),
        ({"name": "new", "team": "unheard-of"}, "valid choice"),
    ],
)
def test_a_mistake_is_explained_and_adds_nothing(console, agent, fields, words):
    assert words in text(press(console, "settings_agent_add", **fields))
    assert Agent.objects.count() == 1


def test_a_change_binds_the_next_call_and_is_logged_once(console, admin, agent):
    for _ in range(2):
        press(console, "settings_agent", agent.model.pk, environments="staging")
    assert agent.ask(environment="production")["cause"] == "environment"
    [entry] = recorded("agent.changed")
    assert (entry["actor"], entry["team"], entry["environments"]) == (admin.model.actor, None, ["staging"])


def test_an_agent_keeps_an_owner_who_has_left(console, reviewer):
    bot = Bot(owner=reviewer)
    change_person(reviewer.model, active=False, actor=None)
    page = console.get(reverse("settings_agent", args=[bot.model.pk]))
    assert f'<option value="{reviewer.model.pk}" selected>' in text(page)


def test_a_deactivated_agent_cannot_use_its_approval(console, agent, reviewer):
    request = ok(reviewer.approve(agent.ask()))
    press(console, "settings_agent_deactivate", agent.model.pk)
    assert refusal(agent.redeem(request)) == (401, "unauthenticated")
    press(console, "settings_agent_reactivate", agent.model.pk)
    assert ok(agent.redeem(request))["proceed"]
    assert [entry["active"] for entry in recorded("agent.changed")] == [False, True]


def test_observe_mode_starts_on_the_agents_page_and_ends_without_a_recent_sign_in(console, admin, agent):
    assert "Observed until" in text(press(console, "settings_agent_observe", agent.model.pk, days=7))
    press(console, "settings_agent", agent.model.pk, team="ops")
    assert agent.ask()["cause"] == "observed"
    assert "Observed until" not in text(press(admin.signed_in(), "settings_agent_enforce", agent.model.pk))
    assert agent.ask()["status"] == "pending"
    entries = recorded("observation.started") + recorded("observation.ended")
    assert [entry["actor"] for entry in entries] == [admin.model.actor] * 2


def test_an_agent_can_be_added_in_observe_mode(console):
    key = secret_on(press(console, "settings_agent_add", name="builder", observe_days=3))
    assert ok(Caller(key).post("/requests", {"tool": "deploy"}))["cause"] == "observed"


@pytest.mark.parametrize("days", ["", "0", "91", "1.5"])
def test_a_bad_number_of_days_starts_nothing(console, agent, days):
    assert "from 1 to 90" in text(press(console, "settings_agent_observe", agent.model.pk, days=days))
    assert recorded("observation.started") == []
