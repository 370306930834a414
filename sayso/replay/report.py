"""Counting verdicts, and grouping the calls that would not have gone ahead by their cause."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from core.visible_text import one_line
from policy import Handling, Verdict
from risk import Call, Risk

HELD = {Handling.REVIEW: "Would have waited", Handling.DENY: "Would have been denied"}
EXAMPLE_LENGTH = 90


@dataclass(slots=True)
class Cause:
    kinds: Counter[str] = field(default_factory=Counter)
    """Calls by program and subcommand, or by tool."""
    examples: dict[str, str] = field(default_factory=dict)


class Report:
    def __init__(self) -> None:
        self.handlings: Counter[Handling] = Counter()
        self._asks = 0
        self._causes: dict[Handling, dict[tuple[str, Risk], Cause]] = {
            each: defaultdict(Cause) for each in HELD
        }

    def add(self, call: Call, verdict: Verdict) -> None:
        """A call counts once, under its gravest step, so that the causes add up."""
        self.handlings[verdict.handling] += 1
        self._asks += verdict.asks
        if verdict.handling not in HELD:
            return
        step, outcome = max(
            zip(verdict.steps, verdict.explain(), strict=True),
            key=lambda pair: (pair[1].handling.rank, pair[0].risk.rank, len(pair[0].wrappers)),
        )
        findings = step.findings if outcome.handling is verdict.handling else verdict.findings
        gravest = max(findings, key=lambda finding: finding.risk.rank, default=None)
        name = gravest.code if gravest else "tier"
        if outcome.rule and outcome.handling is verdict.handling:
            name = f"rule {outcome.rule}"
        elif any(finding.code == "reason-required" for finding in verdict.findings):
            name = "reason-required"
        cause = self._causes[verdict.handling][name, step.risk]
        kind = (step.signature or outcome.command.partition(" ")[0]) if verdict.source else call.tool
        kind = kind[:EXAMPLE_LENGTH]
        cause.kinds[kind] += 1
        if kind not in cause.examples:
            # A step's own words have variables and wrappers worked out, so nobody may have typed them.
            sent = verdict.source and verdict.source.text[slice(*step.span or (0, None))]
            example = sent or " ".join([call.tool, *step.targets[:3]])
            cause.examples[kind] = one_line(example, EXAMPLE_LENGTH)

    def describe_causes(self, listed: int) -> Iterator[str]:
        """Lines that are safe to print: no character of a transcript can act on the terminal."""
        for handling, heading in HELD.items():
            causes = sorted(self._causes[handling].items(), key=lambda each: -each[1].kinds.total())
            if causes:
                yield f"{heading}, by cause:"
            for (name, risk), cause in causes:
                yield f"{self._count(cause.kinds.total())}  {one_line(name, EXAMPLE_LENGTH)} ({risk})"
                for kind, count in cause.kinds.most_common(listed):
                    yield f"{count:>22,} like  {cause.examples[kind]}"
            if causes:
                yield ""

    def describe_totals(self) -> Iterator[str]:
        went_ahead = self.handlings[Handling.ALLOW] + self.handlings[Handling.NOTIFY]
        yield f"{self._count(went_ahead)}  would have gone ahead"
        yield f"{self._count(self.handlings[Handling.REVIEW])}  would have waited for a person"
        if self._asks:
            yield f"{self._count(self._asks)}    of them in the terminal, where that can ask"
        yield f"{self._count(self.handlings[Handling.DENY])}  would have been denied"

    def _count(self, calls: int) -> str:
        share = f"{calls / self.handlings.total():.1%}"
        return f"{calls:>8,} {'<0.1%' if calls and share == '0.0%' else share:>6}"
