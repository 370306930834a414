"""Keeps secrets while an agent can need them, and no longer."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from approvals.hidden_values import Values, encrypt_values, list_hidden, open_values, read_secrets, words_on
from approvals.models import OPEN, ApprovalRequest, HeldSecrets, Instruction
from audit import log
from core.concealing import Concealer, list_placeholders
from core.placeholders import Hidden, escape

# Covers the replay of a redeem, and a client that asks anew with the same arguments.
AFTER_THE_END = timedelta(seconds=60)
# An agent that has paused may take days to read what a person wrote to it.
UNTIL_READ = timedelta(days=4)


def keep_secrets(
    holder: UUID, secrets: Values, *, is_new: bool = False, grace: timedelta = AFTER_THE_END
) -> None:
    """Add to those of this request or instruction. The caller has locked its agent."""
    if not secrets:
        return
    seconds = int(grace.total_seconds())
    if not is_new:
        secrets = read_secrets(holder) | secrets
    HeldSecrets(holder, encrypt_values(Hidden.SECRET, secrets, holder), seconds).save(force_insert=is_new)


def drop_secrets(holder: UUID) -> None:
    HeldSecrets.objects.filter(pk__in=[holder, words_on(holder)]).delete()


def conceal_words(approval: ApprovalRequest, text: str, *, for_agent: bool = False) -> str:
    """What somebody says about a request, as it is stored. A new secret in it is kept only `for_agent`."""
    if not text:
        return text
    concealer, hidden = open_values(approval), list_hidden(approval)
    known = set(concealer.values)
    text = escape(text)
    if for_agent:  # An answer repeats the choice as the person saw it.
        for placeholder in hidden:
            text = text.replace(escape(placeholder), placeholder)
    concealer.left_readable = concealer.find_recurring(str([approval.arguments, approval.facts]))
    concealer.reindex()
    text = concealer.hide_quoted(concealer.hide_secrets(text))
    if for_agent:
        quoted = list_placeholders(text) if approval.is_question else set()
        new = {name: value for name, value in concealer.values.items() if name in quoted or name not in known}
        keep_secrets(words_on(approval.pk), new, grace=UNTIL_READ)
    return concealer.hide_forgotten(text, hidden - known)


def conceal_instruction(instruction: Instruction) -> None:
    concealer = Concealer(instruction.agent_id)
    instruction.text = concealer.hide_secrets(escape(instruction.text))
    keep_secrets(instruction.pk, concealer.values, is_new=True, grace=UNTIL_READ)


def conceal_note(text: str) -> str:
    """For words that belong to no one request, such as the reason for a stop. Their secrets are not kept."""
    return Concealer(0).hide_secrets(escape(text))


def forget_secrets() -> None:
    """Start the grace of those whose requests have ended, and delete those whose grace is over."""
    now = timezone.now()
    is_open = ApprovalRequest.objects.filter(pk=OuterRef("pk"), status__in=OPEN)
    ended = HeldSecrets.objects.filter(~Exists(is_open), ends_at=None)
    over = HeldSecrets.objects.filter(ends_at__lte=now)
    if ended.exists() or over.exists():
        with log.transaction():
            for seconds in set(ended.values_list("grace_seconds", flat=True)):
                ended.filter(grace_seconds=seconds).update(ends_at=now + timedelta(seconds=seconds))
            over.delete()
