import pytest
from django.test import Client

from accounts.actions.people import change_person
from accounts.models import Agent
from tests.approvals.checks import OTHER, codes, detail, entry, nothing_stored
from tests.support.cast import PASSWORD, Bot, Person, ok, refusal
from tests.support.database import history


def approve_in(browser, request):
    body = {"decision": "approve", "revision": 1}
    return browser.post(f"/api/v1/requests/{request['id']}/decisions/", body, "application/json")


def test_approvals_are_counted_from_distinct_people(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    request = ok(reviewer.approve(agent.ask()))
    assert (request["status"], request["approvals"]) == ("pending", {"have": 1, "need": 2})
    assert refusal(reviewer.approve(request)) == (409, "already_decided")
    assert refusal(approve_in(reviewer.signed_in(), request)) == (409, "already_decided")
    assert ok(colleague.approve(request))["approvals"] == {"have": 2, "need": 2}
    assert history(request) == ["submitted", "decided", "decided", "approved"]


def test_one_rejection_ends_it_even_from_someone_who_approved(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    request = ok(reviewer.approve(agent.ask()))
    assert ok(reviewer.reject(request))["status"] == "rejected"
    assert refusal(colleague.approve(request)) == (409, "not_pending")


def test_an_approval_stays_counted_when_its_giver_loses_the_role(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    request = ok(reviewer.approve(agent.ask()))
    change_person(reviewer.model, roles=[], actor=None)
    assert ok(colleague.approve(request))["status"] == "approved"


def test_an_owner_is_not_independent_even_after_handing_the_agent_on(
    reviewer, colleague, supervisor, use_rule
):
    use_rule("independent: true")
    request = Bot(owner=reviewer).ask()
    assert entry(request, "submitted").decoded.data["requirements"]["excluded"] == [reviewer.model.pk]
    Agent.objects.update(owner=colleague.model)
    with nothing_stored():
        for response in (
            reviewer.approve(request),
            reviewer.edit(request, OTHER),
            colleague.approve(request),
        ):
            assert refusal(response) == (403, "not_eligible")
            assert "independent" in detail(response)
    assert ok(supervisor.approve(request))["status"] == "approved"


@pytest.mark.parametrize("name", ["Zoë", "ZOË", "zoe@example.com", "Zoe@Example.com"])
def test_the_person_an_agent_acts_for_is_not_independent(agent, use_rule, name):
    zoe = Person("zoe", "reviewer", teams=["ops"])
    type(zoe.model).objects.update(username="Zoë")
    use_rule("independent: true")
    request = agent.ask(on_behalf_of=name)
    assert refusal(zoe.approve(request)) == (403, "not_eligible")
    assert "too-few-approvers" in codes(request)
    assert entry(request, "submitted").decoded.data["requirements"]["excluded"] == [zoe.model.pk]
    assert ok(zoe.reject(request))["status"] == "rejected"


def test_a_new_address_does_not_make_someone_independent(agent, reviewer, colleague, use_rule):
    use_rule("independent: true, approvals: 2")
    request = agent.ask(on_behalf_of="reviewer@example.com")
    change_person(reviewer.model, email="renamed@example.com", actor=None)
    assert refusal(reviewer.approve(request)) == (403, "not_eligible")
    assert refusal(reviewer.approve(ok(colleague.edit(request, OTHER)))) == (403, "not_eligible")


def test_an_owner_at_the_time_of_an_edit_is_not_independent_afterwards(agent, reviewer, colleague, use_rule):
    use_rule("independent: true, approvals: 2")
    request = agent.ask()
    Agent.objects.update(owner=reviewer.model)
    request = ok(colleague.edit(request, OTHER))
    Agent.objects.update(owner=None)
    assert refusal(reviewer.approve(request)) == (403, "not_eligible")


def test_a_claim_to_act_for_someone_loosens_nothing_unless_the_agent_is_trusted(reviewer, admin, use_rule):
    use_rule("""when: "'admin' in requester.roles", handling: allow""")
    trusted = Bot("trusted", owner=admin, trust_on_behalf_of=True)
    assert Bot(owner=reviewer).ask(on_behalf_of="admin")["status"] == "pending"
    assert trusted.ask()["status"] == trusted.ask(on_behalf_of="admin@example.com")["status"] == "approved"
    assert trusted.ask(on_behalf_of="reviewer")["status"] == "pending"
    assert trusted.ask(on_behalf_of="nobody")["status"] == "pending"


def test_browser_only_needs_a_browser_that_authenticated_recently(agent, reviewer, use_rule, clock):
    use_rule("browser_only: true")
    request = agent.ask()
    with nothing_stored():
        for response in (reviewer.approve(request), reviewer.edit(request, OTHER)):
            assert (refusal(response), "browser_only" in detail(response)) == ((403, "not_eligible"), True)
    browser = Client()
    browser.post("/accounts/login/", {"login": "reviewer", "password": PASSWORD})
    assert ok(approve_in(browser, request))["status"] == "approved"
    assert entry(request, "decided").decoded.data["channel"] == "browser"
    clock(hours=1)
    assert refusal(approve_in(browser, agent.ask())) == (403, "not_eligible")
