"""A submit that offers to look is told what to look at, and its answers are facts."""

import pytest
from playwright.sync_api import expect

from approvals.models import ApprovalRequest
from compliance.actions.erasure import erase_request
from compliance.verification.live import verify_live
from policy import builtin_policy, load_policy
from policy_admin.backtest import run_backtest
from tests.policy_admin.suggestions.support import Suggested
from tests.support.cast import ok, refusal
from tests.support.looks import assert_accessible_both_ways

RUN = {"command": "bash tidy.sh"}
SCRIPT = "#!/bin/sh\n# <b>Old</b> notes\nrm notes.txt\n"


def reading(text, name="tidy.sh"):
    others = {f"/srv/shop/{each}": {"missing": True} for each in ("GNUmakefile", "makefile")}
    return {"cwd": "/srv/shop", "looks": {"file": others | {f"/srv/shop/{name}": {"text": text}}}}


def test_only_a_caller_that_offers_is_sent_to_look_and_nothing_is_stored(agent):
    body = {"tool": "Bash", "arguments": RUN, "facts": {"cwd": "/srv/shop"}, "attempt": "12345678"}
    answer = agent.post("/requests?can_look=file", body)
    assert (answer.status_code, answer.json()) == (
        202,
        {"proceed": False, "look": {"file": ["/srv/shop/tidy.sh"]}},
    )
    assert not ApprovalRequest.objects.exists()
    assert ok(agent.post("/requests?can_look=file", body | {"facts": reading("ls")}))["proceed"] is True
    assert ok(agent.post("/requests", body))["status"] == "pending"


def test_a_changed_script_voids_an_approval_and_is_not_a_repeat(agent, reviewer):
    request = ok(reviewer.approve(agent.ask(RUN, facts=reading(SCRIPT))))
    assert refusal(agent.redeem(request, facts=reading("rm other.txt"))) == (409, "facts_changed")
    ok(reviewer.reject(agent.ask(RUN, facts=reading(SCRIPT))))
    assert agent.ask(RUN, facts=reading(SCRIPT))["status"] == "denied"
    assert agent.ask(RUN, facts=reading("rm other.txt"))["status"] == "pending"


def test_a_standing_approval_ends_with_a_change_to_the_script(agent, reviewer):
    ok(reviewer.approve(agent.ask(RUN, facts=reading(SCRIPT)), standing={}))
    assert agent.ask(RUN, facts=reading(SCRIPT))["status"] == "approved"
    assert agent.ask(RUN, facts=reading("rm other.txt"))["status"] == "pending"
    assert verify_live().problem == ""


def test_an_edit_is_rated_with_the_script_and_one_that_runs_another_is_asked_anew(agent, reviewer):
    def edit(command, text):
        return reviewer.edit(agent.ask(RUN, facts=reading(text)), {"command": command}, allow_retry=True)

    assert ok(agent.redeem(ok(edit("bash -e tidy.sh", SCRIPT))))["proceed"] is True
    assert refusal(agent.redeem(ok(edit("bash other.sh", SCRIPT)))) == (409, "facts_changed")
    assert edit("bash tidy.sh /var/backups/db", 'rm "$1"').status_code not in (200, 201)


def test_one_rule_is_suggested_for_a_task_and_it_does_not_allow_what_is_added_later(agent, reviewer):
    facts = reading("test:\n\tmystery --fast\n\tpytest\n", "Makefile")
    for _ in range(3):
        ok(reviewer.approve(agent.ask({"command": "make test"}, facts=facts)))
    suggested = Suggested()
    assert [rule.match.command.patterns for rule in suggested.policy.rules if rule.match.command] == [
        ("make test",)
    ]
    assert suggested.allows("make test", facts=facts)
    assert not suggested.allows("make test", facts=reading("test:\n\trm notes.txt\n", "Makefile"))


def test_a_backtest_and_a_check_rate_a_call_with_the_files_that_were_read(agent, auditor):
    harmless, deleting = (agent.ask(RUN, facts=reading(text)) for text in ("ls", SCRIPT))
    draft = load_policy("rules: [{match: {command: rm notes.txt}, handling: deny}]")
    result = run_backtest(draft)
    assert (harmless["status"], result.replayed, result.loosened.listed) == ("approved", 2, [])
    assert [str(change.request) for change in result.tightened.listed] == [deleting["id"]]

    def check(facts):
        answer = ok(auditor.post("/policy/check", {"tool": "Bash", "arguments": RUN, "facts": facts}))
        return answer["handling"], answer["risk"]

    assert check(reading("ls")) == ("allow", "low")
    assert check(reading("rm /var/backups/db.sql.gz")) == ("deny", "forbidden")
    assert check({"cwd": "/srv/shop"}) == ("review", "medium")


def test_a_backtest_counts_the_copy_that_let_a_deletion_go_ahead(agent, use_policy):
    use_policy(undoable := "rules: [{match: {finding: undoable}, handling: allow}]")
    arguments, answers = {"command": "rm notes.txt"}, {"link": {"remove /srv/shop/./notes.txt": {}}}
    facts = {"cwd": "/srv/shop", "looks": answers}
    asked = agent.post("/requests?can_look=copy", {"tool": "Bash", "arguments": arguments, "facts": facts})
    answers["copy"] = {asked.json()["look"]["copy"][0]: {"id": "3f9a1c20", "build_output": []}}
    saved = agent.ask(arguments, facts=facts)
    assert saved["status"] == "approved"
    assert not run_backtest(load_policy(undoable)).tightened.listed
    assert [str(each.request) for each in run_backtest(builtin_policy()).tightened.listed] == [saved["id"]]


@pytest.mark.sqlite_only
def test_the_page_shows_the_script_as_text_until_it_is_erased(visit, agent, reviewer, admin):
    request = agent.ask(RUN, facts=reading(SCRIPT))
    page = visit(reviewer, f"/requests/{request['id']}/")
    expect(page.locator(".script pre")).to_have_text(SCRIPT.strip())
    expect(page.locator(".script mark")).to_have_text("rm notes.txt")
    expect(page.locator(".call-steps .origin")).to_have_text("tidy.sh:3")
    expect(page.get_by_text("looks")).to_have_count(0)
    assert_accessible_both_ways(page)

    ok(reviewer.reject(request))
    erase_request(request["id"], actor=admin.model, reason="Asked to.")
    assert "notes" not in str(ApprovalRequest.objects.values().get())
