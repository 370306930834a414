"""What the policy saw in a call besides its findings, kept so that pages and messages need not rate it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NamedTuple, Self

from core import jsontext
from core.visible_text import one_line
from policy import Choice, GrantScope, Handling, StepVerdict, Verdict
from risk import Language, Risk, Source

MAX_MARKS = 200
MAX_TARGETS = 100
MAX_STEPS = 30
STEP_LENGTH = 200


class Mark(NamedTuple):
    """A held step's place in the source text."""

    start: int
    end: int
    risk: Risk


@dataclass(frozen=True, slots=True)
class SourceReference:
    """A `Source` that does not repeat the argument it came from."""

    language: Language
    argument: str
    text: str | None = None
    """Only if it is not the argument itself: it may be a list of words, or lie inside a body."""

    @classmethod
    def of(cls, source: Source, arguments: Mapping[str, Any]) -> Self:
        is_argument = arguments.get(source.argument) == source.text
        return cls(source.language, source.argument, None if is_argument else source.text)

    def resolve(self, arguments: Mapping[str, Any]) -> Source:
        text = arguments[self.argument] if self.text is None else self.text
        return Source(self.language, text, self.argument)

    def to_json(self) -> dict[str, str]:
        described = {"language": self.language.value, "argument": self.argument}
        return described if self.text is None else described | {"text": self.text}

    @classmethod
    def from_json(cls, data: Mapping[str, str]) -> Self:
        return cls(Language(data["language"]), data["argument"], data.get("text"))


def list_steps(verdict: Verdict) -> tuple[tuple[StepVerdict, ...], int]:
    """The steps to show, in order, and how many more there are. The mildest are the ones left out."""
    steps = list(dict.fromkeys(verdict.explain()))
    kept = set(sorted(steps, key=lambda step: (-step.handling.rank, -step.risk.rank))[:MAX_STEPS])
    shown = (step._replace(command=one_line(step.command, STEP_LENGTH)) for step in steps if step in kept)
    return tuple(shown), len(steps) - len(kept)


@dataclass(frozen=True, slots=True, kw_only=True)
class Assessment:
    message: str = ""
    source: SourceReference | None = None
    marks: tuple[Mark, ...] = ()
    targets: tuple[str, ...] = ()
    more_targets: int = 0
    steps: tuple[StepVerdict, ...] = ()
    more_steps: int = 0
    outside: tuple[str, ...] = ()
    """Each finding in the wording that may leave Sayso."""
    scope: GrantScope | None = None
    """What a standing approval granted on this request would cover."""

    # Set when the request is settled. These are not content, so they outlast an erasure.
    allow_retry: bool | None = None
    """Whether the agent may ask again after a rejection."""
    repeats: Choice | None = None
    """For a denied repeat, the decision that started the cooldown."""

    @classmethod
    def of(cls, verdict: Verdict, arguments: Mapping[str, Any]) -> Self:
        risky = sorted(verdict.held, key=lambda step: -step.risk.rank)
        targets = tuple(dict.fromkeys(target for step in (*risky, *verdict.steps) for target in step.targets))
        steps, more_steps = list_steps(verdict)
        return cls(
            message=verdict.message,
            source=SourceReference.of(verdict.source, arguments) if verdict.source else None,
            marks=tuple(Mark(*step.span, step.risk) for step in risky[:MAX_MARKS] if step.span),
            targets=targets[:MAX_TARGETS],
            more_targets=len(targets[MAX_TARGETS:]),
            steps=steps,
            more_steps=more_steps,
            outside=tuple(finding.outside for finding in verdict.findings),
            scope=verdict.scope,
        )

    def digest(self) -> str:
        """Stands for it in the log, since it may repeat a large call. What later entries add to it is left out."""
        judged = replace(self, allow_retry=None, repeats=None).to_json()
        text = jsontext.canonical({name: value for name, value in judged.items() if value})
        return sha256(text.encode()).hexdigest()

    def without_content(self) -> "Assessment":
        return Assessment(allow_retry=self.allow_retry, repeats=self.repeats)

    def to_json(self) -> dict[str, Any]:
        return {
            "message": self.message,
            "source": self.source and self.source.to_json(),
            "marks": [[start, end, risk.value] for start, end, risk in self.marks],
            "targets": list(self.targets),
            "more_targets": self.more_targets,
            "steps": [list(step if step.origin else step[:-1]) for step in self.steps],
            "more_steps": self.more_steps,
            "outside": list(self.outside),
            "scope": self.scope and self.scope.to_json(),
            "allow_retry": self.allow_retry,
            "repeats": self.repeats,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        source, scope, repeats = data.get("source"), data.get("scope"), data.get("repeats")
        return cls(
            message=data.get("message", ""),
            source=SourceReference.from_json(source) if source else None,
            marks=tuple(Mark(start, end, Risk(risk)) for start, end, risk in data.get("marks", ())),
            targets=tuple(data.get("targets", ())),
            more_targets=data.get("more_targets", 0),
            steps=tuple(
                StepVerdict(command, Risk(risk), Handling(handling), rule, *origin)
                for command, risk, handling, rule, *origin in data.get("steps", ())
            ),
            more_steps=data.get("more_steps", 0),
            outside=tuple(data.get("outside", ())),
            scope=GrantScope.from_json(scope) if scope else None,
            allow_retry=data.get("allow_retry"),
            repeats=Choice(repeats) if repeats else None,
        )
