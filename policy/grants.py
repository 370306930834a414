"""What "calls like this one" means for a standing approval."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from risk.calls import Call
from risk.enums import Operation, Purpose
from risk.findings import enumerate_names
from risk.paths import is_unresolved
from risk.routine import as_routine
from risk.steps import Place, Step
from risk.tools.arguments import FOLDERS, PATHS, URLS, WORKING_FOLDERS, fold_name
from risk.tools.files import DESTINATIONS, SOURCES
from risk.tools.languages import BODIES, COMMANDS, STATEMENTS
from risk.tools.shapes import Shape
from risk.vocabulary import load_words
from risk.workspace import find_workspace

MAX_STEPS = 20
MAX_PLACES = 50
MAX_ARGUMENTS = 50
MAX_DETAILS_LENGTH = 300
WILDCARD = re.compile(r"[*?]|/[^/]*\[[^/]*\]")
# Sayso has read these, so whatever they change shows in the steps.
READ_INTO_STEPS = frozenset(
    map(
        fold_name,
        (*COMMANDS, *STATEMENTS, *URLS, *BODIES, *PATHS, *FOLDERS, *WORKING_FOLDERS, *SOURCES, *DESTINATIONS),
    )
)


@dataclass(frozen=True, slots=True)
class StepScope:
    signature: str
    details: str
    rule: str | None
    findings: tuple[str, ...]
    places: tuple[Place, ...]
    script_digest: str = ""

    def covers(self, other: Self) -> bool:
        same = (self.signature, self.details, self.rule) == (other.signature, other.details, other.rule)
        same &= self.script_digest == other.script_digest
        # A purpose narrows a step: a grant on `npm install` is none on adding a package, but the reverse holds.
        own, others, purposes = set(self.findings), set(other.findings), set(Purpose)
        is_no_worse = others - purposes <= own and own & purposes <= others
        return same and is_no_worse and set(other.places) <= set(self.places)

    def describe(self) -> str:
        """Such as "`rm` on files in /srv/tmp/"."""
        runs_in = [name for use, name in self.places if use in ("folder", "project")]
        names = list(dict.fromkeys(name for use, name in self.places if use in set(Operation)))
        signature, details = set(self.signature.split()), set(self.details.split())
        parts = {
            "with ": [] if signature <= details or details <= signature else [f"`{self.details}`"],
            "on ": [f"files in {name}" if name.endswith("/") else name for name in names],
            "in ": ["the working folder" if name == "." else name for name in runs_in],
        }
        phrases = [word + enumerate_names(each) for word, each in parts.items() if each]
        phrases += ["while its script stays the same"] if self.script_digest else []
        return " ".join([f"`{self.details if signature <= details else self.signature}`", *phrases])

    def to_json(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "details": self.details,
            "rule": self.rule,
            "findings": list(map(str, self.findings)),
            "places": [list(map(str, place)) for place in self.places],
            # The log holds a digest of this, so a step without a script must be written as it always was.
            **({"script_digest": self.script_digest} if self.script_digest else {}),
        }


@dataclass(frozen=True, slots=True)
class GrantScope:
    """The held steps of one call, and the arguments that those steps do not account for."""

    steps: tuple[StepScope, ...]
    arguments: Mapping[str, str]
    """A digest of each value that must stay as it is."""
    is_plain: bool
    varying: tuple[str, ...] = ()
    """The arguments of a plain tool that the reviewer lets change."""

    @property
    def signatures(self) -> list[str]:
        return sorted({step.signature for step in self.steps})

    def describe(self) -> str:
        covered = "; ".join(step.describe() for step in self.steps)
        return (
            f"{covered}, with the same {enumerate_names(list(self.arguments))}" if self.arguments else covered
        )

    def keeping(self, names: Collection[str]) -> Self:
        kept = {name: digest for name, digest in self.arguments.items() if name in names}
        return replace(
            self, arguments=kept, varying=tuple(name for name in self.arguments if name not in kept)
        )

    def find_covered(self, call: Self) -> set[StepScope]:
        """The steps of another call that this covers."""
        fixed = {name: digest for name, digest in call.arguments.items() if name not in self.varying}
        if (fixed, call.is_plain) != (self.arguments, self.is_plain):
            return set()
        return {step for step in call.steps if any(own.covers(step) for own in self.steps)}

    def to_json(self) -> dict[str, Any]:
        return {
            "steps": [step.to_json() for step in self.steps],
            "arguments": dict(self.arguments),
            "is_plain": self.is_plain,
            "varying": list(self.varying),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        steps = (
            StepScope(
                step["signature"],
                step["details"],
                step["rule"],
                tuple(step["findings"]),
                tuple(Place(*place) for place in step["places"]),
                step.get("script_digest", ""),
            )
            for step in data["steps"]
        )
        return cls(tuple(steps), data["arguments"], data["is_plain"], tuple(data["varying"]))


def find_scope(call: Call, held: Sequence[Step], shape: Shape | None, *, is_plain: bool) -> GrantScope | None:
    """None if a step touches credentials, or it cannot be told from the text where it acts."""
    workspace = find_workspace(call.facts)
    held = [_as_runner(step, workspace) for step in held]
    if not all(map(_can_be_covered, held)) or (is_plain and "*" in call.arguments.values()):
        return None
    steps = tuple(dict.fromkeys(_scope_step(step, workspace, is_plain=is_plain) for step in held))
    if len(steps) > MAX_STEPS or len(call.arguments) > MAX_ARGUMENTS:
        return None
    arguments = call.arguments if is_plain else _drop_varying(call.arguments, shape)
    return GrantScope(steps, {name: _digest(value) for name, value in arguments.items()}, is_plain)


def _as_runner(step: Step, workspace: str | None) -> Step:
    """The command that runs a script stands for its routine steps, however many and vague they are."""
    if step.origin and as_routine(step, workspace):
        return replace(step.origin.runners[0], script_digest=step.script_digest)
    return step


def _can_be_covered(step: Step) -> bool:
    names = [*step.targets, *(place.name for place in step.places)]
    return (
        bool(step.signature)
        and step.details is not None
        and len(set(step.places)) <= MAX_PLACES
        and not step.involves_credential
        and not any(is_unresolved(name) or WILDCARD.search(name) for name in names)
    )


def _scope_step(step: Step, workspace: str | None, *, is_plain: bool) -> StepScope:
    def widen(place: Place) -> Place:
        inside = workspace and place.use == "project" and f"{place.name}/".startswith(f"{workspace}/")
        return Place(str(place.use), workspace if workspace and inside else place.name)

    # With no place to go by, only the very same step is like this one.
    details = (step.details or "") if step.places or is_plain else step.command
    if len(details) > MAX_DETAILS_LENGTH:
        details = f"{details[: MAX_DETAILS_LENGTH - 33]}…{_digest(details)}"
    codes = sorted({finding.code for finding in step.findings})
    places = tuple(sorted({*map(widen, step.places)}))
    return StepScope(step.signature or "", details, step.rule, tuple(codes), places, step.script_digest)


def _drop_varying(arguments: Mapping[str, Any], shape: Shape | None) -> dict[str, Any]:
    """What is left may name another place, as the `host` of a shell tool or the `database` of a query does."""
    varying = {*READ_INTO_STEPS, *map(fold_name, load_words("grants")["arguments"])}
    varying.add(fold_name(shape.argument or "") if shape else "")
    left = {name: value for name, value in arguments.items() if fold_name(name) not in varying}
    if isinstance(headers := left.get("headers"), Mapping):
        left["headers"] = {
            name: value
            for name, value in headers.items()
            if name.lower() not in load_words("grants")["headers"]
        }
    return {name: value for name, value in left.items() if value}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]
