"""What kind of thing a tool takes, and in which argument."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    SHELL = "shell"
    SQL = "sql"
    GRAPHQL = "graphql"
    HTTP = "http"
    FETCH = "fetch"
    READ = "read"
    LIST = "list"
    SEARCH = "search"
    WRITE = "write"
    DELETE = "delete"
    MOVE = "move"
    COPY = "copy"
    PATCH = "patch"
    EDITOR = "editor"
    NAMED = "named"


@dataclass(frozen=True, slots=True)
class Shape:
    kind: Kind
    argument: str | None = None
    """The argument that holds the command, statement, URL or path, if it is not one of the usual ones."""
    dialect: str | None = None
