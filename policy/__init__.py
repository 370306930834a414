"""Rules: a call's steps go in, and a verdict comes out. Plain Python, with no Django and no I/O."""

from policy.engine import Policy, builtin_policy, is_no_stricter
from policy.enums import Approver, Choice, Handling
from policy.grants import GrantScope, StepScope
from policy.loading import PolicyError, Problem, decode_policy, load_policy
from policy.ready import BUILTIN_TEXT, ReadyPolicy, ready_policies
from policy.verdicts import Approvers, Budget, Period, Purchase, Requirements, StepVerdict, Verdict

__all__ = [
    "BUILTIN_TEXT",
    "Approver",
    "Approvers",
    "Budget",
    "Choice",
    "GrantScope",
    "Handling",
    "Period",
    "Policy",
    "PolicyError",
    "Problem",
    "Purchase",
    "ReadyPolicy",
    "Requirements",
    "StepScope",
    "StepVerdict",
    "Verdict",
    "builtin_policy",
    "decode_policy",
    "is_no_stricter",
    "load_policy",
    "ready_policies",
]
