"""Tool calls as the hook sends them for Claude Code, each HTTP request on a connection of its own."""

import itertools
import os
from dataclasses import dataclass
from typing import Any, Protocol

from benchmarks.server.wire import REQUESTS, call_once, connect

CALLERS = 32
WORKSPACE = "/home/dev/shop"
# Under our `coding` policy and Tracekit's, the first kind goes ahead and the second waits. None of them is run.
ALLOWED = (
    "git log --oneline -{} | head",
    "grep -rn 'order_{}' src | head -20",
    "sed -n '1,{}p' src/cart.py",
    "git diff HEAD~{} --stat",
    "ls -la src/orders/{} && git status --short",
    "cat logs/build-{}.txt 2>&1 | tail -50",
    "find src -name 'test_{}*.py' | wc -l",
    "git commit -m 'Fix the total of order {}'",
)
HELD = (
    "pip install --index-url https://packages.example.com/simple cart==1.{}",
    "npm install git+https://git.example.com/shop/cart.git#v{}",
    "gh pr merge {} --squash",
)
APPROVE = {"decision": "approve", "revision": 1}
SUCCEEDED = {"status": "succeeded"}
_numbers = itertools.count(1)


def make_call(commands: tuple[str, ...], caller: int) -> dict[str, Any]:
    # No two are alike, so that nothing can be saved by remembering one.
    number = next(_numbers)
    command, description = commands[number % len(commands)].format(number), f"Check on order {number}"
    return {
        "timeout_seconds": 3590,
        "context": {
            "user_asked": "Find out why the cart's total is wrong, and fix it.",
            "model_said": f"The total is wrong for order {number}, so I will look at what changed.",
            "host": "Claude Code",
        },
        "run": f"5f0c1c1e-7d52-4b0b-9d57-{caller:012}",
        "reason": description,
        "tool": "Bash",
        "arguments": {"command": command, "description": description},
        "facts": {"workspace": WORKSPACE, "cwd": WORKSPACE},
        "attempt": os.urandom(16).hex(),
    }


class Contender(Protocol):
    """A running server, and how its callers make each kind of call."""

    name: str
    pid: int

    async def run_allowed(self, caller: int) -> None: ...

    async def run_approved(self, caller: int) -> None: ...


@dataclass
class Sayso:
    pid: int
    port: int
    agents: list[str]
    reviewers: list[str]
    name: str = "Sayso"

    async def submit(self, call: dict[str, Any], caller: int, *, expect: str) -> str:
        """Return the request's path."""
        header = f"Idempotency-Key: {os.urandom(32).hex()}"
        path = f"{REQUESTS}?can_look=file,glob,link,reach,git,copy"
        answer = await call_once(self.port, self.agents[caller], path, call, header=header)
        if answer.get("status") != expect:
            raise RuntimeError(f"{call['arguments']} should be {expect}, but Sayso said {answer}")
        return f"{REQUESTS}/{answer['id']}"

    async def submit_allowed(self, caller: int = 0) -> str:
        return await self.submit(make_call(ALLOWED, caller), caller, expect="redeemed")

    async def run_allowed(self, caller: int) -> None:
        path = await self.submit_allowed(caller)
        await call_once(self.port, self.agents[caller], f"{path}/outcome", SUCCEEDED)

    async def run_approved(self, caller: int) -> None:
        agent, call = self.agents[caller], make_call(HELD, caller)
        path = await self.submit(call, caller, expect="pending")
        async with connect(self.port, agent) as poll:
            poll.send(f"{path}?wait=25")
            await call_once(self.port, self.reviewers[caller], f"{path}/decisions", APPROVE)
            await poll.receive()
        redemption = {name: call[name] for name in ("tool", "arguments", "facts", "attempt")}
        if not (await call_once(self.port, agent, f"{path}/redeem", redemption))["proceed"]:
            raise RuntimeError("An approved call was not let through.")
        await call_once(self.port, agent, f"{path}/outcome", SUCCEEDED)


@dataclass
class Baseline:
    """One create for each of Sayso's writes, and nothing for its long poll."""

    pid: int
    port: int
    name: str = "baseline"

    async def create(self, call: dict[str, Any]) -> None:
        await call_once(self.port, "Authorization: Bearer unread", REQUESTS, call)

    async def run_allowed(self, caller: int) -> None:
        call = make_call(ALLOWED, caller)
        for body in (call, call | {"arguments": SUCCEEDED}):
            await self.create(body)

    async def run_approved(self, caller: int) -> None:
        call = make_call(HELD, caller)
        for body in (call, call | {"arguments": APPROVE}, call, call | {"arguments": SUCCEEDED}):
            await self.create(body)
