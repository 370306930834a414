"""What the log records about itself."""

from enum import StrEnum


class Event(StrEnum):
    EXPORTED = "log.exported"
    RESTORED = "log.restored"
    ERASED = "payload.erased"
