"""The errors that every app builds on."""


class Refusal(Exception):
    """Something that may not be done. The message says what happened and what to do next."""

    status = 400
    code = "invalid"
    commits = False
    """Whether `log.transaction` keeps what was recorded before this was raised, such as the refusal itself."""


class NotFound(Refusal):
    status = 404
    code = "not_found"


class NotPermitted(Refusal):
    status = 403
    code = "permission_denied"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class LogError(Exception):
    """The log cannot be trusted or opened, so nothing may be added to it."""
