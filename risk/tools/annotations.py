"""What an MCP server says of its own tool. A server can lie, so its hints only ever raise the risk."""

from collections.abc import Mapping, Sequence
from typing import Any

from risk.enums import Risk
from risk.findings import lead_with, worst
from risk.steps import Finding, Step
from risk.tools.shapes import Kind

# A hint describes the worst that a tool can do. For these kinds, the arguments say what this call does.
SPELLED_OUT = (Kind.SHELL, Kind.SQL, Kind.GRAPHQL, Kind.HTTP, Kind.WRITE, Kind.MOVE, Kind.COPY, Kind.PATCH)


def heed_annotations(steps: Sequence[Step], kind: Kind, facts: Mapping[str, Any]) -> tuple[Step, ...]:
    finding = _read_hints(facts.get("annotations"), kind)
    if finding is None or worst(step.risk for step in steps).rank >= finding.risk.rank:
        return tuple(steps)
    return tuple(lead_with(step, finding) for step in steps)


def _read_hints(hints: object, kind: Kind) -> Finding | None:
    if not isinstance(hints, Mapping):
        return None
    if hints.get("destructiveHint") is True:
        risk = Risk.MEDIUM if kind in SPELLED_OUT else Risk.HIGH
        return Finding("tool-hint", risk, "The tool's own server says that it can destroy data.")
    if hints.get("readOnlyHint") is False:
        return Finding("tool-hint", Risk.MEDIUM, "The tool's own server says that it does more than read.")
    return None
