"""What the simulated agents get up to. Each story is one run, and ends up waiting for a person."""

from collections.abc import Callable
from typing import NamedTuple

from accounts.models import DEFAULT_POLICY
from sayso.demo.runs import Run
from sayso.demo.stories import backfill, coding, payment, rendering, shipping, support, wipe


class Part(NamedTuple):
    agent: str
    environment: str
    story: Callable[[Run], None]
    policy: str = DEFAULT_POLICY
    """The demo's own, or the name of a ready one."""


PARTS = [
    Part("infra-bot", "staging", wipe.fix_staging),
    Part("cleanup-bot", "development", coding.tidy_up),
    Part("coding-bot", "development", coding.fix_a_bug),
    Part("billing-bot", "back-office", payment.pay_an_invoice),
    Part("support-bot", "back-office", support.settle_complaints, "support"),
    Part("video-bot", "studio", rendering.make_a_film),
    Part("shipping-bot", "back-office", shipping.ship_an_order),
    Part("migration-bot", "staging", backfill.move_a_column),
]
