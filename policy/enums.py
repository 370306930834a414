"""The fixed words of a policy."""

from enum import StrEnum

from risk.enums import Ranked


class Handling(Ranked):
    ALLOW = "allow"
    NOTIFY = "notify"
    ASK = "ask"
    """Left to the host's own prompt. A policy's verdict says `review` and `asks`, since it may come to a review."""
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
