"""Which entries a search or an export is about. A filter reads headers only, so a verifier can apply it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from audit.entries import TAGS, Header, format_time, parse_time

TERMS = ("actor", "type", *TAGS)


@dataclass(frozen=True, slots=True)
class Filter:
    since: datetime | None = None
    until: datetime | None = None
    """The first moment after the period."""
    terms: Mapping[str, str] = field(default_factory=dict)
    misdated: range = range(0)
    """Entries that count as in the period whatever their dates, since the clock may have been wrong."""

    def covers(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment < self.until)

    def matches(self, header: Header) -> bool:
        in_period = self.covers(header.time) or header.seq in self.misdated
        return in_period and all(_has(header, *term) for term in self.terms.items())

    def to_json(self) -> dict[str, Any]:
        period = {"since": self.since, "until": self.until}
        fields: dict[str, Any] = {name: format_time(moment) for name, moment in period.items() if moment}
        if self.misdated:
            fields["misdated"] = [self.misdated.start, self.misdated.stop]
        return fields | dict(self.terms)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        terms = dict(fields)
        since, until = (parse_time(terms.pop(name)) if name in terms else None for name in ("since", "until"))
        start, stop = terms.pop("misdated", (0, 0))
        if not all(name in TERMS and isinstance(value, str) for name, value in terms.items()):
            raise ValueError("its filter has an unknown term")
        return cls(since, until, terms, range(start, stop))

    def describe(self) -> str:
        since = f"from {_brief(self.since)}" if self.since else "from the start of the log"
        until = f"to {_brief(self.until)}" if self.until else "to its checkpoint"
        terms = " and ".join(f"{name} is {value!r}" for name, value in self.terms.items())
        if self.misdated:
            first, last = self.misdated[0], self.misdated[-1]
            until += f", with entries {first} to {last}, which a wrong clock may have dated otherwise"
        return f"{since} {until}" + (f", where {terms}" if terms else "")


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
