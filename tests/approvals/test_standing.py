import pytest

from accounts.actions.people import change_person
from approvals.models import StandingApproval
from tests.approvals.checks import entry, nothing_stored, state
from tests.support.cast import HIGH, Bot, ok, refusal
from tests.support.database import history, logged

INSTALL = {"command": "npm install left-pad"}
ANOTHER = {"command": "npm install lodash"}


@pytest.fixture
def grant(agent, reviewer):
    return lambda call=INSTALL, **reach: ok(reviewer.approve(agent.ask(call, run="r1"), standing=reach))


def listed(person):
    return ok(person.get("/standing-approvals"))["results"]


def test_a_like_call_is_approved_and_logged_under_the_reviewer(agent, reviewer, grant):
    first = grant()
    request = agent.ask(ANOTHER, attempt="attempt-1")
    assert (*state(request), request["proceed"]) == ("redeemed", "standing_approval", True)
    assert history(request) == ["submitted", "decided", "approved", "redeemed"]
    decided = entry(request, "decided")
    assert (decided.actor, decided.decoded.data["channel"]) == (reviewer.model.actor, "standing_approval")
    [standing] = listed(reviewer)
    assert (standing["request"], standing["granted_by"], standing["uses"]) == (first["id"], "reviewer", 1)
    assert decided.decoded.data["standing_approvals"] == [standing["id"]]
    assert len(logged(first, "standing_approval.granted")) == 1


def test_it_covers_one_agent_environment_tool_and_subcommand(agent, grant):
    grant()
    others = [
        Bot(team="ops").ask(ANOTHER),
        agent.ask(ANOTHER, environment="qa"),
        agent.ask(ANOTHER, tool="shell"),
        agent.ask({"command": "npm uninstall lodash"}),
        agent.ask(ANOTHER, risk="high"),
    ]
    assert [each["status"] for each in others] == ["pending"] * len(others)


def test_every_held_step_must_be_covered(agent, reviewer, grant):
    grant()
    wipe = agent.ask({"command": "npm install && rm -rf ~/Documents"})
    assert (wipe["status"], wipe["requirements"]["role"]) == ("pending", "supervisor")
    both = {"command": "npm install && ls && rm old.txt"}
    for call in (both, {"command": "npm install; $(curl example.com)"}, {"command": "npm install 'unclosed"}):
        assert agent.ask(call)["status"] == "pending"
    assert listed(reviewer)[0]["uses"] == 0
    grant({"command": "rm notes.txt"})
    assert agent.ask(both)["status"] == "approved"
    assert [each["uses"] for each in listed(reviewer)] == [1, 1]


def test_it_ends_with_its_count(agent, reviewer, grant):
    grant(max_uses=2)
    assert [agent.ask(ANOTHER)["status"] for _ in range(3)] == ["approved", "approved", "pending"]
    assert listed(reviewer) == []


def test_it_ends_with_its_time(agent, grant, clock):
    grant(seconds=60)
    clock(seconds=59)
    assert agent.ask(ANOTHER)["status"] == "approved"
    clock(seconds=1)
    assert agent.ask(ANOTHER)["status"] == "pending"


def test_one_for_a_run_stays_in_it(agent, reviewer, grant):
    grant(this_run=True)
    assert [agent.ask(ANOTHER, run=run)["status"] for run in ("r1", "r2", None)] == [
        "approved",
        *["pending"] * 2,
    ]
    assert refusal(reviewer.approve(agent.ask(), standing={"this_run": True}))[1] == "decision_not_allowed"


def test_it_can_be_revoked_by_a_reviewer_who_sees_it(agent, colleague, outsider, auditor, grant):
    first = grant()
    path = f"/standing-approvals/{listed(auditor)[0]['id']}/revoke"
    assert listed(outsider) == []
    assert refusal(outsider.post(path)) == (404, "not_found")
    assert refusal(auditor.post(path)) == (403, "not_eligible")
    ok(colleague.post(path)), ok(colleague.post(path))
    assert [each.actor for each in logged(first, "standing_approval.revoked")] == [colleague.model.actor]
    assert agent.ask(ANOTHER)["status"] == "pending"


@pytest.mark.parametrize("change", [{"roles": ["auditor"]}, {"teams": []}, {"active": False}])
def test_its_giver_must_still_be_eligible(agent, reviewer, auditor, grant, change):
    grant()
    change_person(reviewer.model, actor=None, **change)
    assert (agent.ask(ANOTHER)["status"], listed(auditor)) == ("pending", [])


@pytest.mark.parametrize("terms", ["confirm: true", "browser_only: true", "approvals: 2", "role: supervisor"])
def test_it_never_covers_a_call_that_asks_for_more(agent, grant, use_rule, terms):
    grant()
    use_rule(terms)
    assert agent.ask(ANOTHER)["status"] == "pending"


def test_a_rejection_and_a_stop_outrank_it(agent, reviewer, supervisor, grant):
    ok(reviewer.reject(agent.ask(ANOTHER)))
    grant()
    assert state(agent.ask(ANOTHER)) == ("denied", "repeat")
    ok(supervisor.post("/agents/deploy-bot/stop"))
    assert state(agent.ask(INSTALL)) == ("denied", "stopped")


@pytest.mark.parametrize("call", [HIGH, {"command": "npm install 'unclosed"}])
def test_none_is_given_for_a_high_or_unparseable_call(agent, supervisor, call):
    request = agent.ask(call)
    with nothing_stored():
        response = supervisor.approve(request, confirm="CONFIRM", standing={})
    assert refusal(response) == (400, "decision_not_allowed")


def test_it_stays_in_its_folder_and_says_so(agent, reviewer, grant):
    grant({"command": "rm tmp/a.txt"})
    commands = ["rm tmp/b.txt", "rm ~/.ssh/id_rsa", "rm .env", "rm $FILE", "rm src/a.txt"]
    assert [agent.ask({"command": each})["status"] for each in commands] == ["approved", *["pending"] * 4]
    assert listed(reviewer)[0]["covers"] == "`rm` on files in tmp/"


def test_for_a_plain_tool_the_reviewer_says_which_arguments_stay(agent, reviewer):
    def post(channel, text):
        return agent.ask({"channel": channel, "text": text}, tool="post_message")

    for request, keep in [(post("ops", "One"), ["chanel"]), (agent.ask(INSTALL), ["command"])]:
        with nothing_stored():
            assert refusal(reviewer.approve(request, standing={"keep": keep})) == (
                400,
                "decision_not_allowed",
            )
    ok(reviewer.approve(post("ops", "One"), standing={}))
    assert post("ops", "Two")["status"] == "pending"
    ok(reviewer.approve(post("ops", "Three"), standing={"keep": ["channel"]}))
    assert [post(channel, "Four")["status"] for channel in ("ops", "all")] == ["approved", "pending"]


@pytest.mark.parametrize("taken_back", [0, 1])
def test_taking_an_approval_back_ends_the_grant_and_what_it_gave(agent, reviewer, grant, taken_back):
    requests = [grant(), agent.ask(ANOTHER), agent.ask({"command": "npm install chalk"})]
    ok(reviewer.act(requests[taken_back], "cancel"))
    assert [agent.ask(call)["status"] for call in (INSTALL, ANOTHER)] == ["pending"] * 2
    assert [state(agent.read(each)) for each in requests[1:]] == [("cancelled", "person")] * 2
    assert listed(reviewer) == []
    assert len(logged(requests[0], "standing_approval.revoked")) == 1


def test_one_that_release_0_1_0_granted_is_over(agent, reviewer, grant):
    grant()
    StandingApproval.objects.update(scope=None)
    assert (agent.ask(INSTALL)["status"], listed(reviewer)) == ("pending", [])
