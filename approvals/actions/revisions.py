"""A revision is one set of arguments and the verdict on it. Submitting makes the first, and each edit another."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from approvals import events
from approvals.eligibility import count_approvers, find_conflicted
from approvals.explanations import TOO_FEW_APPROVERS
from approvals.judging import Judgement, apply_judgement, describe_finding
from approvals.models import ApprovalRequest
from approvals.requirements import Seat
from audit.columns import STORED, read_columns
from risk import Finding, Risk


def adopt_judgement(approval: ApprovalRequest, judgement: Judgement) -> None:
    apply_judgement(approval, judgement)
    needs = approval.requirements
    if needs.independent:
        excluded = tuple(sorted({*needs.excluded, *find_conflicted(approval)}))
        approval.set_requirements(replace(needs, excluded=excluded))
    for seat in needs.seats:
        if seat.count and not approval.observed and (shortfall := _find_shortfall(approval, seat)):
            approval.findings.append(describe_finding(shortfall))


def record_revision(
    event: events.Event,
    approval: ApprovalRequest,
    judgement: Judgement,
    now: datetime,
    *,
    actor: str,
    payload: dict[str, Any],
    stored: dict[str, Any],
    **data: Any,
) -> None:
    """Log all that a reviewer will see of this revision, and what it needs."""
    shown = {"arguments": approval.arguments, "findings": approval.findings, "rule": approval.rule or None}
    if message := judgement.verdict.message:
        shown["message"] = message
    if purchase := judgement.verdict.purchase:
        shown["purchase"] = {"item": purchase.item, "cost": str(purchase.cost)}
    shown[STORED] = {
        **read_columns(approval, "summary", "redeem_within_seconds"),
        "offered": approval.requirements.offered,
        "assessment": approval.assessment.digest(),
        **stored,
    }
    data |= events.describe_verdict(approval)
    events.record(event, approval, now, actor=actor, payload=payload | shown, **data)


def _find_shortfall(approval: ApprovalRequest, seat: Seat) -> Finding | None:
    needed = seat.count
    count = count_approvers(approval, seat, up_to=needed)
    if count >= needed:
        return None
    kind = ("independent " if approval.requirements.independent else "") + seat.role.value
    teams = f" in {' and '.join(seat.teams)}" if seat.teams else ""
    there = "there is none" if count == 0 else f"there {'is' if count == 1 else 'are'} only {count}"
    message = (
        f"Too few people can approve this: it needs {needed} {kind}{'s' * (needed > 1)}{teams}, and {there}. "
        "An admin can add people or change the policy."
    )
    return Finding(TOO_FEW_APPROVERS, Risk.LOW, message)
