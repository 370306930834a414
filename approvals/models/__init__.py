from approvals.models.absences import Absence
from approvals.models.decisions import Channel, Cooldown, Decision, Remark, StandingApproval
from approvals.models.organisation import MediaOrigin, PolicyVersion
from approvals.models.purchases import Purchase
from approvals.models.requests import OPEN, QUESTION, ApprovalRequest, Cause, RequestKind, Status
from approvals.models.runs import Instruction, Stop
from approvals.models.search import SearchText
from approvals.models.secrets import HeldSecrets

__all__ = [
    "OPEN",
    "QUESTION",
    "Absence",
    "ApprovalRequest",
    "Cause",
    "Channel",
    "Cooldown",
    "Decision",
    "HeldSecrets",
    "Instruction",
    "MediaOrigin",
    "PolicyVersion",
    "Purchase",
    "Remark",
    "RequestKind",
    "SearchText",
    "StandingApproval",
    "Status",
    "Stop",
]
