import pytest

from tests.approvals.checks import LOW, NO_SUCH, entry, nothing_stored, state, stored_state
from tests.support.cast import Bot, Person, ok, refusal
from tests.support.database import logged, payload_of

RUN, AGENT, EVERYTHING = "/agents/deploy-bot/runs/r1", "/agents/deploy-bot", ""


def check(agent, run="r1"):
    return ok(agent.get(f"/agents/me/runs/{run}"))


@pytest.mark.parametrize(("scope", "reach"), [(RUN, 1), (AGENT, 3), (EVERYTHING, 4)])
def test_a_stop_cancels_what_is_open_and_denies_what_comes_in_its_scope(agent, supervisor, scope, reach):
    places = [(agent, "r1"), (agent, "r2"), (agent, None), (Bot(), "r1")]
    opened = [(bot.ask(run=run), bot.ask(LOW, run=run)) for bot, run in places]
    used = agent.ask(LOW, run="r1", attempt="attempt-1")
    assert ok(supervisor.post(f"{scope}/stop", {"reason": "Looping."}))["cancelled"] == 2 * reach

    for (bot, run), requests in zip(places[:reach], opened, strict=False):
        for request in requests:
            assert stored_state(request) == ("cancelled", "stopped")
            assert entry(request, "cancelled").actor == supervisor.model.actor
            assert refusal(bot.redeem(request)) == (409, "not_approved")
        denied = bot.ask(LOW, run=run, attempt="attempt-1")
        assert (*state(denied), denied["proceed"]) == ("denied", "stopped", False)
        assert "Looping." in denied["message"]
    for (bot, run), (pending, approved) in zip(places[reach:], opened[reach:], strict=True):
        assert stored_state(pending) == ("pending", None)
        assert (
            ok(bot.redeem(approved))["proceed"]
            is bot.ask(LOW, run=run, attempt="attempt-1")["proceed"]
            is True
        )
    assert stored_state(used) == ("redeemed", "policy")
    assert check(agent)["state"] == "stopped"
    [stop] = logged(type="stop.started")
    assert (stop.actor, payload_of(stop)["reason"]) == (supervisor.model.actor, "Looping.")


@pytest.mark.parametrize("scope", [RUN, AGENT, EVERYTHING])
def test_resuming_revives_nothing_but_lets_new_calls_in(agent, supervisor, scope):
    request = agent.ask(LOW, run="r1")
    for action in ("stop", "stop", "resume", "resume"):
        ok(supervisor.post(f"{scope}/{action}"))
    assert check(agent) == {"state": "active", "instructions": []}
    assert refusal(agent.redeem(request)) == (409, "not_approved")
    assert agent.ask(LOW, run="r1")["status"] == "approved"
    assert len(logged(type="stop.started")) == len(logged(type="stop.lifted")) == 1


def test_resuming_one_scope_leaves_the_others_stopped(agent, supervisor):
    ok(supervisor.post(f"{RUN}/stop")), ok(supervisor.post(f"{AGENT}/stop"))
    assert ok(supervisor.post("/agents/deploy-bot/runs/r2/resume"))["state"] == "stopped"
    assert ok(supervisor.post(f"{AGENT}/resume"))["state"] == "active"
    assert (check(agent, "r1")["state"], check(agent, "r2")["state"]) == ("stopped", "active")


def test_an_owner_stops_and_steers_their_agent_but_does_not_resume_it(agent):
    owner = Person("owner")
    Bot("mine", owner=owner)
    ok(owner.post("/agents/mine/runs/r1/steer", {"text": "Slow down."}))
    ok(owner.post("/agents/mine/stop"))
    for path in ("/agents/mine/resume", f"{AGENT}/stop", "/stop"):
        assert refusal(owner.post(path)) == (403, "not_eligible")


def test_nobody_else_stops_resumes_or_steers(agent, reviewer, auditor, admin):
    agent.ask(run="r1")
    with nothing_stored():
        for person in (reviewer, auditor, admin):
            for path in (
                f"{scope}/{action}" for scope in (RUN, AGENT, EVERYTHING) for action in ("stop", "resume")
            ):
                assert refusal(person.post(path)) == (403, "not_eligible")
            assert refusal(person.post(f"{RUN}/steer", {"text": "Go."})) == (403, "not_eligible")


@pytest.mark.parametrize(
    "path", ["/agents/nobody/stop", "/agents/me/stop", "/agents/deploy-bot/runs/a%20b/stop"]
)
def test_an_unknown_agent_or_an_impossible_run_is_404(agent, supervisor, path):
    assert refusal(supervisor.post(path)) == (404, "not_found")


def test_an_instruction_is_repeated_until_it_is_acknowledged(agent, supervisor):
    request = agent.ask(run="r1")
    first, second = (
        ok(supervisor.post(f"{RUN}/steer", {"text": text})) for text in ("Use staging.", "Hurry.")
    )
    assert first | {"id": 0, "created_at": 0} == {
        "id": 0,
        "text": "Use staging.",
        "author": "supervisor",
        "created_at": 0,
    }
    answers = [
        check(agent),
        agent.read(request),
        agent.ask(LOW, run="r1"),
        ok(agent.get("/requests"))["results"][0],
    ]
    assert [answer["instructions"] for answer in answers] == [[first, second]] * 4
    assert stored_state(request) == ("pending", None)

    for _ in range(2):
        ok(agent.post(f"/instructions/{first['id']}/acknowledge"))
    assert check(agent)["instructions"] == [second]
    assert payload_of(logged(type="instruction.sent")[0])["text"] == "Use staging."
    assert [each.actor for each in logged(type="instruction.acknowledged")] == [agent.model.actor]


def test_an_instruction_is_for_one_run_of_one_agent(agent, supervisor):
    other, instruction = Bot(), ok(supervisor.post(f"{RUN}/steer", {"text": "Use staging."}))
    for answer in (check(agent, "r2"), check(other), agent.ask(), other.ask(run="r1")):
        assert answer["instructions"] == []
    for each in (instruction, NO_SUCH):
        assert refusal(other.post(f"/instructions/{each['id']}/acknowledge")) == (404, "not_found")
