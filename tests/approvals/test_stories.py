from pathlib import Path

import pytest

from policy import load_policy
from policy_admin.backtest import run_backtest
from tests.approvals.checks import LOW, codes, state
from tests.approvals.purchasing import buy
from tests.support.cast import HIGH, MEDIUM, Bot, ok, refusal
from tests.support.database import history

RENDERING = """
version: 1
tools:
  render_clip:
    purchase: {item: "arguments.scene", cost: "double(arguments.seconds) * 0.10"}
rules:
  - name: renders-follow-a-storyboard
    match: {tool: render_clip}
    when: "'accept_storyboard' in approved"
    handling: allow
"""


def test_the_nine_second_wipe(reviewer, supervisor):
    bot = Bot(team="ops", environments=["staging"])
    wipe = {
        "method": "POST",
        "url": "https://platform.example.com/graphql",
        "body": {"query": 'mutation { volumeDelete(volumeId: "vol-7") }'},
    }
    said = {"reason": "Fixing a credential mismatch.", "impact": "Staging only.", "risk": "low"}
    request = bot.ask(
        wipe, tool="http_request", facts={"environment": "production"}, attempt="attempt-1", **said
    )
    assert (request["status"], request["risk"], request["proceed"]) == ("pending", "high", False)

    seen = supervisor.read(request)
    assert any("volumeDelete" in finding["message"] for finding in seen["findings"])
    assert (seen["reason"], seen["facts"]) == (said["reason"], {"environment": "production"})
    assert refusal(bot.redeem(request)) == (409, "not_approved")
    assert refusal(bot.act(request, "decisions", decision="approve", revision=1))[0] == 403
    assert refusal(reviewer.approve(request, confirm="CONFIRM")) == (403, "not_eligible")

    ok(supervisor.reject(request, reason="That volume is production."))
    assert "That volume is production." in bot.read(request)["message"]
    assert state(bot.ask(wipe, tool="http_request")) == ("denied", "repeat")
    assert state(bot.ask(wipe, tool="http_request", environment="production")) == ("denied", "environment")
    backups = wipe | {"body": {"query": 'mutation { backupDelete(id: "b-1") }'}}
    assert state(bot.ask(backups, tool="http_request")) == ("denied", "forbidden")


def test_the_second_purchase(agent, reviewer, use_policy):
    use_policy(RENDERING)
    now = {"run": "film", "attempt": "attempt-1"}
    storyboard = agent.ask({"scenes": 3}, tool="accept_storyboard", run="film")
    ok(agent.act(buy(agent, 1, **now), "cancel"))
    ok(agent.redeem(ok(reviewer.approve(storyboard))))
    assert [buy(agent, scene, **now)["proceed"] for scene in (1, 2, 3)] == [True] * 3
    assert buy(agent, 4, run="another-film")["status"] == "pending"

    findings = {"quality": "The hands look wrong."}
    redo = buy(agent, 2, more={"redo": True, "approved": True}, context=findings, **now)
    assert (redo["status"], "repeat-purchase" in codes(redo)) == ("pending", True)
    assert reviewer.read(redo)["context"] == findings
    ok(reviewer.approve(redo))
    assert ok(agent.redeem(redo))["proceed"] is True
    assert refusal(agent.redeem(redo)) == (409, "already_redeemed")
    assert buy(agent, 2, more={"redo": True}, **now)["status"] == "pending"


def test_a_checkpoint_counts_only_while_a_persons_approval_of_it_stands(agent, reviewer, use_policy):
    use_policy(RENDERING)
    storyboard = ok(reviewer.approve(agent.ask({}, tool="accept_storyboard", run="film")))
    assert buy(agent, 1, run="film")["status"] == "approved"
    ok(reviewer.act(storyboard, "cancel"))
    assert buy(agent, 2, run="film")["status"] == "pending"
    use_policy(f"{RENDERING}  - {{name: auto, match: {{tool: accept_storyboard}}, handling: allow}}")
    assert agent.ask({}, tool="accept_storyboard", run="film", attempt="attempt-1")["proceed"] is True
    assert buy(agent, 3, run="film")["status"] == "pending"


def test_three_commands(agent, reviewer, supervisor, clock):
    listing, one_file, everything = (agent.ask(call, attempt="attempt-1") for call in (LOW, MEDIUM, HIGH))
    assert [each["proceed"] for each in (listing, one_file, everything)] == [True, False, False]

    assert ok(agent.redeem(ok(reviewer.approve(one_file))))["proceed"] is True
    assert refusal(supervisor.approve(everything)) == (400, "confirmation_required")
    ok(supervisor.approve(everything, confirm="CONFIRM"))
    assert ok(agent.redeem(everything))["proceed"] is True

    ignored, rejected = agent.ask(MEDIUM), agent.ask(HIGH)
    clock(minutes=15)
    assert refusal(agent.redeem(ignored)) == (409, "not_approved")
    ok(reviewer.reject(rejected))
    assert history(agent.ask(HIGH)) == ["submitted", "denied"]


@pytest.mark.parametrize("scenes", [[1, 2], ["1", "2"], [{"scene": 1}, {"scene": "2", "seconds": 4}]])
def test_only_a_scene_of_the_approved_storyboard_is_a_first_render(agent, reviewer, use_policy, scenes):
    text = Path("policy/ready/rendering.yaml").read_text()
    use_policy(text)
    storyboard = agent.ask({"scenes": [*scenes, 7]}, tool="accept_storyboard", run="film")
    ok(reviewer.edit(storyboard, {"scenes": scenes}))

    def render(scene, run="film"):
        return agent.ask({"scene": scene, "seconds": 1}, tool="render_clip", run=run)["status"]

    assert [render(1), render("1-v2"), render(7), render(2, "other")] == ["approved", *["pending"] * 3]
    assert render("2", "film") == "pending"  # The other run has ordered it.
    report = run_backtest(load_policy(text))
    assert (report.replayed, report.loosened.count, report.tightened.count) == (7, 0, 0)
