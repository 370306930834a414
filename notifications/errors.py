from datetime import timedelta


class Undelivered(Exception):
    """A message did not arrive. The text is stored and shown, so it quotes neither the address nor the answer."""

    def __init__(self, problem: str, *, retry_after: timedelta = timedelta()) -> None:
        super().__init__(problem)
        self.retry_after = retry_after
        """How long the receiver asked to be left alone."""


class Unwritten(Undelivered):
    """The message could not be made, which says nothing about the destination."""


class Refused(Undelivered):
    """Trying again would not help."""


class Gone(Refused):
    """The receiver wants no more messages."""
