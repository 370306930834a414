"""Risk and rules: a call goes in, a verdict comes out. Plain Python, with no Django and no I/O."""

from policy.calls import ApprovedCall, Call, Requester
from policy.engine import Policy, builtin_policy
from policy.grants import GrantScope, StepScope
from policy.loading import PolicyError, Problem, decode_policy, load_policy
from policy.ready import BUILTIN_TEXT, ReadyPolicy, ready_policies
from policy.spelling import respell_call
from policy.steps import Finding, Language, Source, Step
from policy.terms import Approver, Choice, Handling, Operation, Risk
from policy.verdicts import Budget, Period, Purchase, Requirements, Verdict

__all__ = [
    "BUILTIN_TEXT",
    "ApprovedCall",
    "Approver",
    "Budget",
    "Call",
    "Choice",
    "Finding",
    "GrantScope",
    "Handling",
    "Language",
    "Operation",
    "Period",
    "Policy",
    "PolicyError",
    "Problem",
    "Purchase",
    "ReadyPolicy",
    "Requester",
    "Requirements",
    "Risk",
    "Source",
    "Step",
    "StepScope",
    "Verdict",
    "builtin_policy",
    "decode_policy",
    "load_policy",
    "ready_policies",
    "respell_call",
]
