import pytest

from accounts.actions.agents import amend_agent
from accounts.actions.people import change_person
from policy import PolicyError, load_policy
from tests.approvals.deciding import (
    BOTH_STEPS,
    OWNERS_POLICY,
    assert_verifies,
    is_asked,
    open_seats,
    refused,
    sees,
)
from tests.support.cast import HIGH, MEDIUM, Bot, Person, ok


@pytest.fixture
def dev(use_policy):
    """An owner with no role."""
    use_policy(OWNERS_POLICY)
    return Person("dev")


@pytest.fixture
def hers(dev):
    return Bot("hers", owner=dev, team="ops")


@pytest.fixture
def laptop(dev):
    return Bot("dev-laptop", owner=dev, team="ops", personal=True)


@pytest.fixture
def security(db):
    return Person("security", "reviewer", teams=["security"])


def test_the_owner_decides_and_other_reviewers_see_nothing(
    dev, hers, reviewer, supervisor, auditor, tmp_path
):
    request = hers.ask()
    assert (request["requirements"]["role"], request["findings"][1:]) == ("owner", [])
    assert [sees(each, request) for each in (dev, reviewer, supervisor, auditor)] == [True, False, True, True]
    assert [is_asked(each, request) for each in (dev, reviewer, supervisor)] == [True, False, False]
    refused(reviewer.reject(request), 404)
    assert "owner" in refused(supervisor.approve(request))
    assert 'id="approve"' in dev.signed_in().get("/").text
    ok(hers.redeem(ok(dev.approve(request))))
    assert ok(dev.reject(hers.ask()))["status"] == "rejected"
    assert ok(dev.edit(hers.ask({"command": "rm a"}), {"command": "rm b"}))["status"] == "approved"
    assert_verifies(tmp_path, request)


def test_owning_an_agent_gives_no_say_in_anything_else(dev, hers, security):
    Person("anybody", "reviewer")
    assert not sees(dev, Bot("teamless").ask())
    assert not sees(dev, hers.ask(HIGH))
    edited = ok(dev.edit(hers.ask(), HIGH))
    assert (edited["status"], is_asked(security, edited)) == ("pending", True)


def test_a_personal_agent_is_private_but_for_what_a_rule_sends_to_a_team(
    dev, laptop, reviewer, security, supervisor, use_policy
):
    allowed, medium, high = laptop.ask({"command": "ls"}, run="r"), laptop.ask(), laptop.ask(HIGH, run="r")
    assert [sees(dev, each) for each in (allowed, medium, high)] == [True, True, True]
    assert [sees(reviewer, each) for each in (allowed, medium, high)] == [False, False, False]
    assert [sees(security, each) for each in (allowed, medium, high)] == [False, False, True]
    assert allowed["id"] not in security.signed_in().get(f"/requests/{high['id']}/").text
    refused(dev.approve(high))
    assert ok(security.approve(high))["status"] == "approved"

    client = reviewer.signed_in()
    assert not any("dev-laptop" in client.get(path).text for path in ("/", "/?q=lap", "/agents/"))
    assert client.get("/agents/dev-laptop/?run=r").status_code == 404
    refused(reviewer.post("/agents/dev-laptop/stop"), 404)

    use_policy("tiers: {medium: {team: security}}")
    assert not sees(security, laptop.ask({"command": "pwd"}))
    use_policy("version: 1")
    unnamed = laptop.ask({"command": "rm other.txt"})
    assert (sees(reviewer, unnamed), is_asked(reviewer, unnamed)) == (False, False)
    refused(dev.approve(unnamed))
    assert ok(supervisor.approve(unnamed))["status"] == "approved"


def test_with_no_active_owner_it_falls_to_reviewers(dev, hers, laptop, agent, reviewer, outsider, tmp_path):
    assert ok(reviewer.approve(agent.ask()))["status"] == "approved"
    waiting, private = hers.ask(), laptop.ask()
    change_person(dev.model, active=False, actor=None)
    for request in (waiting, hers.ask({"command": "rm later.txt"})):
        assert (is_asked(reviewer, request), sees(outsider, request)) == (True, False)
        assert ok(reviewer.approve(request))["status"] == "approved"
    assert not sees(reviewer, private)
    assert_verifies(tmp_path, waiting)


def test_a_waiting_request_follows_the_agent_to_its_new_owner(dev, hers, reviewer, tmp_path):
    heir, first, second = Person("heir"), hers.ask(), hers.ask({"command": "rm b"})
    amend_agent(hers.model, owner=heir.model, actor=None)
    assert not sees(dev, first)
    assert ok(heir.approve(first))["status"] == "approved"
    amend_agent(hers.model, owner=None, actor=None)
    assert ok(reviewer.approve(second))["status"] == "approved"
    assert_verifies(tmp_path, first, second)


def test_steps_that_need_the_owner_and_a_team_get_both(dev, hers, security, reviewer, tmp_path):
    for first, second in ((dev, security), (security, dev)):
        request = hers.ask(BOTH_STEPS)
        assert (request["approvals"], sees(reviewer, request)) == ({"have": 0, "need": 2}, False)
        assert ok(first.approve(request))["status"] == "pending"
        assert ok(second.approve(request))["status"] == "approved"
    assert_verifies(tmp_path)


def test_an_owner_who_meets_the_other_need_too_approves_alone(security, use_policy, tmp_path):
    use_policy(OWNERS_POLICY)
    bot, other = Bot(owner=security), Person("other", "reviewer", teams=["security"])
    assert ok(security.approve(bot.ask(BOTH_STEPS)))["status"] == "approved"
    half = ok(other.approve(bot.ask(BOTH_STEPS)))
    assert (half["status"], half["approvals"]) == ("pending", {"have": 1, "need": 2})

    use_policy(OWNERS_POLICY.replace("confirm: false", "confirm: false, independent: true"))
    half = ok(security.approve(bot.ask(BOTH_STEPS)))
    assert (half["status"], ok(other.approve(half))["status"]) == ("pending", "approved")
    assert_verifies(tmp_path)


def test_a_rule_that_names_a_team_takes_the_call_from_the_owners_tier(dev, hers, security, use_policy):
    use_policy(OWNERS_POLICY + "rules: [{match: {tool: Bash}, team: security}]")
    assert ok(security.approve(hers.ask()))["status"] == "approved"


def test_escalating_adds_a_supervisor_and_keeps_the_owner(dev, hers, supervisor, reviewer, clock, tmp_path):
    request = ok(dev.act(hers.ask(), "escalate"))
    assert (open_seats(request), sees(reviewer, request)) == ([1, 1], False)
    edited = ok(dev.edit(request, {"command": "rm other.txt"}))
    assert (edited["status"], open_seats(edited)) == ("pending", [0, 1])
    assert ok(supervisor.approve(edited))["status"] == "approved"

    slow = hers.ask({"command": "rm slow.txt"})
    clock(minutes=11)
    assert "owner" in refused(supervisor.approve(slow))
    assert ok(dev.approve(slow))["status"] == "approved"
    assert_verifies(tmp_path)


def test_a_personal_agents_question_goes_to_its_owner(dev, laptop, reviewer, use_policy):
    use_policy("version: 1")
    path = f"/questions/{ok(laptop.post('/questions', {'text': 'Which one?'}))['id']}"
    refused(reviewer.get(path), 404)
    assert ok(dev.post(f"{path}/answer", {"text": "The first."}))["status"] == "answered"


def test_an_overspend_needs_a_supervisor_as_well_as_the_owner(dev, hers, supervisor, use_policy, tmp_path):
    tools = "tools: {buy: {purchase: {item: arguments.item, cost: arguments.cost}}}\nbudgets: [{limit: 10, per: day}]\n"
    use_policy(tools + "rules: [{match: {tool: buy}, risk: medium, role: owner, confirm: false}]")
    request = hers.ask({"item": "a", "cost": 50}, tool="buy")
    assert ok(dev.approve(request))["status"] == "pending"
    assert ok(supervisor.approve(request))["status"] == "approved"
    assert_verifies(tmp_path)


def test_an_owners_batch_and_standing_approval_reach_only_what_is_theirs(dev, hers, agent, tmp_path):
    seen = [{"id": bot.ask()["id"], "revision": 1} for bot in (hers, agent)]
    results = ok(dev.post("/decisions/batch", {"decision": "approve", "requests": seen}))["results"]
    assert [each["status"] for each in results] == ["approved", None]
    ok(dev.approve(hers.ask(), standing={"max_uses": 5}))
    assert hers.ask(MEDIUM)["cause"] == "standing_approval"
    amend_agent(hers.model, owner=Person("heir").model, actor=None)
    assert hers.ask(MEDIUM)["status"] == "pending"
    assert_verifies(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "tiers: {medium: {role: owner, independent: true}}",
        "rules: [{match: {}, role: owner, independent: true}]",
        "rules: [{match: {}, approvers: [{role: owner}, {team: a}], independent: true}]",
        "tiers: {high: {independent: true}}\nrules: [{match: {}, role: owner}]",
    ],
)
def test_owner_with_independent_is_refused(text):
    with pytest.raises(PolicyError, match="whom `independent` rules out"):
        load_policy(text)
