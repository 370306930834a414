"""A request's history in sentences, read from the log so that it shows what an auditor would find."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext_lazy as _

from accounts.models import User
from approvals.events import Event
from approvals.models import ApprovalRequest, Cause, Channel
from audit.entries import Header
from audit.models import Entry
from audit.reading import read_payloads
from core import jsontext

MAX_MOMENTS = 60

# By type and, where it matters, by the entry's decision, cause, status or code.
_SENTENCES: dict[tuple[str, str | None], object] = {
    (Event.SUBMITTED, None): _("%(who)s asked"),
    (Event.DECIDED, "approve"): _("%(who)s approved"),
    (Event.DECIDED, Channel.STANDING_APPROVAL): _("A standing approval from %(who)s covered it"),
    (Event.DECIDED, "standing_in"): _("%(who)s approved, standing in for the owner"),
    (Event.DECIDED, "reject"): _("%(who)s rejected it"),
    (Event.DECIDED, "edit"): _("%(who)s edited it, making revision %(revision)s"),
    (Event.DECIDED, "ask"): _("%(who)s sent it back with a question"),
    (Event.DECIDED, "answer"): _("%(who)s answered"),
    (Event.FOLLOWED_UP, None): _("It replies to a reviewer's question"),
    (Event.APPROVED, "policy"): _("The policy allowed it"),
    (Event.APPROVED, "copy"): _(
        "The policy allowed it, because a copy was saved from which it can be undone"
    ),
    (Event.APPROVED, "terminal"): _("Left to the prompt in the agent's terminal"),
    (Event.APPROVED, "observed"): _("Observe mode let it through"),
    (Event.DENIED, "stopped"): _("Denied, because its work was stopped"),
    (Event.DENIED, "environment"): _("Denied, because the agent may not act in this environment"),
    (Event.DENIED, "repeat"): _("Denied, because a person had just turned the same call down"),
    (Event.DENIED, "forbidden"): _("Denied, because it is forbidden"),
    (Event.DENIED, None): _("Denied by the policy"),
    (Event.ESCALATED, "person"): _("%(who)s escalated it"),
    (Event.ESCALATED, "over_budget"): _("Escalated, because it would now pass the budget"),
    (Event.ESCALATED, "earlier"): _("Escalated, as it was before the question"),
    (Event.ESCALATED, None): _("Escalated, because nobody had decided"),
    (Event.REASSIGNED, "handed_over"): _("%(who)s handed it to the %(team)s team"),
    (Event.REASSIGNED, "taken_over"): _("%(who)s took it over"),
    (Event.REASSIGNED, "owner_changed"): _("The agent changed hands, and this request with it"),
    (Event.REASSIGNED, "left"): _("The person it waited for has left, so others may decide it"),
    (Event.EXTENDED, None): _("%(who)s extended the deadline"),
    (Event.EXPIRED, "unused"): _("The approval expired unused"),
    (Event.EXPIRED, None): _("Its time ran out, so it expired"),
    (Event.CANCELLED, "asked"): "",
    (Event.CANCELLED, "agent"): _("%(who)s withdrew it"),
    (Event.CANCELLED, "person"): _("%(who)s took the approval back"),
    (Event.CANCELLED, "stopped"): _("Cancelled by a stop"),
    (Event.CANCELLED, "facts_changed"): _("Cancelled, because the facts had changed"),
    (Event.CANCELLED, "policy"): _("Cancelled, because the policy no longer allows it"),
    (Event.CANCELLED, "clock"): _("Cancelled, because the server's clock went back"),
    (Event.CANCELLED, "observation_ended"): _("Cancelled, because observe mode had ended"),
    (Event.CANCELLED, "agent_ended"): _("Cancelled, because this personal agent has ended"),
    (Event.CANCELLED, None): _("Cancelled by a restore from backup"),
    (Event.REDEEMED, None): _("%(who)s used the approval"),
    (Event.REDEEM_REFUSED, "arguments_differ"): _("%(who)s tried to run a different call, and was refused"),
    (Event.REDEEM_REFUSED, "already_redeemed"): _("%(who)s tried to run it again, and was refused"),
    (Event.REDEEM_REFUSED, None): _("%(who)s tried to run it, and was refused"),
    (Event.OUTCOME, "succeeded"): _("%(who)s reported that it succeeded"),
    (Event.OUTCOME, None): _("%(who)s reported that it failed"),
    (Event.COOLDOWN_LIFTED, None): _("%(who)s let the agent ask again"),
    (Event.STANDING_GRANTED, None): _("%(who)s also allowed calls like it"),
    (Event.STANDING_REVOKED, None): _("%(who)s revoked the standing approval"),
    (Event.REVEALED, None): _("%(who)s revealed its hidden values"),
    ("payload.erased", None): _("Its content was erased"),
}
_WITH_COMMENTS = (
    Event.DECIDED,
    Event.ESCALATED,
    Event.REASSIGNED,
    Event.CANCELLED,
    Event.DENIED,
    Event.OUTCOME,
)


@dataclass(frozen=True)
class TimelineItem:
    time: datetime
    sentence: str
    comment: str


def read_timeline(approval: ApprovalRequest) -> list[TimelineItem]:
    entries = Entry.objects.filter(request=str(approval.pk)).order_by("seq")
    # An agent can be refused any number of times, which must not crowd out what people did.
    refused = entries.filter(type=Event.REDEEM_REFUSED)[:5]
    headers = [
        entry.decoded for entry in (*entries.exclude(type=Event.REDEEM_REFUSED)[:MAX_MOMENTS], *refused)
    ]
    if approval.cause == Cause.TERMINAL:  # It is redeemed before the prompt is shown.
        headers = [header for header in headers if header.type != Event.REDEEMED]
    names = _name_people(headers) | {approval.agent.actor: approval.agent.name}
    comments = dict(_read_comments([header.seq for header in headers if header.type in _WITH_COMMENTS]))
    moments = []
    for header in sorted(headers, key=lambda header: header.seq):
        if sentence := _find_sentence(header):
            words = {
                "who": names.get(header.actor, "Sayso"),
                "revision": header.data.get("revision"),
                "team": header.data.get("team"),
            }
            moments.append(TimelineItem(header.time, sentence % words, comments.get(header.seq, "")))
    return moments


def _read_comments(seqs: list[int]) -> Iterator[tuple[int, str]]:
    """A few at a time, since an edit's payload holds the whole call."""
    for seq, payload in zip(seqs, read_payloads(seqs), strict=True):
        content = jsontext.loads(payload.text) if payload else {}
        yield seq, content.get("reason") or content.get("summary", "")


def _find_sentence(header: Header) -> str:
    details = (header.data.get(name) for name in ("channel", "decision", "ground", "cause", "status", "code"))
    standing_in = ["standing_in"] * ("stands_in_for" in header.data)
    keys = ((header.type, detail) for detail in (*standing_in, *filter(None, details), None))
    sentence = next((str(_SENTENCES[key]) for key in keys if key in _SENTENCES), "")
    if "repeated_from" in header.data:
        return f"{sentence} {_('before the question')}"
    return f"{sentence} {_('in Slack')}" if header.data.get("channel") == Channel.SLACK else sentence


def _name_people(headers: Iterable[Header]) -> dict[str, str]:
    ids = {header.actor.removeprefix("user:") for header in headers if header.actor.startswith("user:")}
    return {person.actor: person.username for person in User.objects.filter(pk__in=ids)}
