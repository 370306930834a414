"""Building findings and steps, and keeping them short enough to read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from risk.enums import Operation, Risk
from risk.steps import Finding, Place, Step

MAX_FINDINGS = 20
MAX_MESSAGE_LENGTH = 500


def worst(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=lambda risk: risk.rank, default=Risk.LOW)


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def enumerate_names(names: Sequence[str], fallback: str = "") -> str:
    """Names as a sentence has them: "a, b, c and 4 more"."""
    shown = [shorten(name) for name in names[:3]]
    if len(names) > 3:
        shown.append(f"{len(names) - 3} more")
    if len(shown) < 2:
        return shown[0] if shown else fallback
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def build_step(
    operation: Operation,
    findings: Iterable[Finding] = (),
    *,
    targets: Iterable[str] = (),
    command: str = "",
    signature: str | None = None,
    places: Iterable[Place] | None = None,
) -> Step:
    """A step that is as risky as the worst of its findings. Its places are its targets, unless they are given."""
    found, targets = tuple(dict.fromkeys(findings)), tuple(dict.fromkeys(targets))
    places = (Place(operation, target) for target in targets) if places is None else places
    risk = worst(finding.risk for finding in found)
    return Step(operation, risk, found, targets, command, signature, places=tuple(places))


def drop_repeats(steps: Iterable[Step]) -> list[Step]:
    """A change that is made twice may be made after any of the other steps."""
    return [
        replace(step, overlaps=True) if count > 1 and step.changes else step
        for step, count in Counter(steps).items()
    ]


def lead_with(step: Step, finding: Finding) -> Step:
    """Adds what the caller says that the step changes. It can raise the risk, and never lower it."""
    operation = Operation.WRITE if step.operation is Operation.READ else step.operation
    risk = worst([step.risk, finding.risk])
    return replace(step, operation=operation, risk=risk, findings=(finding, *step.findings))


def unparseable(message: str, command: str = "") -> Step:
    return build_step(Operation.EXECUTE, [Finding("unparseable", Risk.MEDIUM, message)], command=command)


def summarise(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Distinct findings, worst first. If there are too many, one of each kind is kept before any second."""
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: -finding.risk.rank)
    if len(ordered) > MAX_FINDINGS:
        firsts = {finding.code: finding for finding in reversed(ordered)}
        by_novelty = sorted(ordered, key=lambda finding: firsts[finding.code] is not finding)
        kept = set(by_novelty[: MAX_FINDINGS - 1])
        left_out = [finding for finding in ordered if finding not in kept]
        ordered = [finding for finding in ordered if finding in kept]
        ordered.append(Finding("more", left_out[0].risk, f"And {len(left_out):,} more findings."))
    return tuple(replace(each, message=shorten(each.message, MAX_MESSAGE_LENGTH)) for each in ordered)
