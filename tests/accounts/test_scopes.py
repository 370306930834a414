"""What a token's scopes and end allow, on every route of the API."""

import pytest

from accounts.actions.keys import issue_key
from accounts.models import Role
from accounts.scopes import Scope
from compliance.verification.live import verify_live
from core.errors import Refusal
from tests.accounts.support import recorded, sign_in
from tests.approvals.checks import nothing_stored
from tests.support.cast import Caller, Person, ok, refusal
from tests.support.routes import FOR_PEOPLE_ONLY, SHARED, scopes_of

FOR_ADMINS = {"erase", "policies", "agents", "people", "destinations"}
OPERATIONS = sorted(FOR_PEOPLE_ONLY | SHARED)
# No route takes this, so a call that gets past the guard changes nothing.
NONSENSE = ["nonsense"]


def turned_away(response):
    return response.json()["code"] if response.status_code == 403 else None


@pytest.mark.sqlite_only
def test_each_scope_opens_its_own_routes_and_no_others(db):
    person = Person("everything", *Role)
    for scope in Scope:
        token = person.token(scope)
        for each in OPERATIONS:
            expected = None if scope in scopes_of(each) else "insufficient_scope"
            assert turned_away(each.call(token, body=NONSENSE)) == expected, (scope, each)


@pytest.mark.sqlite_only
def test_a_scope_adds_to_nobodys_roles(supervisor):
    """So an admin's route that forgets to name its scope fails here too."""
    with nothing_stored():
        for each in OPERATIONS:
            expected = None if "decide" in scopes_of(each) else "permission_denied"
            assert turned_away(each.call(supervisor, body=NONSENSE)) == expected, each


@pytest.mark.sqlite_only
def test_a_browser_confirms_who_it_is_before_an_admins_change(admin):
    stale, fresh = admin.signed_in(), sign_in(admin)
    for each in OPERATIONS:
        if scopes_of(each) <= FOR_ADMINS - {"erase"}:
            answers = [
                turned_away(browser.generic(each.method, f"/api/v1{each.path()}", "[]", "application/json"))
                for browser in (stale, fresh)
            ]
            assert answers == [None if each.method == "GET" else "confirmation_required", None], each


def test_a_token_is_no_way_round_a_second_factor(admin, settings):
    settings.REQUIRE_SECOND_FACTOR = True
    assert refusal(admin.post("/agents", {"name": "bot"})) == (403, "second_factor_required")


def test_a_token_ends_on_time(reviewer, clock):
    token = reviewer.token("decide", days=2)
    clock(days=2, seconds=-1)
    ok(token.get("/requests"))
    clock(seconds=1)
    assert refusal(token.get("/requests")) == (401, "unauthenticated")
    assert recorded("key.created")[-1]["scopes"] == ["decide"]
    assert verify_live().problem == ""


@pytest.mark.parametrize("limits", [{"days": 0}, {"days": 10**12}, {"scopes": []}])
def test_limits_that_make_no_sense_are_refused(reviewer, limits):
    with nothing_stored(), pytest.raises(Refusal):
        issue_key(reviewer.model, **limits, actor=None)


def test_a_token_does_not_grow_into_an_admins_with_its_holder(reviewer, admin):
    token = Caller(issue_key(reviewer.model, actor=None))
    ok(sign_in(admin).patch("/api/v1/people/reviewer", {"roles": ["admin"]}, "application/json"))
    assert refusal(token.get("/agents")) == (403, "insufficient_scope")
