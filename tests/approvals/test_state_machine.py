"""Random histories, against a model that knows the guarantees and none of the server's code.

1. Nothing proceeds without an approval.
2. What runs is what the approver saw, at most once.
4. A change and its entry commit together or not at all.
"""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from types import SimpleNamespace

import hypothesis
import pytest
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from approvals.models import ApprovalRequest
from approvals.tasks import sweep_deadlines
from audit.models import Entry
from compliance.verification.live import verify_live
from tests.approvals.checks import full_disk
from tests.support.cast import Bot, ok

POLICY = """
version: 1
rules:
  - {name: free, match: {tool: adjust}, when: "arguments.level == 0", handling: allow}
  - {name: pair, match: {tool: adjust}, when: "arguments.level == 2", approvals: 2}
  - {name: grave, match: {tool: adjust}, when: "arguments.level == 3", risk: high, timeout: 15m}
  - {name: never, match: {tool: adjust}, when: "arguments.level == 4", handling: deny}
"""
FREE, PAIR, GRAVE, NEVER = 0, 2, 3, 4
LATEST = 4
DECIDERS = ["reviewer", "colleague", "supervisor"]
STATUS_ENTRIES = [f"request.{word}" for word in "approved redeemed rejected denied expired cancelled".split()]  # noqa: SIM905

levels = st.sampled_from([1, PAIR, GRAVE, FREE, NEVER])
callers = st.sampled_from([*DECIDERS, "supervisor", "auditor", "outsider", "agent"])
rarely = st.sampled_from([False] * 5 + [True])
which = st.integers(0, LATEST)


@dataclass
class Known:
    """A request as the model sees it, from which calls succeeded."""

    id: str
    arguments: dict
    status: str
    deadline: datetime
    revision: int = 1
    approvers: set = field(default_factory=set)
    escalated: bool = False

    def is_satisfied(self):
        level = self.arguments["level"]
        enough = len(self.approvers) >= (2 if level == PAIR else 1)
        return enough and ("supervisor" in self.approvers or not (level == GRAVE or self.escalated))

    def may_approve(self, name, *, confirmed):
        if self.status != "pending" or name not in DECIDERS or name in self.approvers:
            return False
        if self.arguments["level"] == GRAVE:
            return name == "supervisor" and confirmed
        takes_last_place = self.arguments["level"] != PAIR or self.approvers
        return not (self.escalated and takes_last_place) or "supervisor" in {name, *self.approvers}

    def count(self, name):
        self.approvers.add(name)
        if self.is_satisfied():
            self.status, self.deadline = "approved", timezone.now() + timedelta(days=4)


class Gate(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.known, self.stopped, self.made = world, [], False, 0
        self.agent = Bot(f"bot-{next(world.numbers)}", team="ops")
        self.cast = world.cast | {"agent": self.agent}

    def pick(self, index):
        """Usually an open request, made for the purpose if need be, so that few steps are wasted."""
        choices = [each for each in self.known if each.status in ("pending", "approved")]
        if not choices and index != LATEST:
            self.submit([1, PAIR, GRAVE][index % 3], at_once=False)
        return choices[index % len(choices)] if choices and index != LATEST else self.known[-1]

    def new_arguments(self, level):
        self.made += 1
        return {"level": level, "number": self.made}

    def attempt(self, what, name, known, action, body, *, allowed, faulty):
        """Make the call, check that it succeeds just when the model says, and say whether it did."""
        with full_disk() if faulty else nullcontext():
            response = self.cast[name].act({"id": known.id}, action, **body)
        done = response.status_code == 200
        assert done is (allowed and not faulty), response.content
        self.world.seen[what] += done
        return ok(response) if done else None

    @initialize(level=levels)
    def start(self, level):
        self.submit(level, at_once=False)

    @rule(level=levels, at_once=rarely)
    def submit(self, level, at_once):
        arguments = self.new_arguments(level)
        answer = self.agent.ask(arguments, tool="adjust", attempt="attempt-1" if at_once else None)
        status = "denied" if self.stopped or level == NEVER else "approved" if level == FREE else "pending"
        status = "redeemed" if status == "approved" and at_once else status
        assert answer["proceed"] is (status == "redeemed")
        deadline = timezone.now() + timedelta(minutes=5 if level == FREE else 15)
        self.known.append(Known(answer["id"], arguments, status, deadline))

    @rule(index=which, name=callers, stale=rarely, unconfirmed=rarely, faulty=rarely)
    def approve(self, index, name, stale, unconfirmed, faulty):
        self.decide(self.pick(index), name, confirmed=not unconfirmed, stale=stale, faulty=faulty)

    def decide(self, known, name, *, confirmed, stale=False, faulty=False):
        body = {"decision": "approve", "revision": known.revision - stale, "confirm": "CONFIRM" * confirmed}
        allowed = not stale and known.may_approve(name, confirmed=confirmed)
        if self.attempt("approve", name, known, "decisions", body, allowed=allowed, faulty=faulty):
            known.count(name)

    @rule(index=which, name=callers, faulty=rarely)
    def reject(self, index, name, faulty):
        known = self.pick(index)
        body = {"decision": "reject", "revision": known.revision}
        allowed = known.status == "pending" and name in DECIDERS
        if self.attempt("reject", name, known, "decisions", body, allowed=allowed, faulty=faulty):
            known.status = "rejected"

    @rule(index=which, name=callers, level=levels, unconfirmed=rarely, faulty=rarely)
    def edit(self, index, name, level, unconfirmed, faulty):
        known, arguments = self.pick(index), self.new_arguments(level)
        body = {"decision": "edit", "revision": known.revision, "arguments": arguments}
        body["confirm"] = "" if unconfirmed else "CONFIRM"
        editors = ["supervisor"] if known.arguments["level"] == GRAVE else DECIDERS
        allowed = known.status == "pending" and name in editors and level != NEVER
        if self.attempt("edit", name, known, "decisions", body, allowed=allowed, faulty=faulty):
            known.arguments, known.revision, known.approvers = arguments, known.revision + 1, set()
            if known.may_approve(name, confirmed=not unconfirmed):
                known.count(name)

    @rule(index=which, name=callers)
    def escalate(self, index, name):
        known = self.pick(index)
        allowed = known.status == "pending" and name in DECIDERS
        if self.attempt("escalate", name, known, "escalate", {}, allowed=allowed, faulty=False):
            known.escalated = True

    @rule(index=which, name=callers, faulty=rarely)
    def cancel(self, index, name, faulty):
        known = self.pick(index)
        cancellers = {"pending": ["agent"], "approved": ["agent", *DECIDERS]}.get(known.status, [])
        if self.attempt("cancel", name, known, "cancel", {}, allowed=name in cancellers, faulty=faulty):
            known.status = "cancelled"

    @rule(index=which)
    def see_through(self, index):
        """Hypothesis leaves out rules at random, and few histories would reach a redeem without this one."""
        known = self.pick(index)
        for name in DECIDERS:
            self.decide(known, name, confirmed=True)
        for altered in (True, False, False):
            self.use(known, altered=altered)

    @rule(index=which, altered=rarely, faulty=rarely)
    def redeem(self, index, altered, faulty):
        self.use(self.pick(index), altered=altered, faulty=faulty)

    def use(self, known, *, altered, faulty=False):
        arguments = known.arguments | {"number": known.arguments["number"] - altered}
        body = {"tool": "adjust", "arguments": arguments, "attempt": f"attempt-{self.new_arguments(0)}"}
        allowed = known.status == "approved" and not altered
        if answer := self.attempt("redeem", "agent", known, "redeem", body, allowed=allowed, faulty=faulty):
            assert (answer["proceed"], answer["arguments"]) == (True, known.arguments)
            known.status = "redeemed"

    @precondition(lambda self: not self.stopped)
    @rule(for_long=rarely)
    def stop(self, for_long):
        ok(self.cast["supervisor"].post(f"/agents/{self.agent.name}/stop"))
        self.stopped = True
        self.end_open("cancelled", lambda known: True)
        if not for_long:
            self.resume()

    @precondition(lambda self: self.stopped)
    @rule()
    def resume(self):
        ok(self.cast["supervisor"].post(f"/agents/{self.agent.name}/resume"))
        self.stopped = False

    @rule(index=which, minutes=st.sampled_from([15, 4, 5, 10]), swept=st.booleans())
    def wait(self, index, minutes, swept):
        self.pick(index)
        self.world.clock(minutes=minutes)
        self.end_open("expired", lambda known: known.deadline <= timezone.now())
        if swept:
            sweep_deadlines()

    def end_open(self, status, applies):
        for known in self.known:
            if known.status in ("pending", "approved") and applies(known):
                known.status = status
                self.world.seen[status] += 1

    @invariant()
    def the_model_the_rows_and_the_log_agree(self):
        rows = {str(each.pk): each for each in ApprovalRequest.objects.filter(agent=self.agent.model)}
        entries = Entry.objects.filter(request__in=rows, type__in=STATUS_ENTRIES).order_by("seq")
        logged = {request: [] for request in rows}
        for request, kind in entries.values_list("request", "type"):
            logged[request].append(kind.removeprefix("request."))
        assert len(rows) == len(self.known)
        for known in self.known:
            row, steps = rows[known.id], logged[known.id]
            assert row.status == (steps[-1] if steps else "pending")
            assert steps[:-1] == ["approved"] or (steps[:-1] == [] and row.status != "redeemed")
            assert (row.as_of(timezone.now()).status, row.arguments) == (known.status, known.arguments)
            assert (row.revision, row.approvals_given) == (known.revision, len(known.approvers))


@pytest.mark.exhaustive
def test_the_guarantees_hold_in_any_history(request, use_policy, clock):
    use_policy(POLICY)
    cast = {name: request.getfixturevalue(name) for name in (*DECIDERS, "auditor", "outsider")}
    world = SimpleNamespace(cast=cast, clock=clock, numbers=iter(range(10**6)), seen=Counter())
    limits = hypothesis.settings(
        max_examples=25,
        stateful_step_count=12,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],  # Shrinking would replay histories for minutes.
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    run_state_machine_as_test(hypothesis.seed(4)(lambda: Gate(world)), settings=limits)
    assert verify_live().problem == ""
    assert set(+world.seen) >= {"approve", "redeem"}, "the histories reached too little"
