"""Who approved a request and how, from its headers alone. The list, the table and the verifier all ask here."""

from enum import StrEnum
from typing import NamedTuple

from audit.entries import Header
from audit.filters import Filter

DECIDED, APPROVED = "request.decided", "request.approved"
PROVABLE = frozenset({"approved_by", "how"})
"""The criteria that a verifier can apply to every header, and so know that no request was left out."""


class How(StrEnum):
    PERSON = "person"
    STAND_IN = "stand_in"
    SLACK = "slack"
    STANDING_APPROVAL = "standing_approval"
    POLICY = "policy"
    COPY = "copy"
    TERMINAL = "terminal"
    OBSERVED = "observed"


class Approval(NamedTuple):
    actor: str | None
    """None if no person had a part in it."""
    how: tuple[How, ...]
    """The kind first, and then whatever qualifies it."""
    revision: int
    stands_in_for: str | None = None


def read_approval(header: Header) -> Approval | None:
    data = header.data
    if header.type == DECIDED and data.get("decision") == "approve":
        how = [How.STANDING_APPROVAL if data["channel"] == How.STANDING_APPROVAL else How.PERSON]
        absent = f"user:{data['stands_in_for']}" if "stands_in_for" in data else None
        how += [How.STAND_IN] * bool(absent) + [How.SLACK] * (data["channel"] == How.SLACK)
        return Approval(header.actor, tuple(how), data["revision"], absent)
    if header.type == APPROVED and data.get("cause") in (How.POLICY, How.TERMINAL, How.OBSERVED):
        how = [How(data["cause"])] + [How.COPY] * (data.get("ground") == How.COPY)
        return Approval(None, tuple(how), data["revision"])
    return None


def selects(filter: Filter, header: Header) -> bool:
    """Whether this entry puts its request in an export, as far as headers can say."""
    if not filter.matches(header):
        return False
    if not PROVABLE & filter.criteria.keys():
        return True
    approval, actor, how = read_approval(header), *map(filter.criteria.get, ("approved_by", "how"))
    return approval is not None and actor in (None, approval.actor) and how in (None, *approval.how)
