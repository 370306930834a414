"""What Sayso answers. Not dataclasses: importing those would add a quarter to the hook's start-up time."""

import re
from datetime import datetime
from typing import Any

from ._counts import replace_counts

_STATUSES = {"pending", "approved", "redeemed", "rejected", "denied", "expired", "cancelled"}


class _Answer:
    """Raises `ValueError` unless `raw` is well formed."""

    def __init__(self, raw: Any) -> None:
        self.raw: dict[str, Any] = raw
        self.id: str = self._read("id", str)
        # Ids go into paths and file names.
        if not re.fullmatch(r"[\w-]{1,100}", self.id, re.ASCII):
            raise ValueError("its `id` is not an id")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Answer) and self.raw == other.raw

    def __hash__(self) -> int:
        return hash(self.id)

    def _read(self, name: str, kind: Any) -> Any:
        if not isinstance(self.raw, dict) or name not in self.raw or not isinstance(self.raw[name], kind):
            raise ValueError(f"its `{name}` is missing or of the wrong type")
        return self.raw[name]

    def _read_time(self, name: str) -> datetime | None:
        text = self._read(name, str | None)
        return datetime.fromisoformat(text) if text else None


class Instruction(_Answer):
    """What a person told a run to do. Sayso repeats it until it is acknowledged."""

    def __init__(self, raw: Any) -> None:
        super().__init__(raw)
        self.text: str = self._read("text", str)
        self.author: str = self._read("author", str)

    def __str__(self) -> str:
        return f"Instruction from {self.author}, who supervises this run: {self.text}"

    def __repr__(self) -> str:
        return f"<Instruction from {self.author}: {self.text!r}>"


class Question(_Answer):
    """What an agent asked a person, as it stood when Sayso answered."""

    def __init__(self, raw: Any) -> None:
        super().__init__(raw)
        self.url: str = self._read("url", str)
        self.text: str = self._read("text", str)
        self.choices: list[str] = self._read("choices", list)
        self.status: str = self._read("status", str)
        self.cause: str | None = self._read("cause", str | None)
        self.answer: str | None = self._read("answer", str if self.status == "answered" else type(None))
        self.message: str = self._read("message", str)
        self.expires_at = self._read_time("expires_at")

    def __repr__(self) -> str:
        return f"<Question {self.id}: {self.status}>"


class Request(_Answer):
    """A tool call as Sayso held it when it answered. `raw` has the fields that are not attributes."""

    def __init__(self, raw: Any) -> None:
        super().__init__(raw)
        self.url: str = self._read("url", str)
        self.tool: str = self._read("tool", str)
        self.arguments: dict[str, Any] = self._read("arguments", dict)
        self.edited: bool = self._read("edited", bool)
        self.risk: str = self._read("risk", str)
        self.status: str = self._read("status", str)
        self.cause: str | None = self._read("cause", str | None)
        self.proceed: bool = self._read("proceed", bool)
        self.message: str = self._read("message", str)
        self.comment = str(self.raw.get("comment") or "")
        self.outcome: dict[str, Any] | None = self._read("outcome", dict | None)
        self.instructions = tuple(map(Instruction, self._read("instructions", list)))
        self.expires_at = self._read_time("expires_at")
        if self.status not in _STATUSES or (self.proceed and self.status != "redeemed"):
            raise ValueError("its status makes no sense")

    @property
    def ceilings(self) -> dict[str, Any]:
        """The facts that were approved, with each `Count` as the most that the call may reach."""
        return dict(replace_counts(self.raw.get("facts") or {}, lambda _, ceiling: ceiling))

    @property
    def note(self) -> str:
        """What the model must hear beside the tool's result: a person's edit or comment, or how to undo the call.

        Often empty.
        """
        said = self.message if self.edited or self.comment else self.undo_advice
        return f"[Sayso, about your {self.tool} call] {said}" if said else ""

    @property
    def undo_advice(self) -> str:
        """Empty unless the call goes ahead because a copy was saved."""
        found = {each["code"]: each["message"] for each in self.raw.get("findings") or ()}
        return found.get("saved-copy", "") if "undoable" in found else ""

    def __repr__(self) -> str:
        return f"<Request {self.id}: {self.tool}, {self.status}>"
