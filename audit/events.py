"""What the log records about itself."""

from enum import StrEnum


class Event(StrEnum):
    EXPORTED = "log.exported"
    RESTORED = "log.restored"
    CLOCK_SET_BACK = "log.clock_set_back"
    ERASED = "payload.erased"
