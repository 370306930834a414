"""Puts a Sayso gate in front of an agent's tool calls."""

from importlib import import_module

# The hook starts here too, so nothing is imported until it is used. Type checkers take this name for typing's.
TYPE_CHECKING = False
if TYPE_CHECKING:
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
    from ._gate import AsyncGate, Gate
    from ._models import Instruction, Question, Request
    from ._options import Options
else:

    def __getattr__(name: str) -> type:
        if name in __all__:
            for home in ("._counts", "._errors", "._models", "._options", "._gate"):
                if found := getattr(import_module(home, __name__), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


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
