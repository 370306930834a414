"""A revision is one set of arguments and the verdict on it. Submitting makes the first, and each edit another."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from approvals import events
from approvals.eligibility import find_conflicted
from approvals.explanations import TOO_FEW_APPROVERS
from approvals.hidden_values import digest_sensitive
from approvals.judging import Judgement, apply_judgement, describe_finding
from approvals.models import ApprovalRequest
from approvals.search import index_request
from approvals.shortfalls import find_shortfalls
from audit.columns import STORED, read_columns
from risk import Finding, Risk


def adopt_judgement(approval: ApprovalRequest, judgement: Judgement) -> None:
    apply_judgement(approval, judgement)
    needs = approval.requirements
    if needs.independent:
        excluded = tuple(sorted({*needs.excluded, *find_conflicted(approval)}))
        approval.set_requirements(replace(needs, excluded=excluded))
    if approval.supervisor_required:
        approval.set_requirements(approval.requirements.with_supervisor())
    if approval.approvals_needed and not approval.observed:
        for message in dict.fromkeys(find_shortfalls(approval)):
            advice = "An admin can add people or change the policy."
            finding = Finding(
                TOO_FEW_APPROVERS, Risk.LOW, f"Too few people can approve this: {message} {advice}"
            )
            approval.findings.append(describe_finding(finding))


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
    """Log all that a reviewer will see of this revision, and what it needs. Searches find it from here on."""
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
    if card := approval.card.to_json():
        shown[STORED]["card"] = card
    if approval.sensitive:
        shown[STORED]["sensitive"] = digest_sensitive(approval)
    data |= events.describe_verdict(approval)
    events.record(event, approval, now, actor=actor, payload=payload | shown, **data)
    index_request(approval)
