"""Asks the policy about a request, and keeps its answer on the request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import Agent, User
from approvals.assessments import Assessment
from approvals.hidden_values import decrypt_values
from approvals.models import ApprovalRequest, Cause
from approvals.policies import active_policy
from approvals.seating import build_requirements
from approvals.terminal import fall_back_to_owner
from core import jsontext, keys
from core.concealing import Concealer, list_placeholders
from core.counts import Facts, as_measured
from core.placeholders import Hidden
from core.visible_text import one_line
from policy import Approver, Policy, Verdict, is_no_stricter
from risk import ApprovedCall, Call, Finding, Requester, Risk, Source, respell_call

SUMMARY_LENGTH = 200
MAX_APPROVED_CALLS = 100


@dataclass(frozen=True, slots=True)
class Judgement:
    name: str
    version: int
    policy: Policy
    verdict: Verdict
    call_digest: str = ""

    def held(self, finding: Finding | None = None, *, role: Approver | None = None) -> "Judgement":
        return replace(self, verdict=self.policy.hold(self.verdict, finding, role=role))


def judge(approval: ApprovalRequest, arguments: Mapping[str, Any], facts: Facts | None = None) -> Judgement:
    """Parsing a large call takes a while, so ask before taking locks. Nothing else that it reads can change."""
    name, version, policy = active_policy(approval.agent.policy)
    call = describe_call(approval, arguments)
    if facts is not None:
        call = replace(call, facts=facts)
    if "approved" in policy.variables:
        tools = _approved_in_run(approval).order_by("tool").values_list("tool", flat=True).distinct()
        call = replace(call, approved=tuple(tools))
    if "approved_calls" in policy.variables:
        call = replace(call, approved_calls=read_approved_calls(_approved_in_run(approval), arguments))
    if "requester" in policy.variables:
        call = replace(call, requester=find_requester(approval.agent, approval.on_behalf_of))
    verdict = policy.judge(call)
    return Judgement(name, version, policy, verdict, digest_call(approval, arguments, verdict.source))


def stretches_to(approval: ApprovalRequest, verdict: Verdict, facts: Facts) -> bool:
    """Whether the policy asks no more of the call with these counts than `verdict` does with its own."""
    if jsontext.same(as_measured(facts), as_measured(approval.facts)):
        return True
    return is_no_stricter(judge(approval, approval.arguments, facts).verdict, verdict)


def digest_request(approval: ApprovalRequest) -> str:
    """Equal for requests that are the same call. Cooldowns and notifications both go by this."""
    source = approval.assessment.source
    return digest_call(approval, approval.arguments, source.resolve(approval.arguments) if source else None)


def digest_call(approval: ApprovalRequest, arguments: Mapping[str, Any], source: Source | None) -> str:
    names = [fold_name(approval.environment), fold_name(approval.tool)]
    call = respell_call(arguments, approval.facts, source)
    return keys.digest("repeat", jsontext.canonical([approval.agent_id, *names, call]))


def try_call(policy: Policy | None, *, agent: str = "", environment: str = "", **call: Any) -> Verdict:
    """The verdict on a call that nobody has made, by this policy or else the agent's. The agent need not exist."""
    known = Agent.objects.filter(name=agent).first() or Agent()
    policy = policy or active_policy(known.policy).policy
    environment = environment or known.default_environment
    tried = Call(agent=agent, environment=environment, requester=find_requester(known), **call)
    return policy.judge(replace(tried, protected_paths=protected_paths()))


def describe_call(approval: ApprovalRequest, arguments: Mapping[str, Any]) -> Call:
    """Without what takes a query to find out."""
    return Call(
        tool=approval.tool,
        arguments=arguments,
        facts=approval.facts,
        agent=approval.agent.name,
        environment=approval.environment,
        run=approval.run,
        reason=approval.reason,
        declared_risk=Risk(approval.declared_risk) if approval.declared_risk else None,
        protected_paths=protected_paths(),
    )


def fold_name(name: str) -> str:
    """One spelling for all those of a tool or an environment that the policy takes as the same."""
    return name.strip().casefold()


def protected_paths() -> tuple[str, ...]:
    return (str(settings.DATA_DIR),)


def people_named(name: str) -> Q:
    return Q(username__iexact=name) | Q(email__iexact=name)


def find_requester(agent: Agent, on_behalf_of: str = "") -> Requester:
    person = agent.owner
    if on_behalf_of and agent.trust_on_behalf_of:
        # Someone unknown must not inherit the owner's standing, and an ambiguous name is nobody's.
        named = list(User.objects.filter(people_named(on_behalf_of))[:2])
        person = named[0] if len(named) == 1 else None
    if person is None or not person.is_active:
        return Requester()
    return Requester(person.username, tuple(map(str, person.roles)), tuple(person.team_names))


def _approved_in_run(approval: ApprovalRequest) -> QuerySet[ApprovalRequest]:
    if not approval.run:
        return ApprovalRequest.objects.none()
    run = ApprovalRequest.objects.filter(agent=approval.agent, run=approval.run).exclude(pk=approval.pk)
    return run.live(timezone.now()).filter(cause=Cause.PERSON)


def read_approved_calls(
    approved: QuerySet[ApprovalRequest], beside: Mapping[str, Any]
) -> tuple[ApprovedCall, ...]:
    """The latest, oldest first. Of their secrets, they have only those that the arguments `beside` them repeat."""
    latest = approved.filter(erased_at=None).order_by("-decided_at")[:MAX_APPROVED_CALLS]
    calls, repeated = [], None
    for id, agent_id, tool, arguments, sensitive in latest.values_list(
        "pk", "agent", "tool", "arguments", "sensitive"
    ):
        if list_placeholders(arguments):
            if repeated is None:
                (repeated := Concealer(agent_id)).hide_secrets_in(beside)
                repeated.hide_secrets_in_call(beside, None)  # There a secret may have another placeholder.
            values = repeated.values | decrypt_values(Hidden.SENSITIVE, sensitive, id)
            calls.append(ApprovedCall(tool, Concealer(agent_id, values).restore(arguments)))
        else:
            calls.append(ApprovedCall(tool, arguments))
    return tuple(reversed(calls))


def apply_judgement(approval: ApprovalRequest, judgement: Judgement) -> None:
    """Set everything that follows from the verdict on the request's current arguments, except deadlines."""
    verdict = judgement.verdict
    approval.policy_name, approval.policy_version = judgement.name, judgement.version
    approval.risk = verdict.risk.value
    approval.rule = verdict.rule or ""
    approval.findings = [describe_finding(finding) for finding in verdict.findings]
    approval.assessment = Assessment.of(verdict, approval.arguments)
    if approval.is_question:
        approval.summary = one_line(approval.arguments["text"], SUMMARY_LENGTH)
    else:
        approval.handling = verdict.handling.value
        approval.card = judgement.policy.card_for(approval.tool).fill(approval.arguments)
        approval.summary = approval.card.text or summarise(approval.arguments, verdict)
    approval.redeem_within_seconds = verdict.requirements.redeem_within_seconds
    needs = build_requirements(
        approval.agent, fall_back_to_owner(approval.agent, verdict), excluded=approval.requirements.excluded
    )
    approval.set_requirements(needs)


def describe_finding(finding: Finding) -> dict[str, str]:
    return {"code": finding.code, "risk": finding.risk.value, "message": finding.message}


def summarise(arguments: Mapping[str, Any], verdict: Verdict) -> str:
    if verdict.source:
        return one_line(verdict.source.text, SUMMARY_LENGTH)
    values = {
        name: value if isinstance(value, str) else jsontext.dumps(value) for name, value in arguments.items()
    }
    return one_line(", ".join(f"{name}: {value}" for name, value in values.items()), SUMMARY_LENGTH)
