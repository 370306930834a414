from enum import StrEnum

from accounts.models import User
from audit.entries import SYSTEM


class Event(StrEnum):
    USER_CREATED = "user.created"
    USER_CHANGED = "user.changed"
    USER_LINKED = "user.linked"
    SIGNED_IN = "user.signed_in"
    SIGNED_OUT = "user.signed_out"
    SIGN_IN_FAILED = "user.sign_in_failed"
    IDENTITY_CONFIRMED = "user.identity_confirmed"
    PASSWORD_CHANGED = "user.password_changed"
    PASSWORD_RESET_SENT = "user.password_reset_sent"
    SECOND_FACTOR_ADDED = "user.second_factor_added"
    SECOND_FACTOR_REMOVED = "user.second_factor_removed"
    INVITATION_CREATED = "invitation.created"
    INVITATION_ACCEPTED = "invitation.accepted"
    INVITATION_WITHDRAWN = "invitation.withdrawn"
    TEAM_CREATED = "team.created"
    TEAM_REMOVED = "team.removed"
    AGENT_CREATED = "agent.created"
    AGENT_CHANGED = "agent.changed"
    OBSERVATION_STARTED = "observation.started"
    OBSERVATION_ENDED = "observation.ended"
    ENROLMENT_OPENED = "enrolment.opened"
    ENROLMENT_CLOSED = "enrolment.closed"
    ENROLMENT_CONFIRMED = "enrolment.confirmed"
    ENROLMENT_DECLINED = "enrolment.declined"
    KEY_CREATED = "key.created"
    KEY_REVOKED = "key.revoked"


def actor_of(person: User | None) -> str:
    """Changes made on the command line, or by the identity provider, are the system's."""
    return person.actor if person else SYSTEM
