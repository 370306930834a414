"""An agent asks, and a person answers."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from approvals.actions.expire import sweep
from approvals.models import ApprovalRequest
from audit.models import Entry, Payload
from compliance.actions.erasure import erase_before
from compliance.actions.restore import accept_restore
from compliance.oversight.period import Period
from compliance.verification.live import verify_live
from tests.support.cast import Bot, Person, ok, refusal


def ask(agent, text="Which warehouse?", *, key=None, **fields):
    return agent.post("/questions", {"text": text, **fields}, headers={"Idempotency-Key": key} if key else {})


def read(caller, question, query=""):
    return ok(caller.get(f"/questions/{question['id']}{query}"))


def answer(person, question, text="Leeds"):
    return person.post(f"/questions/{question['id']}/answer", {"text": text})


@pytest.fixture(autouse=True)
def _log_stays_sound(db):
    yield
    assert verify_live().problem == ""


def test_a_person_answers_and_the_log_has_both_sides(agent, reviewer, colleague):
    response = ask(agent, choices=["Leeds", "Hull"], run="run-1")
    question = ok(response)
    assert (response.status_code, question["status"], question["answer"]) == (201, "pending", None)
    assert (question["choices"], question["run"], question["teams"]) == (["Leeds", "Hull"], "run-1", ["ops"])

    ok(answer(reviewer, question, "Neither: use York"))
    answered = read(agent, question)
    assert (answered["status"], answered["answer"]) == ("answered", "Neither: use York")
    assert answered["answered_by"] == "reviewer"
    late = answer(colleague, question)
    assert refusal(late) == (409, "not_pending")
    assert late.json()["question"] == answered

    entries = list(Entry.objects.filter(request=question["id"]).order_by("seq"))
    assert [each.type for each in entries] == ["request.submitted", "request.decided", "request.answered"]
    asked, given = (Payload.objects.get(seq=each.seq).content for each in entries[:2])
    assert (asked["arguments"]["text"], given["reason"]) == ("Which warehouse?", "Neither: use York")
    assert entries[1].actor == reviewer.model.actor


def test_an_answer_approves_nothing(agent, supervisor):
    question, call = ok(ask(agent, "May I delete notes.txt?", run="r")), agent.ask(run="r")
    as_request = question | {"revision": 1, "tool": "ask_person", "arguments": {}, "facts": {}}
    for response in (
        supervisor.approve(as_request),
        supervisor.reject(as_request),
        supervisor.act(as_request, "escalate"),
        supervisor.act(as_request, "ask", text="Why?", revision=1),
        agent.redeem(as_request),
        agent.get(f"/requests/{question['id']}"),
        agent.get(f"/questions/{call['id']}"),
        answer(supervisor, call, "Yes"),
    ):
        assert refusal(response) == (404, "not_found")
    ok(answer(supervisor, question, "Yes"))
    assert refusal(agent.redeem(call)) == (409, "not_approved")
    assert [each["id"] for each in ok(supervisor.get("/requests"))["results"]] == [call["id"]]
    assert [each["id"] for each in ok(supervisor.get("/questions?status=answered"))["results"]] == [
        question["id"]
    ]
    period = Period(1, timezone.now())
    assert (period.requests.count(), period.says) == (1, [])
    with pytest.raises(IntegrityError):
        ApprovalRequest.objects.questions().update(status="approved", approvals_given=1)


def test_only_a_person_of_its_team_answers(agent, reviewer, outsider, auditor, admin):
    question = ok(ask(agent))
    assert refusal(answer(agent, question)) == (403, "permission_denied")
    assert refusal(answer(auditor, question)) == (403, "not_eligible")
    assert refusal(ask(reviewer)) == (403, "permission_denied")
    for stranger in (outsider, admin):
        assert refusal(answer(stranger, question)) == (404, "not_found")
        assert ok(stranger.get("/questions"))["results"] == []
    assert refusal(Bot("other").get(f"/questions/{question['id']}")) == (404, "not_found")
    assert refusal(answer(reviewer, question, " \n")) == (400, "invalid")
    assert read(auditor, question)["status"] == "pending"


def test_a_personal_agents_question_is_its_owners(reviewer, supervisor):
    owner = Person("owner")
    question = ok(ask(Bot("laptop", owner=owner, personal=True, team="ops")))
    assert refusal(answer(reviewer, question)) == (404, "not_found")
    assert refusal(answer(supervisor, question)) == (403, "not_eligible")
    assert "Which warehouse?" in owner.signed_in().get("/").text
    assert ok(answer(owner, question))["answered_by"] == "owner"


def test_the_agent_is_told_if_nobody_could_answer(agent):
    assert "nobody could answer" in ok(ask(agent))["message"]


def test_bad_questions_are_refused_by_name(agent):
    for body, name in [
        ({}, "text"),
        ({"text": " "}, "text"),
        ({"text": "a\0"}, "text"),
        ({"text": "x" * 10_001}, "text"),
        ({"text": "Which?", "choices": "a"}, "choices"),
        ({"text": "Which?", "choices": [1]}, "choices"),
        ({"text": "Which?", "choices": ["a"] * 21}, "choices"),
        ({"text": "Which?", "run": "a b"}, "run"),
    ]:
        response = agent.post("/questions", body)
        assert refusal(response) == (400, "invalid")
        assert response.json()["detail"].startswith(name)
    assert ok(agent.post("/questions", {"text": "Which?", "choices": None, "run": None}))["choices"] == []


def test_a_repeat_under_one_key_finds_the_same_question(agent, reviewer):
    call = agent.ask({"text": "Which warehouse?", "choices": []}, tool="ask_person", key="k")
    question = ok(ask(agent, key="k"))
    assert question["id"] != call["id"]
    ok(answer(reviewer, question))
    repeat = ask(agent, key="k")
    assert (repeat.status_code, ok(repeat)["answer"]) == (200, "Leeds")
    assert refusal(ask(agent, "Another?", key="k")) == (409, "idempotency_conflict")


def test_it_expires_with_the_medium_tier(agent, reviewer, use_policy, clock):
    use_policy("version: 1\ntiers: {medium: {timeout: 1h, escalate_after: 1m}}")
    question, hurried = ok(ask(agent)), ok(ask(agent, timeout_seconds=60))
    clock(minutes=59)
    assert sweep() == 1
    assert [read(agent, each)["status"] for each in (question, hurried)] == ["pending", "expired"]
    clock(minutes=1)
    assert refusal(answer(reviewer, question)) == (409, "not_pending")
    assert "Do not take that for a yes" in read(agent, question)["message"]


def test_a_stop_cancels_it_and_those_that_follow(agent, supervisor):
    question, elsewhere = ok(ask(agent, run="a")), ok(ask(agent, run="b"))
    assert ok(supervisor.post("/agents/deploy-bot/runs/a/stop"))["cancelled"] == 1
    for stopped in (read(agent, question), ok(ask(agent, run="a"))):
        assert (stopped["status"], stopped["cause"]) == ("cancelled", "stopped")
    withdrawn = ok(agent.post(f"/questions/{elsewhere['id']}/cancel", {"reason": "Found it"}))
    assert (withdrawn["status"], withdrawn["cause"], withdrawn["answer"]) == ("cancelled", "agent", None)


def test_a_restore_cancels_it(agent):
    question = ok(ask(agent))
    accept_restore(reason="Drill")
    assert read(agent, question)["cause"] == "restored"


def test_questions_and_calls_share_the_limit_on_what_is_pending(agent, settings):
    settings.MAX_PENDING_PER_AGENT = 2
    agent.ask()
    ok(ask(agent))
    assert refusal(ask(agent)) == refusal(agent.submit()) == (429, "too_many_pending")


def test_erasure_and_retention_take_both_sides(agent, reviewer, admin):
    questions = [ok(ask(agent, "Is it Mrs Example?", choices=["Mrs Example"])) for _ in range(2)]
    for question in questions:
        ok(answer(reviewer, question, "Mr Example"))
    ok(admin.act(questions[0], "erase", reason="Asked to"))
    assert erase_before(timezone.now() + timedelta(seconds=1), reason="Old") == 1
    for question in questions:
        erased = read(agent, question)
        assert (erased["status"], erased["text"], erased["choices"], erased["answer"]) == (
            "answered",
            "",
            [],
            "",
        )
    assert "Example" not in repr([*Payload.objects.values_list("text"), *ApprovalRequest.objects.values()])


def test_an_answer_ends_a_long_poll(server, agent, reviewer):
    question = ok(ask(agent))
    assert read(agent, question, "?wait=0.1")["status"] == "pending"
    with ThreadPoolExecutor() as pool:
        polled = pool.submit(read, agent, question, "?wait=60")
        time.sleep(0.3)
        assert not polled.done()
        ok(answer(reviewer, question))
        assert polled.result(timeout=30)["answer"] == "Leeds"
