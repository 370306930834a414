"""A call goes in, and its steps and findings come out. Plain Python, with no Django."""

from risk.calls import ApprovedCall, Call, Requester
from risk.enums import Operation, Purpose, Risk
from risk.looks import Look
from risk.spelling import respell_call
from risk.steps import Finding, Language, Source, Step

__all__ = [
    "ApprovedCall",
    "Call",
    "Finding",
    "Language",
    "Look",
    "Operation",
    "Purpose",
    "Requester",
    "Risk",
    "Source",
    "Step",
    "respell_call",
]
