"""Puts a Sayso gate in front of an agent's tool calls."""

from typing import TYPE_CHECKING

from ._counts import Count
from ._errors import (
    AlreadyRan,
    ApiError,
    Cancelled,
    Denied,
    Expired,
    Refused,
    Rejected,
    SaysoError,
    SentBack,
    StillPending,
    Stopped,
    Unavailable,
)
from ._models import Instruction, Question, Request
from ._options import Options

if TYPE_CHECKING:
    from ._gate import AsyncGate, Gate
else:

    def __getattr__(name: str) -> type:
        """The gates bring httpx, which the hook has no time to import."""
        if name not in ("AsyncGate", "Gate"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _gate

        return getattr(_gate, name)


__all__ = [
    "AlreadyRan",
    "ApiError",
    "AsyncGate",
    "Cancelled",
    "Count",
    "Denied",
    "Expired",
    "Gate",
    "Instruction",
    "Options",
    "Question",
    "Refused",
    "Rejected",
    "Request",
    "SaysoError",
    "SentBack",
    "StillPending",
    "Stopped",
    "Unavailable",
]
