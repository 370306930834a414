"""Times a scheduled verification and a whole one, on a SQLite log of growing size.

    python benchmarks/verification.py [ENTRIES ...]

The requests are made through the real actions, since verification compares every table. Nine in ten are allowed at
once, and a person approves the rest. Each scheduled run finds `NEW` new entries, and takes a slice of `SLICE`.
"""

import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable

SIZES = (15_000, 69_000)
NEW, SLICE = 1000, 4000
RUNS = 3


def grow(size: int) -> None:
    from django.db import transaction

    from accounts.models import Agent, User
    from approvals.actions.decide import approve_request
    from approvals.actions.decision_records import DecisionInput
    from approvals.actions.redeem import redeem_request, report_outcome
    from approvals.actions.submit import Submission, submit_request
    from approvals.eligibility import Via
    from approvals.models import Channel
    from audit.reading import count_entries

    agent, decision = Agent.objects.get(), DecisionInput(User.objects.get(), Via(Channel.BROWSER))
    while (start := count_entries()) < size:
        with transaction.atomic():
            for number in range(start, start + 20):
                is_held = number % 10 == 0
                call = {
                    "tool": "Bash",
                    "arguments": {"command": f"{'rm' if is_held else 'cat'} {number}.txt"},
                }
                id = submit_request(Submission(**call, attempt=f"attempt {number}"), agent=agent).approval.pk
                if is_held:
                    approve_request(id, decision, revision=1)
                    redeem_request(id, agent=agent, **call, facts={}, attempt=f"attempt {number}")
                report_outcome(id, agent=agent, outcome={"status": "succeeded"})


def measure(verify: Callable[[], object]) -> float:
    from audit.models import Verification

    started = time.process_time()
    verify()
    seconds = time.process_time() - started
    if problem := Verification.objects.latest().problem:
        sys.exit(problem)
    return seconds


def main(sizes: list[int]) -> None:
    from sayso.startup import prepare

    prepare()
    from django.conf import settings

    from accounts.actions.agents import add_agent
    from accounts.actions.people import add_person
    from accounts.models import Role
    from audit.reading import count_entries
    from compliance.verification.live import verify_if_due, verify_live

    settings.VERIFY_EVERY_HOURS, settings.VERIFY_SLICE_ENTRIES = 0, SLICE
    add_agent("deploy-bot", actor=None)
    add_person("reviewer", roles=[Role.REVIEWER], actor=None)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores", flush=True)
    for size in sorted(sizes):
        grow(size)
        print(f"{count_entries():>9,} entries: whole {measure(verify_live):.1f} s CPU; scheduled", end="")
        for _ in range(RUNS):
            grow(count_entries() + NEW)
            print(f" {measure(verify_if_due):.2f}", end="")
        print(" s CPU", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL"))]:
            del os.environ[name]
        os.environ["SAYSO_DATA_DIR"] = folder
        main([int(size) for size in sys.argv[1:]] or list(SIZES))
