"""The functions that a script defines, which are followed where it calls them."""

import re
from collections.abc import Iterator, Sequence

from risk.shell.syntax import Compound
from risk.steps import Step

# The shell calls these by itself.
_HOOK = re.compile(r"command_not_found_handler?|TRAP\w+|chpwd|zshexit")
_ONLY_NAMING = ("trap", "echo", "printf", "[", "test")


class Functions:
    def __init__(self) -> None:
        self.definitions: dict[str, list[tuple[Compound, str]]] = {}
        """Each with the text that it is in. Which one holds may depend on a condition, so all count."""
        self._running: list[str] = []
        self._in_doubt: set[str] = set()

    def define(self, function: Compound, text: str) -> None:
        known = self.definitions.setdefault(function.name, [])
        known += [] if any(each is function for each, _ in known) else [(function, text)]

    def enter(self, name: str) -> Iterator[tuple[Compound, str]]:
        """A function is not followed into itself."""
        if name in self._running:
            self._in_doubt.add(name)
            return
        self._running.append(name)
        try:
            yield from list(self.definitions[name])
        finally:
            self._running.pop()

    def list_in_doubt(self, steps: Sequence[Step]) -> list[str]:
        """Those that may be called by a computed name, through another program or by themselves."""
        if any(finding.code == "dynamic-command" for step in steps for finding in step.findings):
            return list(self.definitions)
        words = {
            word.strip("'")
            for step in steps
            if step.signature not in _ONLY_NAMING
            for word in step.command.split()
        }
        return [
            name
            for name in self.definitions
            if name in self._in_doubt or name in words or _HOOK.fullmatch(name)
        ]

    def is_recursive(self, name: str) -> bool:
        return name in self._running
