from policy import ready_policies
from tests.support.cast import ok


def test_a_high_step_that_a_rule_allows_asks_nothing_of_the_approver(agent, reviewer, use_policy):
    use_policy(ready_policies()[0].text)
    command = "rm -rf .venv && uv run review-tool --help"

    request = agent.ask({"command": command}, facts={"cwd": "/home/dev/shop"})

    assert (request["risk"], request["status"]) == ("high", "pending")
    assert ok(reviewer.approve(request))["status"] == "approved"
