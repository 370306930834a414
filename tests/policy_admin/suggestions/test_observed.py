import pytest
from click.testing import CliRunner

from accounts.actions.observation import start_observing
from policy import BUILTIN_TEXT
from policy_admin.suggestions.cases import Obstacle
from sayso.cli import main
from tests.accounts.support import sign_in
from tests.policy_admin.suggestions.support import Suggested, approve, ask, obstacles, survey
from tests.support.cast import Bot, Person, ok


@pytest.fixture
def observe(db):
    bot = Bot("trial-bot")
    start_observing(bot.model, days=7, actor=None)
    return lambda *calls, times=3, **fields: [ask(bot, call, **fields) for call in calls * times]


def test_observed_calls_are_ranked_but_never_count_as_approvals(observe, agent, reviewer):
    observe("make docs", "ls", times=2)
    approve(agent, reviewer, "make docs", times=2)

    [row] = survey().rows

    assert (row.tally.interruptions, dict(row.tally.answers)) == (4, {"observed": 2, "approved": 2})
    assert row.proposals == []


def test_the_command_adds_their_rules_only_when_asked(observe):
    observe("make docs")

    plain = CliRunner().invoke(main, ["policy", "suggest"])
    asked = CliRunner().invoke(main, ["policy", "suggest", "--observed"])

    assert plain.stdout == BUILTIN_TEXT
    assert "With --observed, 3 more would go ahead" in plain.stderr
    assert asked.stdout == Suggested().text
    assert "# Seen 3 times in observe mode. Nobody approved these calls." in asked.stdout
    assert Suggested().allows("make docs", agent="trial-bot")


def test_the_page_marks_their_rule_and_never_ticks_it(observe):
    request, *_ = observe("make docs")

    page = (
        sign_in(Person("chief", "admin", "auditor"))
        .get("/policy/suggestions/", {"request": request["id"]})
        .text
    )

    assert "Nobody approved these" in page
    assert "3 went ahead in observe mode" in page
    assert " checked" not in page.partition("<main")[2]


@pytest.mark.parametrize(
    "command", ["rm notes.txt", "git push origin main", "npm install left-pad", "touch /srv/a"]
)
def test_what_deletes_sends_installs_or_writes_elsewhere_needs_approvals(observe, command):
    observe(command)

    assert obstacles() == [Obstacle.UNAPPROVED]


def test_they_get_no_wildcard(observe):
    observe(*(f"pytest tests/{name}.py" for name in "abc"), times=1)

    assert obstacles() == [Obstacle.RARE]


def test_a_rejection_rules_them_out_too(observe, agent, reviewer):
    observe("make docs")
    ok(reviewer.reject(ask(agent, "make docs")))

    assert obstacles() == [Obstacle.REFUSED]
