"""What a token may be used for. A scope only narrows: its holder still needs the role."""

from enum import StrEnum


class Scope(StrEnum):
    DECIDE = "decide"
    AUDIT = "audit"
    ERASE = "erase"
    POLICIES = "policies"
    AGENTS = "agents"
    PEOPLE = "people"
    DESTINATIONS = "destinations"


ORIGINAL_SCOPES = (Scope.DECIDE, Scope.AUDIT, Scope.ERASE)
"""All that the API could do in release 0.1.0, whose tokens had no scopes."""
