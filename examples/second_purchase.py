"""A video agent dislikes its own clips. It may say so, but only a person can let it buy them again.

Needs examples/policy.yaml, which marks `render_clip` as a purchase.
"""

import uuid
from decimal import Decimal

from sayso_client import Gate, Refused

film = f"film-{uuid.uuid4().hex[:6]}"
gate = Gate(run=film, on_pending=lambda request: print(f"  waiting for you at {request.url}"))
bill: list[Decimal] = []


@gate.guard(reason="Checkpoint: nothing is bought before the storyboard is accepted.")
def accept_storyboard(scenes: list[str]) -> list[str]:
    return scenes


@gate.guard
def render_clip(scene: str, seconds: int) -> None:
    bill.append(seconds * Decimal("0.10"))
    gate.report(gate.current, succeeded=True, cost=bill[-1])
    print(f"  bought {scene} for ${bill[-1]}")


try:
    print("The storyboard is ready.")
    scenes = accept_storyboard([f"{film}/harbour", f"{film}/market"])
    for scene in scenes:
        render_clip(scene, seconds=8)

    print("The agent finds its clips too dark, and decides to redo them.")
    with gate.using(reason="The clips are too dark.", context={"redo": True, "brightness": 0.31}):
        for scene in scenes:
            render_clip(scene, seconds=8)
except Refused as refusal:
    print(f"  the model is told: {refusal.message}")

print(f"Spent: ${sum(bill)}")
