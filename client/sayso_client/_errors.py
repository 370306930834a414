from ._models import Question, Request


class SaysoError(Exception):
    """The call may not run. `message` is written to be shown to the model."""

    def __init__(
        self, message: str, request: Request | None = None, *, question: Question | None = None
    ) -> None:
        super().__init__(message)
        self.question = question
        self.message = message
        self.request = request


class Refused(SaysoError):
    """Sayso answered, and the answer is no."""


class Rejected(Refused):
    """A person said no."""


class Denied(Refused):
    """Policy said no, without asking anyone."""


class Expired(Refused):
    """Nobody decided in time, or the approval went unused."""


class Cancelled(Refused):
    """The request was withdrawn before it was used."""


class SentBack(Cancelled):
    """A person has a question about the call, in `request.comment`. Call again, with the reply as `reason`."""


class Stopped(Refused):
    """A person stopped this agent or this run. End the loop."""


class AlreadyRan(Refused):
    """The approval under this key was used before. `request.outcome` says how that went, if known."""


class StillPending(SaysoError):
    """`wait_seconds` passed with no decision or answer. Ask again under the same key to go on waiting."""

    request: Request
    """For a question this is None, and `question` is set."""


class Unavailable(SaysoError):
    """Sayso could not be reached, or what answered was not Sayso."""

    status = 0
    """The HTTP status, if Sayso itself answered that it cannot serve the call now."""


class ApiError(SaysoError):
    """Sayso turned the HTTP request down: a revoked key, a bad field, a key used for another call."""

    def __init__(self, message: str, status: int = 0, code: str = "", request: Request | None = None) -> None:
        super().__init__(message, request)
        self.status = status
        self.code = code


def explain_refusal(request: Request) -> Refused:
    if request.status == "redeemed":
        return AlreadyRan(f"This call was not run again: {_describe_earlier_run(request)}", request)
    if request.cause == "stopped":
        return Stopped(request.message, request)
    if request.cause == "asked":
        return SentBack(request.message, request)
    kinds = {"rejected": Rejected, "denied": Denied, "expired": Expired, "cancelled": Cancelled}
    return kinds.get(request.status, Refused)(request.message, request)


def _describe_earlier_run(request: Request) -> str:
    if request.outcome is None:
        return "its approval was already used, and the result is unknown. Check before you repeat it."
    return (
        f"it already ran, and {request.outcome.get('status')}. {request.outcome.get('summary') or ''}".strip()
    )
