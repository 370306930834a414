from functools import partial

import pytest

from tests.support.cast import HIGH, Bot, ok
from tests.support.exports import make_export


@pytest.fixture
def export(db, tmp_path):
    return partial(make_export, tmp_path)


@pytest.fixture
def story(agent, reviewer, supervisor, clock, use_policy):
    """A request down each path that one can take, by name. It ends a day after it began."""
    use_policy("version: 1\nrules:\n  - {name: mail, match: {tool: send_email}, risk: medium, approvals: 2}")
    asked = {"allowed": Bot("other-bot").ask({"command": "ls"}, attempt="first attempt")}

    def ask(name, arguments=None, **fields):
        clock(seconds=5)
        asked[name] = agent.ask(arguments or {"command": f"rm {name}.txt"}, run="run-1", **fields)
        clock(seconds=5)
        return asked[name]

    ok(reviewer.approve(request := ask("approved", reason="Tidying up"), reason="Fine by me"))
    agent.redeem(request, arguments={"command": "rm other.txt"})
    ok(agent.redeem(request))
    ok(agent.act(request, "outcome", status="succeeded", summary="Gone"))
    ok(agent.redeem(ok(supervisor.edit(ask("edited"), HIGH, confirm="CONFIRM"))))
    ok(reviewer.reject(ask("rejected"), reason="Still needed"))
    ask("repeated", {"command": "rm rejected.txt"})
    ok(reviewer.act(request := ask("escalated"), "escalate"))
    ok(supervisor.act(request, "extend"))
    ok(agent.redeem(ok(supervisor.approve(request))))
    ok(reviewer.approve(request := ask("twice", {"to": "a@example.com"}, tool="send_email")))
    ok(agent.redeem(ok(supervisor.approve(request))))
    ok(reviewer.approve(ask("granting", {"command": "npm install"}), standing={"max_uses": 2}))
    assert ask("standing", {"command": "npm install"}, attempt="second attempt")["proceed"]
    ok(agent.act(ask("cancelled"), "cancel"))
    ask("expired")
    clock(days=1)
    agent.read(asked["expired"])
    agent.read(asked["granting"])
    ask("pending")
    return asked
