"""Which calls of an agent in observe mode go ahead, whatever the policy would have done with them."""

from django.db.models import Count, Q, QuerySet

from approvals.models import ApprovalRequest
from policy import Handling, Verdict

# The last two mean that the call was not read to its end, so it could hold the first.
ENFORCED_FINDINGS = frozenset({"self-approval", "too-large", "policy-failed"})


def is_always_enforced(verdict: Verdict) -> bool:
    # The verdict's own findings are a summary, which may leave some of the steps' out.
    findings = (*verdict.findings, *(finding for step in verdict.steps for finding in step.findings))
    return any(finding.code in ENFORCED_FINDINGS for finding in findings)


def count_verdicts(requests: QuerySet[ApprovalRequest]) -> dict[str, int]:
    """How many of these were observed, and how many of those would have waited or been denied."""
    return requests.filter(observed=True).aggregate(
        calls=Count("pk"),
        waiting=Count("pk", filter=Q(handling=Handling.REVIEW)),
        denied=Count("pk", filter=Q(handling=Handling.DENY)),
    )
