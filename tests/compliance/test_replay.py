"""Each log here is correctly chained and signed, as it would be by a server with a fault."""

import re
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from accounts.actions.agents import amend_agent
from accounts.actions.observation import start_observing, stop_observing
from accounts.actions.people import change_person
from approvals.actions import submit
from approvals.actions.absences import end_absence, start_absence
from audit import log
from audit.entries import format_time
from audit.errors import Unsound
from compliance.verification.live import verify_live
from policy import Handling
from tests.support.cast import MEDIUM, Bot, Person, ok
from tests.support.database import logged, payload_of
from tests.support.verification import find_problem

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def assert_caught(export):
    """The last entry must be named: by an export, with or without content, and by the live check."""

    def check(problem):
        expected = rf"Entry {logged()[-1].seq}: .*{problem}"
        for content in (True, False):
            with pytest.raises(Unsound, match=expected):
                export(content=content).verify()
        assert re.match(expected, find_problem())

    return check


@pytest.fixture
def ask_under(agent, use_policy):
    def ask(requirements, by=agent):
        use_policy(f"version: 1\nrules:\n  - {{name: held, match: {{tool: Bash}}, {requirements}}}")
        return by.ask()

    return ask


@log.transaction()
def forge(request, step, actor=None, payload=None, **data):
    first, now = logged(request)[0].decoded, timezone.now()
    usual = {
        "checked": format_time(now),
        "deadline": format_time(now + timedelta(minutes=5)),
        "cause": "person",
    }
    data = {"revision": 1, **usual, **data}
    payload = payload or {"arguments": MEDIUM}
    log.record(f"request.{step}", actor=actor or first.actor, tags=first.tags, data=data, payload=payload)


def forge_approval(request, person, **changes):
    person = person.model
    said = {"decision": "approve", "channel": "token", "confirmed": False, "authenticated_recently": False}
    forge(
        request,
        "decided",
        person.actor,
        **said | {"roles": person.roles, "teams": person.team_names} | changes,
    )


def test_call_that_ran_unapproved(agent, assert_caught):
    forge(agent.ask(), "redeemed")
    assert_caught("ran while it was pending")


def test_call_approved_without_its_quorum(ask_under, reviewer, assert_caught):
    ok(reviewer.approve(request := ask_under("approvals: 2")))
    forge(request, "approved")
    assert_caught("with 1 of the 2 approvals")


def test_one_person_counted_twice(ask_under, reviewer, assert_caught):
    ok(reviewer.approve(request := ask_under("approvals: 2")))
    forge_approval(request, reviewer)
    assert_caught("approved twice by")


def test_approval_in_slack_that_the_policy_did_not_allow(ask_under, reviewer, export):
    forge_approval(ask_under("chat: true"), reviewer, channel="slack")
    export().verify()
    forge_approval(ask_under("chat: false"), reviewer, channel="slack")
    for content in (True, False):
        with pytest.raises(Unsound, match="in Slack, which its policy did not allow"):
            export(content=content).verify()


def test_call_judged_by_another_agents_policy(agent, use_policy, export):
    use_policy("version: 1", name="strict")
    Bot("other", policy="strict").ask()
    export().verify()
    amend_agent(agent.model, policy="strict", actor=None)
    first = logged(agent.ask())[0].decoded
    with log.transaction():
        tags, data = first.tags | {"request": str(uuid4())}, first.data | {"policy_name": "default"}
        log.record(first.type, actor=first.actor, tags=tags, data=data | {"policy": 0})
    with pytest.raises(Unsound, match="by the policy 'default', though its agent's was 'strict'"):
        export(content=False).verify()


def test_call_that_ran_twice(agent, reviewer, assert_caught):
    ok(agent.redeem(request := ok(reviewer.approve(agent.ask()))))
    forge(request, "redeemed")
    assert_caught("ran a second time")


def test_call_that_ran_on_another_revision(agent, reviewer, assert_caught):
    forge(ok(reviewer.edit(agent.ask(), {"command": "rm other.txt"})), "redeemed", revision=1)
    assert_caught("ran as revision 1, but stood at revision 2")


def test_approval_carried_over_an_edit(ask_under, reviewer, supervisor, assert_caught):
    ok(reviewer.approve(request := ask_under("approvals: 2")))
    ok(supervisor.edit(request, {"command": "rm other.txt"}))
    forge(request, "approved", revision=2)
    assert_caught("with 1 of the 2 approvals")


def test_call_that_ran_with_other_arguments(agent, reviewer, export):
    forge(ok(reviewer.approve(agent.ask())), "redeemed", payload={"arguments": {"command": "rm -rf /"}})
    with pytest.raises(Unsound, match="arguments that were not approved"):
        export().verify()


def test_only_a_call_that_ran_at_once_may_leave_its_arguments_out(agent, reviewer, export, clock):
    agent.ask({"command": "ls zebra"}, attempt="an attempt")
    assert payload_of(*logged(type="request.redeemed")).keys() == {"tool"}
    export().verify()
    assert export().files["requests.csv"].count(b"ls zebra") == 2  # As asked, and as it ran.
    approved = ok(reviewer.approve(agent.ask()))
    clock(seconds=1)
    forge(approved, "redeemed", payload={"tool": approved["tool"]})
    with pytest.raises(Unsound, match="does not say with what"):
        export().verify()


def test_call_that_ran_past_its_ceiling(agent, reviewer, export):
    within, past = (ok(reviewer.approve(agent.ask(facts={"rows": {"$count": 10}}))) for _ in range(2))
    ok(agent.redeem(within, facts={"rows": {"$count": 11}}))
    export().verify()
    forge(past, "redeemed", payload={"arguments": past["arguments"], "facts": {"rows": {"$count": 12}}})
    with pytest.raises(Unsound, match="facts that were not approved"):
        export().verify()


def test_call_that_ran_late(agent, reviewer, clock, assert_caught):
    request = agent.read(ok(reviewer.approve(agent.ask())), "?wait=1")
    clock(hours=1)
    forge(request, "redeemed")
    assert_caught("ran after its deadline")


def test_call_that_ran_after_its_approval_was_taken_back(agent, reviewer, assert_caught):
    forge(ok(reviewer.act(ok(reviewer.approve(agent.ask())), "cancel")), "redeemed")
    assert_caught("ran while it was cancelled")


def test_call_run_by_another_agent(agent, reviewer, assert_caught):
    forge(ok(reviewer.approve(agent.ask())), "redeemed", Bot().model.actor)
    assert_caught("had not asked")


@pytest.mark.parametrize(
    ("requirements", "problem"),
    [
        ("role: supervisor", "lacked the supervisor role"),
        ("team: finance", "not in the teams"),
        ("independent: true", "not independent"),
        ("confirm: true", "without the confirmation"),
        ("browser_only: true", "browser"),
    ],
)
def test_approval_by_somebody_ineligible(ask_under, reviewer, assert_caught, requirements, problem):
    forge_approval(ask_under(requirements, by=Bot(owner=reviewer)), reviewer)
    assert_caught(problem)


def test_approval_with_a_role_that_the_log_never_gave(agent, reviewer, assert_caught):
    forge_approval(agent.ask(), reviewer, roles=["supervisor"])
    assert_caught("roles that the log never gave")


def test_approval_by_a_deactivated_person(agent, reviewer, assert_caught):
    change_person(reviewer.model, active=False, actor=None)
    forge_approval(agent.ask(), reviewer)
    assert_caught("without an active account")


def test_escalation_settled_without_a_supervisor(agent, reviewer, supervisor, assert_caught):
    forge_approval(request := ok(reviewer.act(agent.ask(), "escalate")), reviewer)
    forge(request, "approved")
    assert_caught("without a supervisor")


def test_supervisor_stands_in_only_after_an_escalation(ask_under, reviewer, export, assert_caught):
    on_call = Person("on-call", "supervisor", teams=["duty"])
    ok(on_call.approve(ok(reviewer.act(ask_under("escalate_to: duty"), "escalate"))))
    assert export().verify().requests == 1
    forge_approval(ask_under("escalate_to: duty"), on_call)
    assert_caught("not in the teams")


def test_roles_are_judged_as_they_were_at_the_time(agent, reviewer, export):
    ok(agent.redeem(ok(reviewer.approve(agent.ask()))))
    change_person(reviewer.model, roles=[], active=False, actor=None)
    assert export().verify().ran == 1
    assert verify_live().sound


@pytest.mark.parametrize("problem", ["used up", "ended", "revoked", "never granted", "another agent"])
def test_standing_approval_stretched(agent, reviewer, clock, assert_caught, problem):
    install = {"command": "npm install"}
    ok(reviewer.approve(agent.ask(install), standing={"max_uses": 1, "seconds": 60}))
    number = logged(type="standing_approval.granted")[0].decoded.data["standing_approval"]
    match problem:
        case "used up":
            agent.ask(install)
        case "ended":
            clock(seconds=60)
        case "revoked":
            ok(reviewer.post(f"/standing-approvals/{number}/revoke"))
        case "never granted":
            number += 1
        case "another agent":
            agent = Bot()
    forge_approval(agent.ask(), reviewer, channel="standing_approval", standing_approvals=[number])
    assert_caught(problem)


def test_observed_call_of_an_agent_that_was_never_observed(agent, observed, assert_caught):
    forge(agent.ask(), "approved", cause="observed")
    assert_caught("in observe mode, which had never been started")


def test_observed_call_after_the_period_ran_out(clock, observed, assert_caught):
    clock(days=10)
    forge(observed.ask(), "approved", cause="observed")
    assert_caught("was approved in observe mode, which had run out")


def test_observed_call_that_ran_after_the_period_was_ended(observed, assert_caught):
    request = observed.ask()
    stop_observing(observed.model, actor=None)
    forge(request, "redeemed")
    assert_caught("ran in observe mode, which had been ended")


def test_observed_call_in_a_period_that_is_too_long(agent, assert_caught, monkeypatch):
    monkeypatch.setattr("accounts.actions.observation.MAX_OBSERVED_DAYS", 91)
    start_observing(agent.model, days=91, actor=None)
    agent.ask()
    assert_caught("was to last over 90 days")


def test_observed_call_that_a_person_had_refused(agent, reviewer, assert_caught):
    request = agent.ask()
    start_observing(agent.model, days=1, actor=None)
    forge_approval(request, reviewer, decision="reject", allow_retry=False)
    forge(request, "approved", cause="observed")
    assert_caught("had been put to people")


def test_export_carries_the_period_of_an_observed_call_from_before_it(clock, observed, export):
    clock(days=2)
    request = observed.ask(attempt="a single step")
    stop_observing(observed.model, actor=None)
    for terms in ({}, {"request": request["id"]}, {"since": f"{timezone.now():%Y-%m-%d}"}):
        made = export(**terms)
        assert made.verify().ran == 1
        assert [(row["Risk"], row["Cause"]) for row in made.rows] == [("medium", "observed")]


def forge_reassignment(request, actor, seat, **data):
    """`seat` changes the request's only one."""
    needs = logged(request)[0].decoded.data["requirements"]
    plain = {"role": needs["role"], "teams": needs["teams"], "escalate_to": [], "count": needs["approvals"]}
    [first] = needs.get("seats", [plain])
    needs |= {"seats": [first | seat], "owner": needs.get("owner")}
    forge(request, "reassigned", actor, requirements=needs, **data)


def test_two_from_one_team_passing_for_one_from_each(ask_under, reviewer, colleague, assert_caught):
    ok(reviewer.approve(request := ask_under("approvers: [{team: ops}, {team: finance}]")))
    forge_approval(request, colleague)
    forge(request, "approved")
    assert_caught("seats were not each filled by a different person")


@pytest.mark.parametrize("cover", ["none", "over", "ended"])
def test_approval_for_an_owner_without_cover(ask_under, reviewer, colleague, clock, assert_caught, cover):
    request = ask_under("role: owner", by=Bot(owner=reviewer))
    if cover != "none":
        ends_at = timezone.now() + timedelta(minutes=1)
        start_absence(actor=reviewer.model, stand_in=colleague.model, ends_at=ends_at)
        clock(minutes=1) if cover == "over" else end_absence(actor=reviewer.model)
    forge_approval(request, colleague, stands_in_for=reviewer.model.pk)
    assert_caught("was not the owner")


@pytest.mark.parametrize(
    ("seat", "problem"),
    [
        ({"count": 1}, "fewer approvers"),
        ({"role": "reviewer"}, "does not allow"),
        ({"teams": []}, "does not allow"),
    ],
)
def test_handing_over_that_asks_less(ask_under, supervisor, assert_caught, seat, problem):
    request = ask_under("role: supervisor, approvals: 2")
    forge_reassignment(
        request, supervisor.model.actor, {"teams": ["b"]} | seat, cause="handed_over", team="b"
    )
    assert_caught(problem)


@pytest.mark.parametrize(
    ("cause", "problem"),
    [("taken_over", "not a supervisor"), ("left", "had not left"), ("owner_changed", "does not allow")],
)
def test_an_owners_seat_moved_without_cause(ask_under, reviewer, colleague, assert_caught, cause, problem):
    request = ask_under("role: owner", by=Bot(owner=reviewer))
    seat = {"person": colleague.model.pk}
    forge_reassignment(request, colleague.model.actor, seat, cause=cause, person=reviewer.model.pk)
    assert_caught(problem)


def test_only_what_the_policy_marks_ask_is_left_to_the_terminal(ask_under, reviewer, assert_caught):
    laptop = Bot("laptop", owner=reviewer, personal=True)
    forge(ask_under("handling: review", by=laptop), "approved", cause="terminal")
    assert_caught("left to the terminal, which its verdict did not allow")


@pytest.mark.parametrize(
    ("personal", "cause", "problem"),
    [(False, "terminal", "not personal"), (True, "person", "was to be left to the terminal")],
)
def test_the_terminal_is_a_personal_agents_and_no_persons(
    reviewer, use_policy, monkeypatch, assert_caught, personal, cause, problem
):
    use_policy("tiers: {medium: {handling: ask}}")
    monkeypatch.setattr(
        submit, "leave_to_terminal", lambda _, verdict: replace(verdict, handling=Handling.ASK)
    )
    monkeypatch.setattr(submit, "mark_approved", lambda *_: None)
    request = Bot("laptop", owner=reviewer, personal=personal).ask(attempt="12345678")
    forge(request, "approved", cause=cause)
    assert_caught(problem)


@pytest.fixture
def question(agent):
    return ok(agent.post("/questions", {"text": "May I?"}))


def test_questions_replay_offline(agent, reviewer, question, export):
    ok(reviewer.post(f"/questions/{question['id']}/answer", {"text": "Yes"}))
    ok(reviewer.act(agent.ask(run="r"), "ask", text="Why?", revision=1))
    back = ok(reviewer.approve(agent.ask(run="r")))
    ok(agent.redeem(agent.read(back, "?wait=1")))
    for content in (True, False):
        verified = export(content=content).verify()
        assert (verified.requests, verified.ran) == (3, 1)


def test_answer_taken_for_an_approval(reviewer, question, assert_caught):
    forge_approval(question, reviewer, decision="answer")
    forge(question, "approved")
    assert_caught("was approved though it is a question")


def test_answer_from_another_team(outsider, question, assert_caught):
    forge_approval(question, outsider, decision="answer")
    assert_caught("was decided by")


def test_answer_that_nobody_gave(question, assert_caught):
    forge(question, "answered")
    assert_caught("was answered by nobody")


def test_approval_that_grew_when_it_was_collected(agent, reviewer, assert_caught):
    forge(
        ok(reviewer.approve(agent.ask())),
        "collected",
        deadline=format_time(timezone.now() + timedelta(days=9)),
    )
    assert_caught("was given more time")
