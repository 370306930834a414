"""Observe mode is marked wherever its agent and calls appear, and counts as nobody's oversight."""

import re

import pytest

from accounts.actions.observation import stop_observing
from policy import builtin_policy
from policy_admin.backtest import run_backtest
from tests.accounts.support import text
from tests.support.cast import HIGH, MEDIUM, Bot, Person
from tests.support.exports import make_export


@pytest.fixture
def calls(observed):
    commands = [{"command": "ls"}, MEDIUM, HIGH, {"command": "restic forget --prune latest"}]
    return [observed.ask(each, run="run-1", attempt="a single step") for each in commands]


def test_agent_is_marked_while_it_is_observed(observed, calls):
    browser = Person("boss", "supervisor", "admin").signed_in()
    marks = {
        "/agents/": "Observed until",
        "/settings/agents/": "Observed until",
        "/agents/trial-bot/": "Of 4 calls so far, 2 would have waited and 1 would have been denied",
        "/agents/trial-bot/?run=run-1": "in observe mode until",
    }
    assert [path for path, mark in marks.items() if mark not in text(browser.get(path))] == []
    stop_observing(observed.model, actor=None)
    assert [path for path, mark in marks.items() if mark in text(browser.get(path))] == []


def test_calls_stay_marked_afterwards(observed, calls, supervisor):
    stop_observing(observed.model, actor=None)
    browser = supervisor.signed_in()
    rows = re.findall(r'<li class="request-row.*?</li>', text(browser.get("/?tab=history")), re.DOTALL)
    assert [">Observed<" in row for row in rows] == [True] * 4
    for path in ("/agents/trial-bot/?run=run-1", f"/requests/{calls[-1]['id']}/"):
        page = text(browser.get(path))
        assert "Observed: would wait" in page
        assert "Observed: would be denied" in page
    assert "Observe mode let it through" in page
    assert "Why it was denied" not in page


def test_those_who_answer_for_it_are_warned_of_the_end(clock, admin, supervisor, reviewer, outsider):
    Bot("mine", owner=reviewer, observe_days=10)

    def warned():
        people = (admin, supervisor, reviewer, outsider)
        pages = {each.name: text(each.signed_in().get("/agents/")) for each in people}
        return [name for name, page in pages.items() if "Observe mode ends soon for mine" in page]

    clock(days=7)
    assert warned() == []
    clock(days=1)
    assert warned() == ["admin", "supervisor", "reviewer"]
    clock(days=2)
    assert warned() == []


def test_admin_who_follows_a_link_to_the_agent_reaches_its_settings(observed, admin):
    assert admin.signed_in().get("/agents/trial-bot/").url == f"/settings/agents/{observed.model.pk}/"


def test_oversight_counts_them_apart(clock, calls, agent, supervisor):
    agent.ask()
    clock(hours=2)
    shown = supervisor.signed_in().get("/oversight/").context
    assert (shown["total"], shown["asked"], shown["raised"]) == (1, 1, [])
    assert shown["observed"] == {"calls": 4, "waiting": 2, "denied": 1}


def test_backtest_compares_a_draft_with_what_would_have_happened(calls):
    report = run_backtest(builtin_policy())
    assert (report.replayed, report.loosened.count, report.tightened.count) == (4, 0, 0)


def test_export_says_which_calls_were_observed(calls, tmp_path):
    export = make_export(tmp_path)
    assert export.verify().ran == 4
    assert {row["Cause"] for row in export.rows} == {"observed"}
    assert b"Let through by observe mode" in export.files["report.html"]
