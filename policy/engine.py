"""A call goes in, a verdict comes out."""

from dataclasses import replace

from policy.calls import Call
from policy.steps import Finding, Step
from policy.terms import Approver, Handling, Operation, Risk
from policy.verdicts import Budget, Requirements, Verdict

TIERS = {
    Risk.MEDIUM: Requirements(escalate_after_seconds=600),
    Risk.HIGH: Requirements(role=Approver.SUPERVISOR, confirm=True, timeout_seconds=1800),
}


class Policy:
    """Every call is medium risk unless the agent declares more."""

    currency = "USD"
    repeat_cooldown_seconds = 600
    variables: frozenset[str] = frozenset()
    """The names that the policy's expressions read, so that a caller need not look up the others."""

    def judge(self, call: Call) -> Verdict:
        risk = max(Risk.MEDIUM, call.declared_risk or Risk.LOW, key=lambda risk: risk.rank)
        step = Step(Operation.EXECUTE, risk, command=call.tool, signature=call.tool)
        handling = Handling.DENY if risk is Risk.FORBIDDEN else Handling.REVIEW
        return Verdict(risk, handling, TIERS.get(risk, Requirements()), steps=(step,), held=(step,))

    def hold(
        self, verdict: Verdict, finding: Finding | None = None, *, role: Approver | None = None
    ) -> Verdict:
        """Make the call need a person, in at least this role, whatever the rules said. A denial stays."""
        findings = (*verdict.findings, finding) if finding else verdict.findings
        requirements = verdict.requirements
        if role is Approver.SUPERVISOR:
            requirements = replace(requirements, role=role)
        return replace(verdict, findings=findings, requirements=requirements)

    def budgets_for(self, agent: str) -> tuple[Budget, ...]:
        return ()


def builtin_policy() -> Policy:
    return Policy()
