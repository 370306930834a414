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
