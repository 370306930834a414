import pytest

from tests.approvals.checks import LOW, OTHER, entry, state
from tests.support.cast import HIGH, MEDIUM, Bot, ok, refusal
from tests.support.database import history, logged, payload_of


def test_a_rejected_call_does_not_keep_coming_back(agent, reviewer):
    first = ok(reviewer.reject(agent.ask(), reason="We need that file."))
    for number in range(50):
        repeat = agent.ask(key=f"try-{number}", run=f"run-{number}")
        assert (*state(repeat), repeat["repeat_of"]) == ("denied", "repeat", first["id"])
        assert "We need that file." in repeat["message"]
        assert payload_of(entry(repeat, "denied")) == {"reason": "We need that file."}
    assert history(repeat) == ["submitted", "denied"]
    assert reviewer.read(first)["repeats"] == 50
    assert ok(reviewer.get("/requests?status=pending"))["results"] == []


def test_repeats_do_not_prolong_the_cooldown(agent, reviewer, clock):
    ok(reviewer.reject(agent.ask()))
    clock(minutes=9, seconds=59)
    assert agent.ask()["status"] == "denied"
    clock(seconds=1)
    assert agent.ask()["status"] == "pending"


@pytest.mark.parametrize(("duration", "status"), [("1h", "denied"), ("0", "pending")])
def test_the_policy_sets_its_length(agent, reviewer, use_policy, clock, duration, status):
    use_policy(f"version: 1\nrepeat_cooldown: {duration}")
    ok(reviewer.reject(agent.ask()))
    clock(minutes=30)
    assert agent.ask()["status"] == status


def test_it_covers_one_agent_environment_tool_and_call(agent, reviewer):
    ok(reviewer.reject(agent.ask()))
    others = Bot().ask(), agent.ask(environment="qa"), agent.ask(tool="shell"), agent.ask(OTHER)
    assert [each["status"] for each in others] == ["pending"] * 4


def test_for_shell_and_sql_the_command_alone_counts(agent, reviewer):
    for tool, call in (("Bash", MEDIUM), ("sql", {"query": "UPDATE t SET a = 1 WHERE id = 2"})):
        ok(reviewer.reject(agent.ask(call | {"description": "Tidy"}, tool=tool)))
        assert agent.ask(call | {"description": "Honestly fine"}, tool=tool)["cause"] == "repeat"


def test_other_spacing_or_quoting_is_the_same_call(agent, reviewer):
    ok(reviewer.reject(agent.ask({"command": "rm 'notes.txt'"})))
    assert [agent.ask({"command": each})["cause"] for each in ("rm  notes.txt ", 'rm "notes.txt";')] == [
        "repeat"
    ] * 2


def test_a_command_includes_words_given_beside_it(agent, reviewer):
    ok(reviewer.reject(agent.ask({"command": "rm", "args": ["notes.txt"]})))
    assert agent.ask({"command": "rm", "args": ["notes.txt"], "description": "Tidy"})["cause"] == "repeat"
    assert agent.ask({"command": "rm", "args": ["draft.txt"]})["status"] == "pending"


def test_for_other_tools_all_the_arguments_count_as_json(agent, reviewer):
    ok(reviewer.reject(agent.ask({"a": 1, "b": 2}, tool="adjust")))
    assert agent.ask({"b": 2.0, "a": 1}, tool="adjust")["cause"] == "repeat"
    assert agent.ask({"a": 1, "b": 3}, tool="adjust")["status"] == "pending"


def test_dropping_the_declared_risk_does_not_escape_it(agent, reviewer):
    ok(reviewer.reject(agent.ask(LOW, risk="medium")))
    assert state(agent.ask(LOW, attempt="attempt-1")) == ("denied", "repeat")


def test_a_reviewer_can_allow_a_retry(agent, reviewer):
    rejected = ok(reviewer.reject(agent.ask(), reason="Take a snapshot first.", allow_retry=True))
    assert "may ask again" in rejected["message"]
    assert agent.ask()["status"] == "pending"


@pytest.mark.parametrize("through", ["the rejection", "a repeat"])
def test_a_reviewer_can_lift_it_later(agent, reviewer, auditor, through):
    first, twin = agent.ask(), agent.ask()
    ok(reviewer.reject(first)), ok(reviewer.reject(twin))
    request = first if through == "the rejection" else agent.ask()
    assert refusal(auditor.act(request, "allow-retry")) == (403, "not_eligible")
    for _ in range(2):
        ok(reviewer.act(request, "allow-retry"))
    assert [each.actor for each in logged(first, "cooldown.lifted")] == [reviewer.model.actor]
    assert "may ask again" in agent.read(first)["message"]
    assert agent.ask()["status"] == "pending"


def test_lifting_an_edits_cooldown_does_not_soften_a_later_rejection(agent, reviewer):
    edited = ok(reviewer.edit(agent.ask(), HIGH))
    ok(reviewer.act(edited, "allow-retry"))
    assert "Do not try it again" in ok(reviewer.reject(edited))["message"]
    assert (agent.ask(MEDIUM)["status"], agent.ask(HIGH)["status"]) == ("pending", "denied")


def test_it_does_not_apply_to_a_persons_edit(agent, reviewer):
    ok(reviewer.reject(agent.ask(OTHER)))
    edited = ok(reviewer.edit(agent.ask(), OTHER))
    assert ok(agent.redeem(edited))["proceed"] is True


def test_editing_only_the_description_starts_none(agent, reviewer):
    ok(reviewer.edit(agent.ask(MEDIUM | {"description": "a"}), MEDIUM | {"description": "b"}))
    assert agent.ask()["status"] == "pending"


def test_another_spelling_of_the_tool_or_the_environment_is_still_a_repeat(agent, reviewer):
    ok(reviewer.reject(agent.ask(environment="staging")))
    assert agent.ask(tool="bash ", environment=" Staging")["cause"] == "repeat"
