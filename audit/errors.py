"""The ways in which a log can be wrong."""

from core.errors import LogError


class RolledBack(LogError):
    def __init__(self, origin: str, size: int) -> None:
        self.origin, self.size = origin, size
        super().__init__(
            f"The database is an older copy: its log does not extend the one that Sayso saw at {size:,} entries. "
            "Nothing can be written until the newer database is back, or somebody runs `sayso audit restore`."
        )


class Unsound(LogError):
    """The first entry that fails a check."""

    def __init__(self, seq: int, problem: str) -> None:
        super().__init__(f"Entry {seq}: {problem}.")
