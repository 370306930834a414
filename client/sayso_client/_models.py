import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

_STATUSES = {"pending", "approved", "redeemed", "rejected", "denied", "expired", "cancelled"}


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """What a person told a run to do. Sayso repeats it until it is acknowledged."""

    id: str
    text: str
    author: str

    def __str__(self) -> str:
        return f"Instruction from {self.author}, who supervises this run: {self.text}"

    @classmethod
    def _parse(cls, data: Any) -> Self:
        return cls(id=_read_id(data), text=_read(data, "text", str), author=str(data["author"]))


@dataclass(frozen=True, kw_only=True)
class Request:
    """A tool call as Sayso holds it. `raw` is the whole response, for the fields not listed here."""

    id: str
    url: str
    tool: str
    arguments: dict[str, Any] = field(repr=False)
    edited: bool
    risk: str
    status: str
    cause: str | None
    proceed: bool
    message: str
    outcome: dict[str, Any] | None
    instructions: tuple[Instruction, ...]
    expires_at: datetime | None
    raw: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def _parse(cls, data: Any) -> Self:
        expires_at = _read(data, "expires_at", str | None)
        request = cls(
            id=_read_id(data),
            url=_read(data, "url", str),
            tool=_read(data, "tool", str),
            arguments=_read(data, "arguments", dict),
            edited=_read(data, "edited", bool),
            risk=_read(data, "risk", str),
            status=_read(data, "status", str),
            cause=_read(data, "cause", str | None),
            proceed=_read(data, "proceed", bool),
            message=_read(data, "message", str),
            outcome=_read(data, "outcome", dict | None),
            instructions=tuple(map(Instruction._parse, _read(data, "instructions", list))),
            expires_at=datetime.fromisoformat(expires_at) if expires_at else None,
            raw=data,
        )
        if request.status not in _STATUSES or (request.proceed and request.status != "redeemed"):
            raise ValueError("its status makes no sense")
        return request


def _read(data: Any, name: str, kind: Any) -> Any:
    if not isinstance(data, dict) or name not in data or not isinstance(data[name], kind):
        raise ValueError(f"its `{name}` is missing or of the wrong type")
    return data[name]


def _read_id(data: Any) -> str:
    # Ids go into paths and file names.
    identifier = str(_read(data, "id", str | int))
    if not re.fullmatch(r"[\w-]{1,100}", identifier, re.ASCII):
        raise ValueError("its `id` is not an id")
    return identifier
