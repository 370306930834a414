"""Which entries a search or an export is about. Its terms read headers only, so a verifier can apply them again."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from audit.entries import SALT_BYTES, TAGS, Header, format_time, parse_time, payload_hash

TERMS = ("actor", "type", *TAGS)
CRITERIA = ("q", "approved_by", "how", "status")


@dataclass(frozen=True, slots=True)
class Filter:
    since: datetime | None = None
    until: datetime | None = None
    """The first moment after the period."""
    terms: Mapping[str, str] = field(default_factory=dict)
    misdated: range = range(0)
    """Entries that count as in the period whatever their dates, since the clock may have been wrong."""
    criteria: Mapping[str, str] = field(default_factory=dict)
    """Whoever composes an export applies these, to whole requests. `matches` does not."""
    salt: bytes = field(default_factory=lambda: secrets.token_bytes(SALT_BYTES), compare=False)
    """`q` may be somebody's name, and a header cannot be erased. So the log gets only a salted hash of it."""

    def covers(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment < self.until)

    def matches(self, header: Header) -> bool:
        in_period = self.covers(header.time) or header.seq in self.misdated
        return in_period and all(_has(header, *term) for term in self.terms.items())

    def carries(self, header: Header) -> bool:
        """Whether an export holds this entry's payload for its own sake, and not as part of a request."""
        return not self.criteria and self.matches(header)

    def to_json(self) -> dict[str, Any]:
        period = {"since": self.since, "until": self.until}
        fields: dict[str, Any] = {name: format_time(moment) for name, moment in period.items() if moment}
        if self.misdated:
            fields["misdated"] = [self.misdated.start, self.misdated.stop]
        fields |= {**self.terms, **self.criteria}
        return fields | {"q": payload_hash(self.salt, fields["q"])} if "q" in fields else fields

    def disclose_search(self) -> dict[str, str] | None:
        """What the hash in `to_json` stands for."""
        return {"q": self.criteria["q"], "salt": self.salt.hex()} if "q" in self.criteria else None

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], search: Mapping[str, str] | None = None) -> Self:
        terms = dict(fields)
        since, until = (parse_time(terms.pop(name)) if name in terms else None for name in ("since", "until"))
        start, stop = terms.pop("misdated", (0, 0))
        if not all(name in TERMS + CRITERIA and isinstance(value, str) for name, value in terms.items()):
            raise ValueError("its filter has an unknown term")
        criteria = {name: terms.pop(name) for name in CRITERIA if name in terms}
        if "q" not in criteria and search is None:
            return cls(since, until, terms, range(start, stop), criteria)
        salt = bytes.fromhex(search["salt"]) if search else b""
        if not search or payload_hash(salt, search["q"]) != criteria.get("q"):
            raise ValueError("its search is not the one that its filter names")
        return cls(since, until, terms, range(start, stop), criteria | {"q": search["q"]}, salt)

    def describe(self, names: Mapping[str, str] = {}) -> str:
        """`names` holds the name for each `user:ID`, where they are known."""
        since = f"from {_brief(self.since)}" if self.since else "from the start of the log"
        until = f"to {_brief(self.until)}" if self.until else "to its checkpoint"
        terms = " and ".join(_describe(*term, names) for term in {**self.terms, **self.criteria}.items())
        if self.misdated:
            first, last = self.misdated[0], self.misdated[-1]
            until += f", with entries {first} to {last}, which a wrong clock may have dated otherwise"
        return f"{since} {until}" + (f", where {terms}" if terms else "")


def _describe(name: str, value: str, names: Mapping[str, str]) -> str:
    match name:
        case "actor":
            return f"{names.get(value, value)} acted"
        case "approved_by":
            return f"{names.get(value, value)} approved"
        case "how":
            return f"the kind of approval is {value!r}"
        case "q":
            return f"the call holds {value!r}"
    return f"{name} is {value!r}"


def _has(header: Header, name: str, value: str) -> bool:
    match name:
        case "actor":
            return header.actor == value
        case "type":
            return header.type == value
        case "team":
            return value in header.tags.get("team", "").split(",")
    return header.tags.get(name) == value


def _brief(moment: datetime) -> str:
    return format_time(moment).replace("T", " ").replace(".000000", "").replace("Z", " UTC")
