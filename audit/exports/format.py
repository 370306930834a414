"""The files of an export, as both its writer and its verifier see them."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from audit.filters import Filter
from audit.merkle import HASH_BYTES

VERSION = 2
READABLE_VERSIONS = (1, 2)
CHECKPOINT = "checkpoint"
MANIFEST = "manifest.json"
ENTRIES = "entries.jsonl"
RELATED = "related.jsonl"

# What Python raises for JSON of the wrong shape.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


class Line(NamedTuple):
    """One entry. Outside entries.jsonl, it comes with the proof of its place in the tree."""

    header: str
    salt: bytes | None = None
    payload: str | None = None
    proof: list[bytes] | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {
            "header": self.header,
            "salt": self.salt.hex() if self.salt else None,
            "payload": self.payload,
        }
        return fields if self.proof is None else fields | {"proof": _write_hashes(self.proof)}

    def encode(self) -> bytes:
        return json.dumps(self.to_json()).encode() + b"\n"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        header, salt, payload = fields["header"], fields["salt"], fields["payload"]
        proof = _read_hashes(fields["proof"]) if "proof" in fields else None
        if len(fields) != 3 + (proof is not None) or not header.isascii():
            raise ValueError
        if salt is None and payload is None:
            return cls(header, proof=proof)
        payload.encode()  # Refuses a lone surrogate, and what is not text.
        return cls(header, bytes.fromhex(salt), payload, proof)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    version: int = VERSION
    filter: Filter
    content: bool
    start: int
    end: int
    """entries.jsonl holds the entries from `start` up to, but not including, this one."""
    frontier: list[bytes]
    before: Line | None
    after: Line | None
    export: Line
    """The entry that recorded this export. It puts the filter under the checkpoint's signature."""
    consistency: dict[int, list[bytes]]
    """By the size of an earlier tree, the proof that the checkpoint's extends it."""

    def encode(self) -> bytes:
        fields = {
            "version": self.version,
            **describe_scope(self.filter, content=self.content),
            "search": self.filter.disclose_search(),
            "start": self.start,
            "end": self.end,
            "frontier": _write_hashes(self.frontier),
            "before": self.before and self.before.to_json(),
            "after": self.after and self.after.to_json(),
            "export": self.export.to_json(),
            "consistency": {size: _write_hashes(proof) for size, proof in self.consistency.items()},
        }
        return json.dumps(fields, indent=1).encode() + b"\n"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        start, end, content = fields["start"], fields["end"], fields["content"]
        if (type(start), type(end), type(content)) != (int, int, bool):
            raise ValueError
        before, after = (
            None if fields[n] is None else Line.from_json(fields[n]) for n in ("before", "after")
        )
        return cls(
            version=fields["version"],
            filter=Filter.from_json(fields["filter"], fields.get("search")),
            content=content,
            start=start,
            end=end,
            frontier=_read_hashes(fields["frontier"]),
            before=before,
            after=after,
            export=Line.from_json(fields["export"]),
            consistency={int(size): _read_hashes(proof) for size, proof in fields["consistency"].items()},
        )


def describe_scope(filter: Filter, *, content: bool) -> dict[str, Any]:
    return {"filter": filter.to_json(), "content": content}


def _write_hashes(hashes: Iterable[bytes]) -> list[str]:
    return [b64encode(each).decode() for each in hashes]


def _read_hashes(texts: Iterable[str]) -> list[bytes]:
    hashes = [b64decode(text, validate=True) for text in texts]
    if any(len(each) != HASH_BYTES for each in hashes):
        raise ValueError
    return hashes
