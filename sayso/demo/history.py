"""A month of settled requests, so that History, Audit and Oversight have something to show.

They go through the real actions, on a clock that is turned back, so the log verifies.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any
from unittest.mock import patch

from django.db import transaction
from django.utils import timezone

from accounts.models import Agent, User
from approvals.actions.decide import approve_request, edit_request, reject_request
from approvals.actions.decision_records import CONFIRMATION, DecisionInput
from approvals.actions.expire import sweep
from approvals.actions.redeem import redeem_request, report_outcome
from approvals.actions.standing import Grant
from approvals.actions.submit import Submission, submit_request
from approvals.eligibility import Via
from approvals.models import ApprovalRequest, Channel, Status
from audit import clock, log, rollbacks

DAYS = 29
ROUTINE = ("git status", "pytest -q", "git diff --stat", "ls src", "cat README.md")


@dataclass
class Past:
    now: datetime

    def wait(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds)


@contextmanager
def a_month_ago() -> Iterator[Past]:
    """For an empty log, before the server has started: the clock is the whole process's."""
    head = log.check_head()
    if head.size:
        raise RuntimeError("Only an empty log can begin in the past.")
    past = Past(timezone.now().replace(hour=8, minute=0) - timedelta(days=DAYS))

    class TurnedBack(datetime):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return past.now

    # Models hold `timezone.now` itself as a default, so it is what that function reads that must change.
    with patch("django.utils.timezone.datetime", TurnedBack), transaction.atomic():
        head.time = past.now
        head.seal = head.compute_seal()
        head.save()
        rollbacks.forget()
        clock.forget()
        yield past


class Month:
    """The cast's work. It raises some of Oversight's flags, and leaves nothing open."""

    def __init__(self, past: Past) -> None:
        self._past, self._chance, self._run = past, Random(0), ""
        self._agents = {agent.name: agent for agent in Agent.objects.all()}
        self._people = {person.username: person for person in User.objects.all()}

    def play(self) -> None:
        start = self._past.now
        occasions = [self._pay_an_invoice, self._tidy_up, self._write_to_a_customer, self._fix_staging]
        for day in range(DAYS):
            self._past.now = start + timedelta(days=day, minutes=self._chance.uniform(5, 90))
            self._run = f"daily-{self._past.now:%m-%d}"
            for command in self._chance.sample(ROUTINE, self._chance.randint(1, 3)):
                self._finish(
                    self._ask("coding-bot", "Bash", "To see where the work stands.", command=command)
                )
            if day % 2:
                self._refund(f"{4700 + day}")
            occasions[day % len(occasions)](day)
            if day == DAYS - 8:
                self._install_packages()

    def _refund(self, order: str) -> None:
        amount = 640 if order.endswith("1") else self._chance.randrange(15, 95, 5)
        refund = {"amount": amount, "currency": "EUR", "order_id": order}
        request = self._ask("support-bot", "refund", "The delivery arrived damaged.", **refund)
        request = self._approve(request, "reviewer")
        self._finish(self._approve(request, "reviewer2") if request.status == Status.PENDING else request)

    def _pay_an_invoice(self, day: int) -> None:
        amount = self._chance.randrange(1200, 9000, 50)
        transfer = {"payee": "Example Freight", "amount": amount, "reference": f"INV-{2000 + day}"}
        request = self._ask("billing-bot", "transfer_funds", "It matches its purchase order.", **transfer)
        request = self._approve(request, "reviewer2", seconds=1.2 if day % 8 else None)
        self._finish(self._approve(request, "supervisor"))

    def _tidy_up(self, day: int) -> None:
        def ask() -> ApprovalRequest:
            return self._ask(
                "cleanup-bot", "Bash", "The disk is nearly full.", command=f"rm exports/{day}.csv"
            )

        request = ask()
        if day % 3:
            self._finish(self._approve(request, "reviewer"))
            return
        reject_request(request.pk, self._decide("reviewer", "Finance still reads this one."), revision=1)
        for _ in range(3):
            ask()

    def _write_to_a_customer(self, day: int) -> None:
        mail = {"to": "customer@example.org", "subject": f"Order {4699 + day}", "body": "It ships today."}
        request = self._ask("shipping-bot", "send_email", "To say when it will arrive.", **mail)
        if day % 3:
            self._past.now = request.expires_at
            sweep()
            return
        decision = self._decide("demo", "Promise only what the carrier has confirmed.")
        self._finish(
            edit_request(request.pk, decision, revision=1, arguments=mail | {"body": "It is packed."})
        )

    def _fix_staging(self, day: int) -> None:
        command = "kubectl delete namespace staging" if day % 3 == 0 else f"kubectl delete pod web-{day}"
        request = self._ask("infra-bot", "Bash", "It has stopped answering.", command=command)
        if day % 3 == 0:
            reject_request(request.pk, self._decide("supervisor", "Restart only the pod."), revision=1)
        else:
            self._finish(self._approve(request, "supervisor"), status="" if day % 8 == 7 else "succeeded")

    def _install_packages(self) -> None:
        for _ in range(3):
            request = self._ask("coding-bot", "Bash", "The lock file changed.", command="npm install")
            if request.status == Status.PENDING:
                request = approve_request(request.pk, self._decide("demo"), revision=1, grant=Grant())
            self._finish(request)

    def _ask(self, agent: str, tool: str, why: str, /, **arguments: Any) -> ApprovalRequest:
        self._past.wait(self._chance.uniform(5, 120))
        asker = self._agents[agent]
        call = Submission(
            tool=tool,
            arguments=arguments,
            reason=why,
            run=self._run,
            environment=asker.environments[0],
            attempt=secrets.token_hex(16),
        )
        return submit_request(call, agent=asker).approval

    def _decide(self, name: str, reason: str = "", seconds: float | None = None) -> DecisionInput:
        self._past.wait(seconds or min(4 + self._chance.lognormvariate(3.3, 1.2), 280))
        return DecisionInput(self._people[name], Via(Channel.BROWSER, True), reason, CONFIRMATION)

    def _approve(self, request: ApprovalRequest, name: str, seconds: float | None = None) -> ApprovalRequest:
        return approve_request(request.pk, self._decide(name, seconds=seconds), revision=request.revision)

    def _finish(self, request: ApprovalRequest, status: str = "succeeded") -> None:
        """With no `status`, the agent never says how it went."""
        agent = request.agent
        if request.status == Status.APPROVED:
            call: dict[str, Any] = {"tool": request.tool, "arguments": request.arguments}
            redeem_request(request.pk, agent=agent, **call, facts={}, attempt=secrets.token_hex(16))
        if status:
            self._past.wait(1)
            report_outcome(request.pk, agent=agent, outcome={"status": status, "summary": "Simulated."})
