"""Risk and rules: a call goes in, a verdict comes out. Plain Python, with no Django and no I/O."""

from policy.calls import Call, Requester
from policy.engine import Policy, builtin_policy
from policy.steps import Finding, Language, Source, Step
from policy.terms import Approver, Choice, Handling, Operation, Risk
from policy.verdicts import Budget, Period, Purchase, Requirements, Verdict

__all__ = [
    "Approver",
    "Budget",
    "Call",
    "Choice",
    "Finding",
    "Handling",
    "Language",
    "Operation",
    "Period",
    "Policy",
    "Purchase",
    "Requester",
    "Requirements",
    "Risk",
    "Source",
    "Step",
    "Verdict",
    "builtin_policy",
]
