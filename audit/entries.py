"""The bytes of an entry. They are hashed, so this format can never change."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any, Self

VERSION = 1
SALT_BYTES = 32
NO_PREVIOUS = bytes(32)
SYSTEM = "system"
TAGS = ("agent", "run", "request", "risk", "environment", "tool", "team")

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False)
_DECODER = json.JSONDecoder()


@lru_cache(maxsize=256)  # Each write of a batch formats the same few moments a dozen times.
def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    if not text.endswith("Z"):
        raise ValueError(f"{text!r} is not a time in UTC")
    return datetime.fromisoformat(text)


def payload_hash(salt: bytes, payload: str) -> str:
    return sha256(salt + payload.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Header:
    seq: int
    prev: str
    time: datetime
    type: str
    actor: str
    payload: str
    tags: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)

    def encode(self) -> str:
        return _ENCODER.encode(
            {
                "actor": self.actor,
                "data": self.data,
                "payload": self.payload,
                "prev": self.prev,
                "seq": self.seq,
                "tags": self.tags,
                "time": format_time(self.time),
                "type": self.type,
                "v": VERSION,
            }
        )

    @classmethod
    def decode(cls, text: str, *, strict: bool = True) -> Self:
        """Raises ValueError unless `text` is a header. If `strict`, it must be exactly as `encode` writes one."""
        try:
            fields = _DECODER.decode(text)
            version, fields["time"] = fields.pop("v"), datetime.fromisoformat(fields["time"])
            header = cls(**fields)
            sound = not strict or (
                version == VERSION and header._has_right_types() and header.encode() == text
            )
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            sound = False
        if not sound:
            raise ValueError(f"it is not a well-formed version {VERSION} header")
        return header

    def _has_right_types(self) -> bool:
        texts = (self.prev, self.type, self.actor, self.payload, *self.tags.values())
        return type(self.seq) is int and isinstance(self.data, dict) and set(map(type, texts)) == {str}
