"""What goes into a policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from risk.enums import Risk


@dataclass(frozen=True, slots=True)
class Requester:
    """The person an agent works for. Empty if there is none."""

    name: str = ""
    roles: tuple[str, ...] = ()
    teams: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ApprovedCall:
    tool: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call and its circumstances. `arguments` and `facts` hold JSON; fractions may be `Decimal`."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    agent: str = ""
    environment: str = "default"
    run: str = ""
    reason: str = ""
    declared_risk: Risk | None = None
    approved: tuple[str, ...] = ()
    """The tools that a person has approved earlier in this run."""
    approved_calls: tuple[ApprovedCall, ...] = ()
    """The latest of those calls, with the arguments as approved."""
    requester: Requester = Requester()
    protected_paths: tuple[str, ...] = ()
    """Folders that hold Sayso's own keys and data, besides the default ones."""
