"""Who reaches which route."""

from itertools import product

import pytest
from django.test import Client

from accounts.actions.keys import revoke_key
from accounts.models import Agent
from tests.approvals.checks import LOW, OTHER, nothing_stored, stored_state
from tests.support import routes
from tests.support.cast import Bot, Caller, ok, refusal


def test_an_agents_key_reaches_no_route_of_the_peoples(agent, admin):
    request, admins_own = agent.ask(), Bot("laptop", owner=admin, personal=True)
    with nothing_stored():
        for caller, route in product((agent, admins_own), routes.FOR_PEOPLE_ONLY):
            assert refusal(route.call(caller, request)) == (403, "permission_denied"), route


def test_a_person_reaches_no_route_of_the_agents(agent, supervisor):
    request = agent.ask(LOW)
    with nothing_stored():
        for route in routes.FOR_AGENTS:
            assert refusal(route.call(supervisor, request)) == (403, "permission_denied"), route


def test_another_agents_request_is_404(agent):
    request, other = agent.ask(LOW), Bot(team="ops")
    with nothing_stored():
        for route in routes.ON_OWN_REQUEST | routes.SHARED_ON_REQUEST:
            assert refusal(route.call(other, request)) == (404, "not_found"), route


@pytest.mark.sqlite_only
def test_no_route_lets_the_wrong_caller_decide(agent, auditor, admin, outsider, supervisor):
    request = agent.ask()
    approval = {"decision": "approve", "revision": 1, "confirm": "CONFIRM"}
    bodies = [
        approval,
        approval | {"decision": "edit", "arguments": OTHER},
        {"decision": "approve", "requests": [{"id": request["id"], "revision": 1}]},
    ]
    posted = [route for route in routes.EVERY if route.method == "POST"]
    with nothing_stored():
        for caller, route, body in product((agent, auditor, admin, outsider), posted, bodies):
            assert route.call(caller, request, body).status_code < 500


def test_every_route_needs_a_credential(agent):
    request = agent.ask()
    for route in routes.EVERY - routes.PUBLIC:
        response = Client().generic(route.method, f"/api/v1{route.path(request)}")
        assert refusal(response) == (401, "unauthenticated"), route
        assert response.headers["WWW-Authenticate"].startswith("Bearer")


@pytest.mark.parametrize("secret", ["", "sayso_agent_0000", "sayso_user_0000", "é" * 5000, "a b"])
def test_an_unknown_key_is_401(db, secret):
    assert refusal(Caller(secret).post("/requests", {"tool": "Bash"})) == (401, "unauthenticated")


def test_a_revoked_key_or_a_retired_agent_redeems_nothing(agent):
    retired = Bot()
    requests = {bot: bot.ask(LOW) for bot in (agent, retired)}
    revoke_key(agent.model.keys.get(), actor=None)
    Agent.objects.filter(name=retired.name).update(is_active=False)
    for bot, request in requests.items():
        assert refusal(bot.redeem(request)) == (401, "unauthenticated")


def test_a_browser_needs_its_csrf_token_and_does_not_lend_an_agent_its_session(agent, reviewer):
    request, browser = agent.ask(), Client(enforce_csrf_checks=True)
    browser.force_login(reviewer.model)
    browser.cookies["csrftoken"] = token = "t" * 32

    def approve(**headers):
        path, body = f"/api/v1/requests/{request['id']}/decisions", {"decision": "approve", "revision": 1}
        return browser.post(path, body, "application/json", headers=headers)

    assert refusal(approve()) == (403, "permission_denied")
    with_key = approve(**{"X-CSRFToken": token, "Authorization": f"Bearer {agent.secret}"})
    assert refusal(with_key) == (403, "permission_denied")
    assert stored_state(request) == ("pending", None)
    assert ok(approve(**{"X-CSRFToken": token}))["status"] == "approved"


def test_get_and_head_decide_nothing(agent, supervisor):
    request = agent.ask()
    with nothing_stored():
        for action in ("decisions", "cancel", "escalate", "extend"):
            path = f"/requests/{request['id']}/{action}"
            response = supervisor.get(f"{path}?decision=approve&revision=1")
            assert (refusal(response), response.headers["Allow"]) == (
                (405, "method_not_allowed"),
                "POST, OPTIONS",
            )
            assert supervisor.call("HEAD", path).status_code == 405
