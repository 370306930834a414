import re

import pytest

from approvals.models import ApprovalRequest
from tests.approvals.checks import (
    FORBIDDEN,
    LOW,
    codes,
    entry,
    lifetime,
    nothing_stored,
    row,
    state,
    stored_state,
)
from tests.support.cast import HIGH, MEDIUM, Bot, ok, refusal
from tests.support.database import history, payload_of


def test_a_held_call_answers_with_the_documented_object(agent, supervisor):
    response = agent.submit(HIGH, run="thread-7", environment="production")
    request = ok(response)
    assert response.status_code == 201
    expected = {
        "url": f"http://127.0.0.1:8000/requests/{request['id']}/",
        "agent": "deploy-bot",
        "run": "thread-7",
        "environment": "production",
        "tool": "Bash",
        "arguments": HIGH,
        "revision": 1,
        "edited": False,
        "risk": "high",
        "status": "pending",
        "cause": None,
        "outcome": None,
        "proceed": False,
        "approvals": {"have": 0, "need": 1},
        "escalated": False,
        "message": "Waiting for a person to decide.",
        "instructions": [],
    }
    assert {name: request[name] for name in expected} == expected
    assert set(request["findings"][0]) == {"code", "risk", "message"}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", request["created_at"])
    assert lifetime(request) == 30 * 60
    assert agent.read(request) == request


def test_all_that_the_agent_says_is_kept_and_only_the_payload_quotes_it(agent, reviewer):
    said = {
        "reason": "Tidying up",
        "impact": "One file",
        "context": {"task": ["clean"]},
        "facts": {"cwd": "/srv/app"},
        "attachments": [{"name": "Plan", "media_type": "text/html", "url": "https://example.com/plan"}],
        "on_behalf_of": "dana@example.com",
    }
    request = agent.ask(run="r1", **said)
    assert {name: reviewer.read(request)[name] for name in said} == said
    submitted = entry(request, "submitted")
    assert payload_of(submitted).items() >= {**said, "arguments": MEDIUM}.items()
    assert submitted.actor == agent.model.actor
    assert submitted.decoded.tags == {
        "request": request["id"],
        "agent": "deploy-bot",
        "run": "r1",
        "risk": "medium",
        "environment": "default",
        "tool": "Bash",
        "team": "ops",
    }
    assert submitted.decoded.data["deadline"] == request["expires_at"]
    assert not re.search("notes|Tidying|dana", submitted.header)


def test_only_the_tool_is_required(agent):
    request = ok(agent.post("/requests/", {"tool": "restart_service", "run": None, "reason": None}))
    assert (request["arguments"], request["run"], request["status"]) == ({}, None, "pending")


def test_a_harmless_call_is_approved_but_still_needs_redeeming(agent):
    request = agent.ask(LOW)
    assert (*state(request), request["proceed"]) == ("approved", "policy", False)
    assert history(request) == ["submitted", "approved"]
    assert ok(agent.redeem(request))["proceed"] is True


def test_with_an_attempt_a_harmless_call_is_redeemed_in_one_round_trip(agent):
    request = agent.ask(LOW, attempt="attempt-1")
    assert (*state(request), request["proceed"]) == ("redeemed", "policy", True)
    assert history(request) == ["submitted", "approved", "redeemed"]
    assert refusal(agent.redeem(request)) == (409, "already_redeemed")
    assert agent.read(request)["proceed"] is False


def test_an_attempt_does_not_help_a_held_call(agent):
    request = agent.ask(attempt="attempt-1")
    assert (request["status"], request["proceed"]) == ("pending", False)


def test_a_forbidden_call_is_denied_and_nobody_can_approve_it(agent, supervisor):
    response = agent.submit(FORBIDDEN, attempt="attempt-1")
    request = ok(response)
    assert (response.status_code, *state(request), request["proceed"]) == (201, "denied", "forbidden", False)
    assert "Do not try it again" in request["message"]
    assert history(request) == ["submitted", "denied"]
    assert refusal(supervisor.approve(request, confirm="CONFIRM")) == (409, "not_pending")


def test_a_rule_denies_with_its_message(agent, use_rule):
    use_rule("handling: deny, message: Use the deploy tool.")
    request = agent.ask()
    assert state(request) == stored_state(request) == ("denied", "policy")
    assert "Use the deploy tool." in request["message"]


def test_notify_lets_the_call_through_and_says_so_in_the_log(agent, use_rule):
    use_rule("handling: notify")
    request = agent.ask(attempt="attempt-1")
    assert request["proceed"] is True
    assert entry(request, "submitted").decoded.data["handling"] == "notify"


def test_a_missing_reason_is_asked_for(agent, use_rule):
    use_rule("require_reason: true")
    request = agent.ask(reason="  ")
    assert state(request) == ("denied", "policy")
    assert "reason" in request["message"]
    assert "Do not try" not in request["message"]
    assert agent.ask(reason="It is stale.")["status"] == "pending"


@pytest.mark.parametrize(
    ("arguments", "declared", "risk", "status"),
    [
        (LOW, "medium", "medium", "pending"),
        (LOW, "high", "high", "pending"),
        (LOW, "forbidden", "forbidden", "denied"),
        (HIGH, "low", "high", "pending"),
    ],
)
def test_a_declared_risk_raises_and_never_lowers(agent, arguments, declared, risk, status):
    request = agent.ask(arguments, risk=declared)
    assert (request["risk"], request["status"]) == (risk, status)


def test_the_agent_can_shorten_the_timeout_but_not_lengthen_it(agent):
    assert [lifetime(agent.ask(timeout_seconds=seconds)) for seconds in (1, 901, 10**30)] == [1, 900, 900]


def test_an_agent_acts_only_in_its_environments(db):
    bot = Bot(environments=["staging", "production"])
    assert bot.ask()["environment"] == "staging"
    assert bot.ask(environment="production")["risk"] == "high"
    request = bot.ask(LOW, environment="qa", attempt="attempt-1")
    assert (*state(request), request["proceed"]) == ("denied", "environment", False)
    assert entry(request, "denied").decoded.data["cause"] == "environment"


def test_an_agent_with_no_listed_environments_acts_in_any(agent):
    assert agent.ask(LOW)["environment"] == "default"
    assert agent.ask(LOW, environment="qa")["status"] == "approved"


def test_a_request_keeps_the_requirements_it_was_judged_by(agent, reviewer, use_rule):
    request = agent.ask()
    use_rule("role: supervisor, approvals: 2, message: Look twice.")
    assert agent.read(request)["requirements"] == request["requirements"]
    later = agent.ask()
    assert (row(request).policy_version, row(later).policy_version) == (0, 1)
    assert later["requirements"].items() >= {"rule": "the-rule", "message": "Look twice."}.items()


def test_a_lone_operator_can_approve_and_hears_at_once_of_a_shortfall(supervisor, use_rule):
    bot = Bot(owner=supervisor)
    assert ok(supervisor.approve(bot.ask()))["status"] == "approved"
    use_rule("approvals: 2")
    request = bot.ask()
    assert "too-few-approvers" in codes(request)
    assert "needs 2 reviewers, and there is only 1" in request["message"]


def test_many_reads_and_one_delete_make_one_prompt(agent, reviewer):
    for number in range(25):
        assert agent.ask({"command": f"cat part-{number}.txt"}, attempt="attempt-1")["proceed"]
    delete = agent.ask()
    assert [each["id"] for each in ok(reviewer.get("/requests?status=pending"))["results"]] == [delete["id"]]


@pytest.mark.sqlite_only
def test_a_chain_or_an_option_hides_nothing_and_quoted_text_does_nothing(agent):
    def risk(command):
        return agent.ask({"command": command})["risk"]

    assert risk("git -C repo push --force") == risk("rm -rf data && rm note.txt") == "high"
    assert risk("kubectl -n shop get pods") == risk('grep "rm -rf" deploy.sh 2>/dev/null') == "low"
    assert risk("grep . ~/.ssh/id_rsa") != "low"
    widened = agent.ask({"command": 'rm -rf "$BUILD/"*'})
    assert widened["risk"] in ("high", "forbidden")
    assert any("BUILD" in finding["message"] for finding in widened["findings"])
    for query in (
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "EXPLAIN ANALYZE UPDATE orders SET total = 0",
        "SELECT * INTO copy FROM orders",
    ):
        assert agent.ask({"query": query}, tool="sql")["status"] == "pending"


def test_a_check_gives_the_verdict_and_stores_nothing(agent, auditor, use_policy):
    use_policy(
        "version: 1\nrules: [{name: quiet, match: {agent: deploy-bot, environment: qa}, handling: deny}]"
    )
    auditor.get("/requests")
    with nothing_stored():
        call = {"tool": "Bash", "arguments": MEDIUM}
        plain = ok(auditor.post("/policy/check", call))
        ruled = ok(auditor.post("/policy/check", call | {"agent": "deploy-bot", "environment": "qa"}))
    assert plain | {"findings": []} == {"risk": "medium", "findings": [], "handling": "review", "rule": None}
    assert plain["findings"]
    assert (ruled["handling"], ruled["rule"]) == ("deny", "quiet")
    assert not ApprovalRequest.objects.exists()


def test_a_call_that_reads_the_servers_own_data_folder_is_denied(agent, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    request = ok(agent.submit({"file_path": str(tmp_path / "notes")}, tool="Read"))
    assert (request["status"], codes(request)) == ("denied", ["self-approval"])


def test_only_a_call_that_waits_for_a_person_publishes_a_wakeup(agent, monkeypatch):
    wakeups = []
    monkeypatch.setattr("audit.wakeup.publish", lambda: wakeups.append("wakeup"))
    agent.ask({"command": "ls"}, attempt="an attempt")
    assert wakeups == []
    agent.ask()
    assert wakeups == ["wakeup"]
