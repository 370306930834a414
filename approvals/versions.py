"""Stored policy versions, with the built-in policy as version 0."""

from approvals.models import PolicyVersion
from core.errors import NotFound
from policy import BUILTIN_TEXT


def find_version(number: int | None = None) -> PolicyVersion:
    """The active version, or the one with this number. Version 0 has no row, and is not to be saved."""
    versions = PolicyVersion.objects.select_related("author")
    if version := (versions if number is None else versions.filter(number=number)).first():
        return version
    if number:
        raise NotFound(f"There is no policy version {number}.")
    return PolicyVersion(number=0, text=BUILTIN_TEXT)
