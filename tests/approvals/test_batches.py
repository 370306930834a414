from tests.approvals.checks import NO_SUCH, OTHER, entry, nothing_stored, stored_state
from tests.support.cast import HIGH, Bot, ok, refusal
from tests.support.database import history, payload_of


def send(person, decision, requests, **more):
    seen = [{"id": each["id"], "revision": each["revision"]} for each in requests]
    return person.post("/decisions/batch", {"decision": decision, "requests": seen, **more})


def decide(person, decision, requests, **more):
    results = ok(send(person, decision, requests, **more))["results"]
    assert [each["id"] for each in results] == [each["id"] for each in requests]
    return [(each["status"], each["code"]) for each in results]


def test_each_request_succeeds_or_fails_on_its_own(agent, reviewer, clock):
    good, high, overdue = agent.ask(), agent.ask(HIGH), agent.ask(timeout_seconds=1)
    stale, hidden = agent.ask(OTHER), Bot(team="sales").ask()
    ok(reviewer.edit(stale, HIGH))
    clock(seconds=1)
    assert decide(reviewer, "approve", [high, overdue, stale, hidden, NO_SUCH, good, good]) == [
        ("pending", "not_eligible"),
        ("expired", "not_pending"),
        ("pending", "stale_revision"),
        (None, "not_found"),
        (None, "not_found"),
        ("approved", None),
        ("approved", "not_pending"),
    ]
    assert history(good) == ["submitted", "decided", "approved"]
    assert history(high) == history(hidden) == ["submitted"]


def test_a_batch_never_approves_what_needs_the_word(agent, supervisor):
    request = agent.ask(HIGH)
    with nothing_stored():
        assert decide(supervisor, "approve", [request], confirm="CONFIRM") == [
            ("pending", "confirmation_required")
        ]


def test_a_batch_rejects_with_one_reason(agent, reviewer):
    requests = [agent.ask(), agent.ask(HIGH)]
    assert decide(reviewer, "reject", requests, reason="Freeze.") == [("rejected", None)] * 2
    for request in requests:
        assert stored_state(request) == ("rejected", "person")
        assert payload_of(entry(request, "decided"))["reason"] == "Freeze."
    assert agent.ask()["cause"] == "repeat"


def test_naming_a_request_twice_is_one_approval(agent, reviewer, use_rule):
    use_rule("approvals: 2")
    request = agent.ask()
    assert decide(reviewer, "approve", [request, request]) == [
        ("pending", None),
        ("pending", "already_decided"),
    ]


def test_a_faulty_batch_decides_nothing(agent, reviewer):
    request = agent.ask()
    with nothing_stored():
        for response in (
            send(reviewer, "edit", [request]),
            send(reviewer, "approve", [request, {"id": "7", "revision": 1}]),
            send(reviewer, "approve", [request] * 201),
        ):
            assert refusal(response) == (400, "invalid")


def test_an_empty_batch_has_no_results(reviewer):
    assert decide(reviewer, "approve", []) == []
