"""What an agent has bought before, and what its budgets still allow."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet

from approvals.judging import Judgement, fold_name
from approvals.models import ApprovalRequest, Purchase, Status
from approvals.models.purchases import from_micros, to_micros
from core import jsontext, keys
from core.visible_text import one_line
from policy import Approver, Period, Policy
from risk import Finding, Risk

REPEAT_PURCHASE = "repeat-purchase"
OVER_BUDGET = "over-budget"


def weigh_purchase(approval: ApprovalRequest, judgement: Judgement, now: datetime) -> Judgement:
    """Hold a repeat or an overspend for a person. The caller has locked the agent."""
    if (purchase := judgement.verdict.purchase) is None:
        return judgement
    since = now - timedelta(seconds=purchase.window_seconds)
    earlier = earlier_purchases(approval, digest_item(approval, purchase.item), now).filter(
        created_at__gte=since
    )
    if count := earlier.count():
        times = "once" if count == 1 else f"{count} times"
        message = f"Buys {one_line(purchase.item, 80)} again: this agent has already ordered it {times}."
        judgement = judgement.held(Finding(REPEAT_PURCHASE, Risk.MEDIUM, message))
    if finding := find_overspend(approval, purchase.cost, judgement.policy, now):
        judgement = judgement.held(finding, role=Approver.SUPERVISOR)
    return judgement


def save_purchase(approval: ApprovalRequest, judgement: Judgement) -> Purchase | None:
    if approval.is_edited:
        Purchase.objects.filter(request=approval).delete()
    if (purchase := judgement.verdict.purchase) is None:
        return None
    return Purchase.objects.create(
        request=approval,
        item=purchase.item,
        item_digest=digest_item(approval, purchase.item),
        cost_micros=to_micros(purchase.cost),
    )


def earlier_purchases(
    approval: ApprovalRequest, item_digest: str, now: datetime
) -> QuerySet[ApprovalRequest]:
    return ApprovalRequest.objects.live(now).filter(purchase__item_digest=item_digest).exclude(pk=approval.pk)


def find_overspend(approval: ApprovalRequest, cost: Decimal, policy: Policy, now: datetime) -> Finding | None:
    for budget in policy.budgets_for(approval.agent.name):
        others = in_period(approval, budget.per, now).exclude(pk=approval.pk)
        total = spent(others, now) + from_micros(to_micros(cost))
        if total > budget.limit:
            message = (
                f"Would bring this agent's spending to {total:,} {policy.currency}, "
                f"over its limit of {budget.limit:,} a {budget.per.value}."
            )
            return Finding(OVER_BUDGET, Risk.MEDIUM, message)
    return None


def in_period(approval: ApprovalRequest, period: Period, now: datetime) -> QuerySet[ApprovalRequest]:
    requests = ApprovalRequest.objects.filter(agent=approval.agent)
    if period is Period.RUN:
        return requests.filter(run=approval.run)
    start = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return requests.filter(decided_at__gte=start.replace(day=1) if period is Period.MONTH else start)


def spent(requests: QuerySet[ApprovalRequest], now: datetime) -> Decimal:
    """What the approved and redeemed purchases among these cost."""
    counted = (requests & ApprovalRequest.objects.live(now)).exclude(status=Status.PENDING)
    # Added up here, where no number is too large.
    costs = counted.filter(purchase__isnull=False).values_list("purchase__cost_micros", flat=True)
    return from_micros(sum(costs))


def digest_item(approval: ApprovalRequest, item: str) -> str:
    return keys.digest("purchase", jsontext.dumps([approval.agent_id, fold_name(approval.tool), item]))
