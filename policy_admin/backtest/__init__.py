"""Replays stored requests against a draft policy, and says what it handles differently from the active one.

History is not rewritten: each call is judged beside what people really approved and agents really bought before it.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from functools import lru_cache

from django.db.models import QuerySet

from accounts.models import DEFAULT_POLICY
from approvals.hidden_values import read_sensitive
from approvals.judging import Judgement, apply_judgement, describe_call, find_requester, read_approved_calls
from approvals.models import ApprovalRequest
from approvals.policies import active_policy
from approvals.terminal import leave_to_terminal
from approvals.terms import Terms
from core.concealing import Concealer
from core.errors import NotFound
from policy import Approver, Policy, Verdict
from policy_admin.backtest.history import (
    Revision,
    each_revision,
    person_approvals,
    select_newest,
    stored_purchases,
)
from policy_admin.backtest.ledger import Ledger
from policy_admin.backtest.report import Change, Changes, Report
from risk import Call

__all__ = ["Changes", "Report", "open_replay", "run_backtest"]


def run_backtest(
    draft: Policy, *, name: str = DEFAULT_POLICY, last: int | None = None, listed: int = 100
) -> Report:
    """Replay the requests of that policy's agents, or the `last` so many, against both it and the draft.

    All changes are counted, and the weightiest are `listed`.
    """
    try:
        active = active_policy(name).policy
    except NotFound:
        return Report(listed)  # A new policy has no agents yet.
    requests = select_newest(ApprovalRequest.objects.calls().filter(agent__policy=name), last)
    report = Report(listed, erased=requests.exclude(erased_at=None).count())
    requests = requests.filter(erased_at=None)
    with open_replay(active, requests) as before, open_replay(draft, requests) as after:
        for revision in each_revision(requests):
            report.add(_compare(revision, before.judge(revision), after.judge(revision)))
    report.trim()
    return report


def _compare(revision: Revision, active: Judgement, draft: Judgement) -> Change:
    before, after = _apply(revision, active), _apply(revision, draft)
    return Change(
        request=after.pk,
        at=revision.life.start,
        agent=after.agent.name,
        tool=after.tool,
        summary=_open_sensitive(after).hide_quoted(after.summary),
        fate=revision.fate,
        risk=max(active.verdict.risk, draft.verdict.risk, key=lambda risk: risk.rank),
        rule=after.rule if before.handling == after.handling else _credit(active.verdict, draft.verdict),
        before=Terms.of(before),
        after=Terms.of(after),
    )


def _open_sensitive(approval: ApprovalRequest) -> Concealer:
    """A condition may read them. Secrets are no longer kept, so both policies see their placeholders."""
    return Concealer(approval.agent_id, read_sensitive(approval))


def _apply(revision: Revision, judgement: Judgement) -> ApprovalRequest:
    approval = copy(revision.approval)
    approval.arguments = revision.arguments
    if not revision.is_edit:
        judgement = replace(judgement, verdict=leave_to_terminal(approval, judgement.verdict))
    apply_judgement(approval, judgement)
    return approval


def _credit(active: Verdict, draft: Verdict) -> str:
    """The rules of the steps that changed. The verdict's own may have taken its step all along."""
    before = {(step.command, step.handling) for step in active.explain()}
    if changed := [step for step in draft.explain() if (step.command, step.handling) not in before]:
        return ", ".join(dict.fromkeys(step.rule for step in changed if step.rule))
    return draft.rule or ""


@contextmanager
def open_replay(draft: Policy, requests: QuerySet[ApprovalRequest]) -> Iterator["Replay"]:
    """Ready to judge the revisions of these requests."""
    with closing(Ledger()) as ledger:
        replay = Replay(draft, ledger)
        replay.recall(requests)
        yield replay


class Replay:
    def __init__(self, draft: Policy, ledger: Ledger) -> None:
        self._draft, self._ledger = draft, ledger
        self._find_requester = lru_cache(maxsize=1000)(find_requester)

    def recall(self, requests: QuerySet[ApprovalRequest]) -> None:
        """Fill the ledger with as much of the past as the draft can ask about."""
        if not self._draft.variables.isdisjoint({"approved", "approved_calls"}):
            for approval, life in person_approvals(beside=requests):
                self._ledger.add_approval(approval, life)
        if not self._draft.tariffs:
            return
        # The draft may price tools anew, so only what cannot be replayed is taken as it was recorded.
        for purchase, life in stored_purchases(besides=requests):
            self._ledger.add_stored_purchase(purchase, life)
        tools = requests.values_list("tool", flat=True).distinct().iterator()
        paid = [tool for tool in tools if any(names.match(tool) for names, _ in self._draft.tariffs)]
        for revision in each_revision(requests.filter(tool__in=paid)):
            if bought := self._draft.judge(self._build_call(revision)).purchase:
                self._ledger.add_purchase(revision, bought)

    def judge(self, revision: Revision) -> Judgement:
        judgement = Judgement("", 0, self._draft, self._draft.judge(self._build_call(revision)))
        if revision.is_edit:
            judgement = judgement.held()
        if purchase := judgement.verdict.purchase:
            if self._ledger.is_repeat(revision, purchase):
                judgement = judgement.held()
            budgets = self._draft.budgets_for(revision.approval.agent.name)
            if any(self._ledger.overspends(revision, purchase, budget) for budget in budgets):
                judgement = judgement.held(role=Approver.SUPERVISOR)
        return judgement

    def _build_call(self, revision: Revision) -> Call:
        approval = revision.approval
        call = describe_call(approval, revision.arguments)
        if approval.sensitive:
            arguments, facts, reason = _open_sensitive(approval).restore(
                [call.arguments, call.facts, call.reason]
            )
            call = replace(call, arguments=arguments, facts=facts, reason=reason)
        if "approved" in self._draft.variables:
            call = replace(call, approved=tuple(sorted({*self._ledger.approved_before(revision).values()})))
        if "approved_calls" in self._draft.variables:
            approved = ApprovalRequest.objects.filter(pk__in=self._ledger.approved_before(revision))
            call = replace(call, approved_calls=read_approved_calls(approved, call.arguments))
        if "requester" in self._draft.variables:
            call = replace(call, requester=self._find_requester(approval.agent, approval.on_behalf_of))
        return call
