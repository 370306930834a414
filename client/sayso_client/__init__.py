"""Puts a Sayso gate in front of an agent's tool calls."""

from ._errors import (
    AlreadyRan,
    ApiError,
    Cancelled,
    Denied,
    Expired,
    Refused,
    Rejected,
    SaysoError,
    StillPending,
    Stopped,
    Unavailable,
)
from ._gate import AsyncGate, Gate
from ._models import Instruction, Request
from ._options import Options

__all__ = [
    "AlreadyRan",
    "ApiError",
    "AsyncGate",
    "Cancelled",
    "Denied",
    "Expired",
    "Gate",
    "Instruction",
    "Options",
    "Refused",
    "Rejected",
    "Request",
    "SaysoError",
    "StillPending",
    "Stopped",
    "Unavailable",
]
