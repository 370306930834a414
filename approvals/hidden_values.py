"""Reads a request's secrets and sensitive values back. `concealment` is what hid them."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from hashlib import sha256
from typing import Any
from uuid import UUID, uuid5

from accounts.models import Agent, User
from approvals.assessments import Assessment
from approvals.eligibility import reason_lacks_authority
from approvals.models import ApprovalRequest, HeldSecrets, Instruction
from core import jsontext, keys
from core.concealing import Concealer, list_placeholders, shift
from core.db import rows
from core.encryption import decrypt, encrypt
from core.placeholders import DOUBTFUL, OPENING, Hidden

SENT = ("arguments", "facts", "context", "attachments", "reason", "impact", "on_behalf_of")
_WRITTEN = (*SENT, "original_arguments", "comment", "outcome")

Values = dict[str, Any]


def encrypt_values(kind: Hidden, values: Values, holder: UUID) -> str:
    return encrypt(values, purpose=_name_purpose(kind), holder=holder) if values else ""


def decrypt_values(kind: Hidden, text: str, holder: UUID) -> Values:
    return (text and decrypt(text, purpose=_name_purpose(kind), holder=holder)) or {}


def _name_purpose(kind: Hidden) -> str:
    return keys.salt(f"{kind} values") if kind is Hidden.SECRET else f"{kind} values"


def read_secrets(holder: UUID) -> Values:
    held = rows.find(HeldSecrets, holder)
    return decrypt_values(Hidden.SECRET, held.encrypted, holder) if held else {}


def words_on(request_id: UUID) -> UUID:
    """Holds the secrets that people wrote to the agent, which are kept longer than those of its call."""
    return uuid5(request_id, "words")


def read_sensitive(approval: ApprovalRequest) -> Values:
    return decrypt_values(Hidden.SENSITIVE, approval.sensitive, approval.pk)


def digest_sensitive(approval: ApprovalRequest) -> str:
    """Stands for the ciphertext in the log."""
    return approval.sensitive and sha256(approval.sensitive.encode()).hexdigest()


def list_hidden(approval: ApprovalRequest) -> set[str]:
    return list_placeholders(*(getattr(approval, name) for name in _WRITTEN))


def open_values(approval: ApprovalRequest) -> Concealer:
    """All that is still kept. A request that hides nothing costs no query."""
    has_secrets = bool(approval.sensitive or list_hidden(approval))
    secrets = read_secrets(approval.pk) | read_secrets(words_on(approval.pk)) if has_secrets else {}
    return Concealer(approval.agent_id, secrets | read_sensitive(approval))


def open_shown(approval: ApprovalRequest, secrets: Values | None = None) -> Concealer:
    """What whoever may decide sees unasked: the sensitive values, and the secrets that may be code."""
    if secrets is None:
        secrets = read_secrets(approval.pk) if _may_show_more(approval) else {}
    doubtful = {name: value for name, value in secrets.items() if name.startswith(DOUBTFUL)}
    return Concealer(approval.agent_id, doubtful | read_sensitive(approval))


def _may_show_more(approval: ApprovalRequest) -> bool:
    call = [approval.arguments, approval.original_arguments, approval.facts, approval.findings]
    return bool(approval.sensitive) or DOUBTFUL in jsontext.dumps(call)


def restore_call(approval: ApprovalRequest, concealer: Concealer) -> ApprovalRequest | None:
    """A copy that holds the exact call, to rate and to compare. None if a part of it is no longer kept."""
    if not list_placeholders(approval.arguments, approval.facts) <= concealer.values.keys():
        return None
    exact = copy(approval)
    for name in ("arguments", "facts", "reason", "on_behalf_of"):
        setattr(exact, name, concealer.restore(getattr(approval, name)))
    return exact


def may_read(person: User, approval: ApprovalRequest) -> bool:
    """Whether they are shown its sensitive values, and may reveal its secrets."""
    return not reason_lacks_authority(person, approval)


def show_to(
    viewer: User | Agent | None, approval: ApprovalRequest, known: Mapping[str, Any] | None = None
) -> ApprovalRequest:
    """The request as this viewer may read it unasked. Never save the result.

    Its agent gets the exact values, among them those `known` from the call that it has just sent again.
    """
    if isinstance(viewer, Agent):
        if viewer.pk != approval.agent_id or OPENING not in jsontext.dumps(
            [getattr(approval, name) for name in _WRITTEN]
        ):
            return approval
        return _fill(
            approval, Concealer(viewer.pk, {**open_values(approval).values, **(known or {})}), exact=True
        )
    links = list_placeholders(approval.attachments)
    if viewer is None or not (links or _may_show_more(approval)) or not may_read(viewer, approval):
        return approval
    shown = show_to_decider(approval)
    if links:  # A signed link was attached for them to open.
        shown.attachments = open_values(approval).restore(approval.attachments)
    return shown


def show_to_decider(approval: ApprovalRequest, secrets: Values | None = None) -> ApprovalRequest:
    """`secrets` are those of a revision that is not saved."""
    return _fill(approval, open_shown(approval, secrets), exact=False)


def read_instruction(instruction: Instruction) -> str:
    """As it was typed, for its agent."""
    if OPENING not in instruction.text:
        return instruction.text
    return str(Concealer(instruction.agent_id, read_secrets(instruction.pk)).restore(instruction.text))


def _fill(approval: ApprovalRequest, concealer: Concealer, *, exact: bool) -> ApprovalRequest:
    shown, fill = copy(approval), concealer.restore if exact else concealer.fill_in
    for name in _WRITTEN:
        value = getattr(approval, name)
        filled = fill(value)
        setattr(shown, name, str(filled) if isinstance(value, str) else filled)
    shown.summary = concealer.fill_text(approval.summary)
    shown.card = approval.card.fill(shown.arguments)
    shown.findings = [each | {"message": concealer.fill_text(each["message"])} for each in approval.findings]
    if not exact:
        shown.assessment = _fill_assessment(approval.assessment, approval.arguments, concealer)
    return shown


def _fill_assessment(assessment: Assessment, arguments: Values, concealer: Concealer) -> Assessment:
    fill = concealer.fill_text
    if source := assessment.source:
        swaps = list(concealer.list_fillings(source.resolve(arguments).text))
        assessment = replace(
            assessment,
            source=replace(source, argument=fill(source.argument), text=source.text and fill(source.text)),
            marks=tuple(
                each._replace(start=shift(each.start, swaps), end=shift(each.end, swaps))
                for each in assessment.marks
            ),
        )
    steps = tuple(
        step._replace(command=fill(step.command), origin=fill(step.origin)) for step in assessment.steps
    )
    return replace(assessment, targets=tuple(map(fill, assessment.targets)), steps=steps)
