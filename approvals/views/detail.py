"""Everything that the open request shows, and what this person may do about it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from approvals import eligibility, spending
from approvals.conversation import split_conversation
from approvals.eligibility import Via
from approvals.exchanges import list_exchanges
from approvals.grants import was_moved_by_supervisor
from approvals.hidden_values import list_hidden, may_read, open_values, read_sensitive, show_to
from approvals.models import ApprovalRequest, MediaOrigin, Purchase, Status
from approvals.policies import active_policy
from approvals.policy_changes import reason_outdated
from approvals.views import call
from approvals.views.facts import show_facts
from approvals.views.inbox_list import ROW_COLUMNS
from approvals.views.seats import describe_seats
from approvals.views.timeline import read_timeline
from approvals.views.values import show_values
from core.concealing import Concealer
from core.placeholders import DOUBTFUL, OPENING, Hidden
from policy import Choice, Period

MAX_NEIGHBOURS = 8


@dataclass(frozen=True)
class Attachment:
    name: str
    url: str
    host: str
    plays_as: str
    """`image`, `video`, or empty for a plain link."""


@dataclass(frozen=True)
class Denials:
    """Why this person may not take each action. None means that they may."""

    approve: str | None
    edit: str | None
    reject: str | None
    escalate: str | None
    extend: str | None

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.approve, self.edit, self.reject))))


def describe_call(approval: ApprovalRequest, person: User, now: datetime) -> dict[str, Any]:
    """What anybody who approves it must have been shown, on its own page or in a batch."""
    hidden, approval = _describe_hidden(approval, person), show_to(person, approval)
    original = approval.original_arguments
    conversation, context = split_conversation(approval.context)
    exchanges = list_exchanges(approval)
    return {
        "approval": approval,
        "hidden": hidden,
        "exchanges": exchanges,
        "seen_before": [each.earlier for each in exchanges if eligibility.can_see(person, each.earlier)],
        "call": call.lay_out(approval),
        "changes": call.show_changes(original, approval.arguments) if original is not None else [],
        "facts": show_facts(approval.facts),
        "agent_context": show_values(context),
        "conversation": conversation,
        "attachments": _list_attachments(approval),
        "purchase": _describe_purchase(approval, person, now),
    }


def describe_request(approval: ApprovalRequest, person: User, via: Via, now: datetime) -> dict[str, Any]:
    shown = describe_call(approval, person, now) | {
        "run": _list_run(approval, person, now),
        "timeline": read_timeline(approval),
        "may_decide": not eligibility.reason_cannot_decide(person, approval),
        "can_watch": eligibility.can_watch(person, approval.agent),
        "cooling_down": approval.cooldowns.filter(ends_at__gt=now).exists(),
    }
    if approval.status != Status.PENDING:
        return shown
    approvals = approval.decisions.filter(revision=approval.revision, choice=Choice.APPROVE)
    approvers = [decision.person for decision in approvals.select_related("person").order_by("pk")]
    return shown | {
        "denials": find_denials(approval, person, has_approved=person in approvers),
        "cannot_answer": eligibility.reason_lacks_authority(person, approval),
        "is_assigned": approval.is_assigned(now),
        "must_confirm_identity": bool(eligibility.reason_channel_refused(via, approval)),
        "scope": None
        if approval.supervisor_required or was_moved_by_supervisor(approval)
        else approval.assessment.scope,
        "approvers": approvers,
        **describe_seats(approval, person, approvers),
        "extend_from": approval.expires_at - timedelta(seconds=approval.timeout_seconds / 2),
    }


def find_denials(approval: ApprovalRequest, person: User, *, has_approved: bool) -> Denials:
    role = eligibility.reason_cannot_decide(person, approval)
    authority = eligibility.reason_lacks_authority(person, approval)
    approve = (
        _("You have approved this.") if has_approved else eligibility.reason_cannot_approve(person, approval)
    )
    unoffered = {
        Choice.APPROVE: _("The policy does not offer approving this call as it stands."),
        Choice.EDIT: _("The policy does not offer editing this call."),
    }
    unoffered = {
        choice: why for choice, why in unoffered.items() if choice not in approval.requirements.offered
    }
    return Denials(
        approve=approve or unoffered.get(Choice.APPROVE) or reason_outdated(approval, timezone.now()),
        edit=authority or unoffered.get(Choice.EDIT),
        reject=role,
        escalate=role or (_("It has already been escalated.") if approval.supervisor_required else None),
        extend=authority or (_("It has already been extended.") if approval.extended else None),
    )


def allow_media(response: HttpResponseBase) -> None:
    """Let this page load from the origins that an admin has listed."""
    origins = _media_origins()
    response.content_sources = {"img-src": origins, "media-src": origins}  # type: ignore[attr-defined]


def _media_origins() -> list[str]:
    return list(MediaOrigin.objects.values_list("origin", flat=True))


def _describe_hidden(approval: ApprovalRequest, person: User) -> dict[str, bool]:
    if not (placeholders := list_hidden(approval)):
        return {}
    secrets = {each for each in placeholders if each.startswith(OPENING + Hidden.SECRET)}
    decides = may_read(person, approval)
    are_kept = bool(secrets and open_values(approval).of_kind(Hidden.SECRET))
    shown = {each for each in secrets if each.startswith(DOUBTFUL)} if are_kept and decides else set()
    withheld = bool(approval.sensitive) and not decides
    return {
        "secrets": bool(secrets - shown),
        "shown": bool(shown),
        "are_kept": are_kept,
        "sensitive": withheld,
        "can_reveal": (are_kept and decides and secrets != shown) or (withheld and person.is_auditor),
    }


def _list_attachments(approval: ApprovalRequest) -> list[Attachment]:
    origins = _media_origins() if approval.attachments else []
    listed = []
    for each in approval.attachments:
        parts, kind = urlsplit(each["url"]), each.get("media_type", "").partition("/")[0].lower()
        plays = kind in ("image", "video") and f"{parts.scheme}://{parts.netloc}".lower() in origins
        listed.append(Attachment(each["name"], each["url"], _plain_host(parts.netloc), kind if plays else ""))
    return listed


def _plain_host(host: str) -> str:
    """In ASCII, so that a look-alike letter cannot pass for a host that the reviewer trusts.

    Not by Python's IDNA codec: it reads ß as ss, which to a browser is another host.
    """
    return host.encode("ascii", "backslashreplace").decode()


def _describe_purchase(approval: ApprovalRequest, person: User, now: datetime) -> dict[str, Any] | None:
    if (purchase := Purchase.objects.filter(request=approval).first()) is None:
        return None
    earlier = spending.earlier_purchases(approval, purchase.item_digest, now).filter(
        created_at__lt=approval.created_at
    )
    earlier &= ApprovalRequest.objects.visible_to(person)
    earlier = earlier.only("created_at", "status", "outcome", "purchase__cost_micros")
    return {
        "item": Concealer(
            approval.agent_id, read_sensitive(approval) if may_read(person, approval) else {}
        ).fill_text(purchase.item),
        "cost": purchase.cost,
        "currency": active_policy(approval.agent.policy).policy.currency,
        "earlier": list(earlier.select_related("purchase").order_by("-created_at")[:MAX_NEIGHBOURS]),
        "spent_today": spending.spent(spending.in_period(approval, Period.DAY, now), now),
        "spent_in_run": spending.spent(spending.in_period(approval, Period.RUN, now), now)
        if approval.run
        else None,
    }


def _list_run(approval: ApprovalRequest, person: User, now: datetime) -> list[ApprovalRequest]:
    if not approval.run:
        return []
    run = ApprovalRequest.objects.visible_to(person).filter(agent=approval.agent, run=approval.run)
    earlier = run.filter(created_at__lt=approval.created_at).select_related("agent").only(*ROW_COLUMNS)
    return [each.as_of(now) for each in reversed(earlier.order_by("-created_at")[:MAX_NEIGHBOURS])]
