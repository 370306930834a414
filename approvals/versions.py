"""Stored policy versions, with the built-in policy as the default one's version 0."""

from accounts.models import DEFAULT_POLICY
from accounts.policy_names import ensure_policy_exists
from approvals.actions.policies import ensure_valid_name
from approvals.models import PolicyVersion
from core.errors import NotFound
from policy import BUILTIN_TEXT


def find_version(number: int | None = None, *, name: str = DEFAULT_POLICY) -> PolicyVersion:
    """The active version, or the one with this number. Version 0 has no row, and is not to be saved."""
    ensure_policy_exists(name, NotFound)
    versions = PolicyVersion.objects.filter(name=name).select_related("author")
    if version := (versions if number is None else versions.filter(number=number)).first():
        return version
    if number or name != DEFAULT_POLICY:
        raise NotFound(f"There is no {PolicyVersion(name=name, number=number or 0)}.")
    return PolicyVersion(number=0, text=BUILTIN_TEXT)


def find_base(name: str) -> PolicyVersion:
    """What a draft would replace. For a new name that is an empty version 0, which is not to be saved."""
    ensure_valid_name(name)
    try:
        return find_version(name=name)
    except NotFound:
        return PolicyVersion(name=name, number=0, text="")
