"""Replays stored requests against a draft policy, and says what it would have handled differently.

History is not rewritten: each call is judged beside what people really approved and agents really bought before it.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from functools import lru_cache

from django.db.models import QuerySet

from approvals.judging import Judgement, apply_judgement, describe_call, find_requester, read_approved_calls
from approvals.models import ApprovalRequest
from approvals.versions import find_version
from policy import Approver, Policy, Verdict, load_policy
from policy_admin.backtest.history import (
    Revision,
    each_revision,
    person_approvals,
    select_newest,
    stored_purchases,
)
from policy_admin.backtest.ledger import Ledger
from policy_admin.backtest.report import Change, Changes, Report, Terms
from risk import Call, Risk

__all__ = ["Changes", "Report", "open_replay", "run_backtest"]


def run_backtest(draft: Policy, *, last: int | None = None, listed: int = 100) -> Report:
    """Replay every request, or the `last` so many. All changes are counted, and the weightiest are `listed`."""
    requests = select_newest(ApprovalRequest.objects.all(), last)
    report = Report(listed, erased=requests.exclude(erased_at=None).count())
    requests = requests.filter(erased_at=None)
    with open_replay(draft, requests) as replay:
        for revision in each_revision(requests):
            report.add(replay.compare(revision))
    report.trim()
    return report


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
        self._load_version = lru_cache(maxsize=20)(lambda n: load_policy(find_version(n).text, check=False))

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

    def compare(self, revision: Revision) -> Change:
        approval = copy(revision.approval)
        approval.arguments = revision.arguments
        apply_judgement(approval, judgement := self.judge(revision))
        after = Terms.of(approval)
        is_rehandled = after.handling is not revision.terms.handling
        return Change(
            request=approval.pk,
            at=revision.life.start,
            agent=approval.agent.name,
            tool=approval.tool,
            summary=approval.summary,
            fate=revision.fate,
            risk=max(Risk(revision.risk), Risk(approval.risk), key=lambda risk: risk.rank),
            rule=self._credit(revision, judgement.verdict) if is_rehandled else approval.rule,
            before=revision.terms,
            after=after,
        )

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

    def _credit(self, revision: Revision, verdict: Verdict) -> str:
        """The rules of the steps that changed. The verdict's own may have taken its step all along."""
        steps = verdict.explain()
        if len({step.rule for step in steps}) > 1:
            then = self._load_version(revision.approval.policy_version).judge(self._build_call(revision))
            before = {(step.command, step.handling) for step in then.explain()}
            if changed := [step for step in steps if (step.command, step.handling) not in before]:
                return ", ".join(dict.fromkeys(step.rule for step in changed if step.rule))
        return verdict.rule or ""

    def _build_call(self, revision: Revision) -> Call:
        approval = revision.approval
        call = describe_call(approval, revision.arguments)
        if "approved" in self._draft.variables:
            call = replace(call, approved=tuple(sorted({*self._ledger.approved_before(revision).values()})))
        if "approved_calls" in self._draft.variables:
            approved = ApprovalRequest.objects.filter(pk__in=self._ledger.approved_before(revision))
            call = replace(call, approved_calls=read_approved_calls(approved))
        if "requester" in self._draft.variables:
            call = replace(call, requester=self._find_requester(approval.agent, approval.on_behalf_of))
        return call
