"""Three ways to step in: approve one action, steer the loop with an instruction, or stop it."""

import uuid

from sayso_client import Gate, Refused, Stopped

run = f"restart-{uuid.uuid4().hex[:6]}"
gate = Gate(run=run, on_pending=lambda request: print(f"  waiting for you at {request.url}"))


@gate.guard(reason="Rolling out the new configuration.")
def restart_service(name: str) -> str:
    return f"restarted {name}"


def follow(instruction: str, plan: list[str]) -> list[str]:
    """Stands in for the model: it leaves alone any service that an instruction names."""
    return [service for service in plan if service not in instruction]


print(f"This is run {run}. Try steering it with 'leave billing alone', or stop it.")
plan = ["search", "mail", "billing", "storefront"]
try:
    while plan:
        for instruction in gate.check():
            print(instruction)
            plan = follow(instruction.text, plan)
            gate.acknowledge(instruction)
        if not plan:
            break
        print(f"Next: {plan[0]}")
        try:
            print(f"  {restart_service(plan.pop(0))}")
        except Stopped:
            raise
        except Refused as refusal:
            print(f"  the model is told: {refusal.message}")
    print("Finished.")
except Stopped as stop:
    print(f"Stopped: {stop.message}")
