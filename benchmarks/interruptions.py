"""How often a policy interrupts harmless work, and whether it lets through a call that deserved a question.

    python benchmarks/interruptions.py calls.jsonl [--policy coding] [--show]

Each line is a call as `sayso policy check` takes it, in the order in which the agent made it. `run` names its
transcript. `ask` is true if a person would want to be asked first, false if not, and null if people would differ.
It exits with 1 if a call that is labelled true goes ahead.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from policy import GrantScope, Handling, Policy, Verdict, load_policy, ready_policies
from risk import Call


@dataclass(frozen=True)
class Outcome:
    call: Call
    ask: bool | None
    verdict: Verdict
    is_granted: bool
    """The standing approvals of its run cover it."""

    def waits(self, *, with_grants: bool) -> bool:
        is_held = self.verdict.handling in (Handling.REVIEW, Handling.DENY)
        return is_held and not (with_grants and self.is_granted)


def replay(policy: Policy, cases: Iterable[dict[str, Any]]) -> Iterator[Outcome]:
    """The reviewer grants what the dialog offers, for the rest of the run, on each harmless call that waits."""
    grants: dict[tuple[str, str], list[GrantScope]] = defaultdict(list)
    for case in cases:
        call = Call(case["tool"], case.get("arguments", {}), case.get("facts", {}), run=case.get("run", ""))
        verdict = policy.judge(call)
        scope, is_granted = verdict.scope, False
        if scope:
            covered = {step for grant in grants[call.run, call.tool] for step in grant.find_covered(scope)}
            is_granted = covered == set(scope.steps)
            if case["ask"] is False and not is_granted:
                grants[call.run, call.tool].append(scope)
        yield Outcome(call, case["ask"], verdict, is_granted)


def report(outcomes: list[Outcome]) -> None:
    labels = {
        False: "harmless calls that wait",
        None: "disputed calls that wait",
        True: "`ask` calls that wait",
    }
    print(f"{'':<26}{'as text alone':>24}{'with grants':>24}")
    for ask, label in labels.items():
        group = [outcome for outcome in outcomes if outcome.ask is ask]
        counts = [sum(each.waits(with_grants=granting) for each in group) for granting in (False, True)]
        cells = [f"{count} of {len(group)} ({count / max(len(group), 1):.1%})" for count in counts]
        print(f"{label:<26}" + "".join(f"{cell:>24}" for cell in cells))
    held = [each for each in outcomes if each.ask is False and each.waits(with_grants=False)]
    causes = Counter(code for each in held for code in find_causes(each.verdict))
    print("\nHarmless calls wait for:", ", ".join(f"{code} {n}" for code, n in causes.most_common()))


def find_causes(verdict: Verdict) -> list[str]:
    return sorted({finding.code for step in verdict.held for finding in step.findings})


def describe(outcome: Outcome) -> str:
    steps = " ; ".join(dict.fromkeys(step.command[:150] for step in outcome.verdict.held))
    causes = ",".join(find_causes(outcome.verdict))
    text = steps or json.dumps(outcome.call.arguments)
    return f"{outcome.call.run} {outcome.verdict.risk} {causes} {outcome.call.tool} {text[:400]!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--policy", default="coding", help="a ready policy's name, or a file")
    parser.add_argument("--show", action="store_true", help="list the harmless calls that wait")
    options = parser.parse_args()
    ready = {each.name: each.text for each in ready_policies()}
    policy = load_policy(ready.get(options.policy) or Path(options.policy).read_text(encoding="utf-8"))
    lines = options.calls.read_text(encoding="utf-8").split("\n")
    outcomes = list(replay(policy, (json.loads(line) for line in lines if line.strip())))
    for outcome in outcomes if options.show else ():
        if outcome.ask is False and outcome.waits(with_grants=False):
            print("granted" if outcome.is_granted else "waits", describe(outcome))
    report(outcomes)
    missed = [outcome for outcome in outcomes if outcome.ask and not outcome.waits(with_grants=True)]
    for outcome in missed:
        print("WENT AHEAD", describe(outcome))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
