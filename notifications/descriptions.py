"""All that may leave Sayso about a notice. Messages and webhooks are made from these.

A finding leaves in its outside wording, which quotes no operand, and an argument only if the policy's `show` names
it. Masking is a second line behind both.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat

from approvals.hidden_values import open_values
from approvals.models import ApprovalRequest
from audit.checkpoints import sign_checkpoint
from audit.entries import format_time
from audit.models import Payload, Verification
from core.concealing import list_placeholders
from core.errors import LogError
from core.masking import Masker
from notifications.errors import Unwritten
from notifications.notices import Notice
from policy.cards import SharedCard
from risk import wording


@dataclass(frozen=True)
class Call:
    agent: str
    tool: str
    environment: str
    run: str
    findings: list[dict[str, str]]
    card: SharedCard


@dataclass(frozen=True)
class Question:
    agent: str
    run: str
    text: str
    choices: list[str]


@dataclass(frozen=True)
class Stop:
    scope: str
    agent: str
    run: str
    stopped_by: str
    reason: str


@dataclass(frozen=True)
class Observation:
    agent: str
    state: str
    until: str | None
    cause: str | None


def describe_call(approval: ApprovalRequest) -> Call:
    return _describe_version(approval, (approval.revision, approval.erased_at, len(approval.findings)))


@lru_cache(maxsize=32)
def _describe_version(approval: ApprovalRequest, version: object) -> Call:
    """Searching a large call for secrets takes a while, and each recipient needs the same answer."""
    # Read together, so that an edit or an erasure cannot part the findings from the secrets that they quote.
    content = ApprovalRequest.objects.values_list(
        "findings", "assessment", "card", "arguments", "original_arguments", "facts", "context"
    )
    findings, assessment, card, arguments, *sources = content.get(pk=approval.pk)
    # An outside wording may name a path, a table or a host from any argument.
    wordings = chain(() if card.holds_back(arguments) else assessment.outside, repeat(""))
    # What is hidden in one place may have been left readable in another.
    hidden = list(open_values(approval).values.values()) if list_placeholders(arguments, *sources) else []
    mask = Masker(arguments, *sources, {"secret": hidden})
    return Call(
        agent=approval.agent.name,
        tool=mask(approval.tool),
        environment=mask(approval.environment),
        run=mask(approval.run),
        findings=[
            finding | {"message": mask(outside) or wording.describe(finding["code"])}
            for finding, outside in zip(findings, wordings, strict=False)
        ],
        card=SharedCard() if approval.erased_at else card.share(arguments, mask),
    )


def describe_question(question: ApprovalRequest) -> Question:
    """Unlike a call's arguments, a question is written to be sent to people. The answer never leaves."""
    asked = ApprovalRequest.objects.values_list("arguments", flat=True).get(pk=question.pk)
    mask = Masker(asked)
    return Question(
        agent=question.agent.name,
        run=mask(question.run),
        text=mask(asked.get("text", "")),
        choices=[mask(choice) for choice in asked.get("choices", [])],
    )


def describe_stop(notice: Notice) -> Stop:
    assert notice.entry is not None
    entry, mask = notice.entry, Masker()
    payload = Payload.objects.filter(seq=entry.seq).first()
    content = payload.content if payload else {}
    return Stop(
        scope=entry.decoded.data["scope"],
        agent=entry.agent,
        run=mask(entry.run),
        stopped_by=content.get("name", ""),
        reason=mask(content.get("reason", "")),
    )


def describe_observation(notice: Notice) -> Observation:
    """A warning comes from the clock, and so has no entry."""
    if notice.entry is None:
        assert notice.agent is not None
        assert notice.agent.observed_until is not None
        return Observation(notice.agent.name, "ending", format_time(notice.agent.observed_until), None)
    data, state = notice.entry.decoded.data, notice.entry.type.partition(".")[2]
    return Observation(notice.entry.agent, state, data.get("deadline"), data.get("cause"))


def describe_problem(notice: Notice) -> str:
    verification = Verification.objects.filter(pk=notice.verification_id or 0).first()
    return Masker()(verification.problem) if verification else ""


def take_checkpoint() -> str:
    try:
        return sign_checkpoint()
    except LogError:
        raise Unwritten("No checkpoint could be signed. Run `sayso audit verify` to see why.") from None
