from enum import StrEnum

from accounts.models import User
from audit.entries import SYSTEM


class Event(StrEnum):
    USER_CREATED = "user.created"
    USER_CHANGED = "user.changed"
    USER_SIGNED_IN = "user.signed_in"
    PASSWORD_CHANGED = "user.password_changed"
    TEAM_CREATED = "team.created"
    AGENT_CREATED = "agent.created"
    KEY_CREATED = "key.created"
    KEY_REVOKED = "key.revoked"


def actor_of(person: User | None) -> str:
    """Changes made on the command line are the system's."""
    return person.actor if person else SYSTEM
