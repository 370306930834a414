from approvals.models.decisions import Channel, Cooldown, Decision, StandingApproval
from approvals.models.organisation import MediaOrigin, PolicyVersion
from approvals.models.purchases import Purchase
from approvals.models.requests import OPEN, ApprovalRequest, Cause, Status
from approvals.models.runs import Instruction, Stop

__all__ = [
    "OPEN",
    "ApprovalRequest",
    "Cause",
    "Channel",
    "Cooldown",
    "Decision",
    "Instruction",
    "MediaOrigin",
    "PolicyVersion",
    "Purchase",
    "StandingApproval",
    "Status",
    "Stop",
]
