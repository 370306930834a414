from concurrent.futures import ThreadPoolExecutor

from accounts.throttling import count_call, take_place
from tests.approvals.checks import LOW, nothing_stored
from tests.support.cast import Bot, Caller, ok, refusal


def test_too_many_pending_requests_is_429_until_one_ends(agent, reviewer, settings, clock):
    settings.MAX_PENDING_PER_AGENT = 2
    first, _ = agent.ask(), agent.ask(timeout_seconds=1)
    with nothing_stored():
        response = agent.submit(key="k")
    assert refusal(response) == (429, "too_many_pending")
    assert int(response.headers["Retry-After"]) > 0
    assert (agent.ask(LOW)["status"], Bot().ask()["status"]) == ("approved", "pending")
    ok(reviewer.approve(first))
    clock(seconds=1)
    assert [agent.submit(key=key).status_code for key in "klm"] == [201, 201, 429]


def test_too_many_calls_a_minute_is_429_for_that_agent_until_the_time_given(agent, settings, clock):
    settings.MAX_CALLS_PER_MINUTE = 2
    agent.ask(LOW), ok(agent.get("/requests"))
    with nothing_stored():
        response = agent.submit(LOW)
    assert refusal(response) == (429, "rate_limited")
    ok(Bot().submit(LOW))
    clock(seconds=int(response.headers["Retry-After"]))
    ok(agent.submit(LOW))


def test_unknown_keys_are_slowed_down_and_known_ones_are_not(agent, settings, clock):
    settings.MAX_UNKNOWN_KEYS_PER_MINUTE = 2
    assert [Caller(f"sayso_agent_{n}").get("/requests").status_code for n in range(3)] == [401, 401, 429]
    ok(agent.get("/requests"))


def test_nesting_may_be_64_levels_deep_and_no_more(agent):
    def submit(levels):
        inner = b"[" * (levels - 2) + b"]" * (levels - 2)
        return agent.post("/requests", raw=b'{"tool": "get_x", "arguments": {"a": %s}}' % inner)

    assert ok(agent.redeem(ok(submit(64))))["proceed"] is True
    assert refusal(submit(65)) == refusal(submit(100_000)) == (400, "invalid")


def test_places_taken_in_blocks_are_each_given_once_and_start_again_every_minute(db, clock):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda _: take_place("busy", 30), range(100))) == list(range(1, 101))
    assert count_call("busy") == 121  # Another process would go on from here.
    clock(minutes=1)
    assert take_place("busy", 30) == 1


def test_a_block_taken_as_the_minute_ends_is_not_used_in_the_next(db, clock, monkeypatch):
    def count_slowly(name, calls):
        count = count_call(name, calls)
        clock(minutes=1)
        return count

    count_call("late", 1000)
    monkeypatch.setattr("accounts.throttling.count_call", count_slowly)
    assert [take_place("late", 30) for _ in range(2)] == [1001, 1]
