"""The fixed words of a policy."""

from enum import StrEnum

from risk.enums import Ranked


class Handling(Ranked):
    ALLOW = "allow"
    NOTIFY = "notify"
    REVIEW = "review"
    DENY = "deny"


class Approver(Ranked):
    OWNER = "owner"
    """Of the agent, who needs no role. No other approver takes their place."""
    REVIEWER = "reviewer"
    SUPERVISOR = "supervisor"


class Choice(StrEnum):
    """What a person may do with a request."""

    APPROVE = "approve"
    REJECT = "reject"
    EDIT = "edit"
