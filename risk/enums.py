"""The fixed words of a rating."""

from enum import StrEnum
from functools import cached_property


class Ranked(StrEnum):
    """Words declared from mildest to strictest. Compare them by `rank`: as strings they sort by letter."""

    @cached_property
    def rank(self) -> int:
        return list(type(self)).index(self)


class Risk(Ranked):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    FORBIDDEN = "forbidden"


class Operation(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    EXECUTE = "execute"


class Action(StrEnum):
    """How a step changes a path."""

    REMOVE = "remove"
    WIPE = "wipe"
    """Removes it with everything inside it."""
    OVERWRITE = "overwrite"
    """Replaces all that it holds."""
    EDIT = "edit"


class Purpose(StrEnum):
    """The codes of the findings that say what a step is for. They stand beside those that say what it does."""

    CHECKS = "project-checks"
    BUILD = "project-build"
    ENVIRONMENT = "project-environment"
    INSTALL = "declared-install"
    GIT = "local-git"
    OWN_JOB = "own-job"
    SECRET_NAMES = "secret-names"
