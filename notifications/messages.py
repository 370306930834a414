"""What people are told. The agent's own account is never part of it, nor an argument that `show` does not name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest, Status
from audit.entries import parse_time
from notifications import descriptions, repeats
from notifications.batching import Batch
from notifications.descriptions import Call
from notifications.escaping import Disarm, write_parts
from notifications.notices import Notice
from notifications.topics import ASKS, Topic
from risk import Risk
from risk.findings import shorten

MAX_LISTED = 10
MAX_FINDINGS = 5
MAX_TOOL_IN_TITLE = 60


@dataclass(frozen=True)
class Item:
    """One request of a digest."""

    heading: str
    risk: str
    finding: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Message:
    title: str
    lead: str = ""
    risk: str = ""
    details: list[tuple[str, str]] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    checkpoint: str = ""
    closing: str = ""
    is_urgent: bool = False
    action: str
    url: str

    @property
    def headline(self) -> str:
        """For a subject line or a lock screen, where nothing else shows."""
        risks = {"low": _("low risk"), "medium": _("medium risk"), "high": _("high risk")}
        if self.risk not in risks:
            return self.title
        risk = _("up to %(risk)s") % {"risk": risks[self.risk]} if self.items else risks[self.risk]
        return f"{self.title} ({risk})"


def write_message(batch: Batch, disarm: Disarm, *, max_listed: int = MAX_LISTED) -> Message:
    """Requests or findings past `max_listed` are only counted."""
    notices = _one_for_each_request(batch.notices.values())
    first = notices[0]
    if len(notices) > 1:
        return _write_digest(notices, disarm, max_listed)
    if first.approval and first.approval.is_question:
        return _write_question(first.topic, first.approval, disarm, max_listed)
    if first.approval:
        return _write_request(
            first.topic, first.approval, disarm, min(max_listed, MAX_FINDINGS), goes_quiet=batch.goes_quiet
        )
    writers = {
        Topic.STOPPED: _write_stop,
        Topic.OBSERVATION: _write_observation,
        Topic.VERIFICATION_FAILED: _write_alarm,
        Topic.CHECKPOINT: _write_checkpoint,
        Topic.TEST: _write_test,
    }
    return writers[first.topic](first, disarm)


def _one_for_each_request(notices: Iterable[Notice]) -> list[Notice]:
    by_urgency = sorted(notices, key=lambda notice: ASKS.index(notice.topic) if notice.topic in ASKS else 0)
    return list({notice.approval or notice.key: notice for notice in by_urgency}.values())


def _write_request(
    topic: Topic, approval: ApprovalRequest, disarm: Disarm, max_findings: int, *, goes_quiet: bool
) -> Message:
    call = descriptions.describe_call(approval)
    details = [
        (_("Agent"), call.agent),
        (_("Tool"), call.tool),
        (_("Environment"), call.environment if approval.names_environment else ""),
        (_("Run"), call.run),
        (_("Team"), ", ".join(approval.requirements.teams)),
    ]
    findings = [disarm(finding["message"]) for finding in call.findings[:max_findings]]
    if more := len(call.findings[max_findings:]):
        findings.append(_("And %(count)s more.") % {"count": more})
    quiet = _(
        "This call has expired before. If it comes back again, Sayso stays quiet for up to %(hours)s hours."
    )
    return Message(
        title=_heading(topic, approval, call, disarm),
        lead=_lead(topic, approval),
        risk=approval.risk,
        details=[
            *((disarm(name), write_parts([value], disarm)) for name, value in call.card.arguments),
            *((label, disarm(value)) for label, value in details if value),
        ],
        findings=findings,
        closing=quiet % {"hours": repeats.WINDOW_HOURS} if goes_quiet else "",
        is_urgent=topic in ASKS,
        action=_("Review in Sayso") if topic in ASKS else _("See it in Sayso"),
        url=approval.url,
    )


def _write_question(topic: Topic, approval: ApprovalRequest, disarm: Disarm, max_choices: int) -> Message:
    question = descriptions.describe_question(approval)
    choices = [disarm(choice) for choice in question.choices[:max_choices]]
    details = [
        (_("In its own words"), disarm(question.text)),
        (_("Choices"), " / ".join([*choices, *["…"] * (len(question.choices) > max_choices)])),
        (_("Run"), disarm(question.run)),
        (_("Team"), disarm(", ".join(approval.requirements.teams))),
    ]
    unanswered = _("Nobody answered in time, and the agent was told so.")
    return Message(
        title=_question_heading(topic, approval, disarm),
        lead=_say_deadline(approval) if topic in ASKS else unanswered,
        details=[(label, value) for label, value in details if value],
        is_urgent=topic in ASKS,
        action=_("Answer in Sayso") if topic in ASKS else _("See it in Sayso"),
        url=approval.url,
    )


def _question_heading(topic: Topic, question: ApprovalRequest, disarm: Disarm) -> str:
    patterns = {
        Topic.EXPIRING: _("About to expire: %(agent)s has a question"),
        Topic.EXPIRED: _("Expired: %(agent)s had a question"),
    }
    return patterns.get(topic, _("%(agent)s has a question")) % {"agent": disarm(question.agent.name)}


def _heading(topic: Topic, approval: ApprovalRequest, call: Call, disarm: Disarm) -> str:
    ran = approval.status == Status.REDEEMED
    if call.card.title:
        pattern = {
            Topic.RAN: _("Went ahead: %(title)s") if ran else _("Allowed: %(title)s"),
            Topic.REVIEW: "%(title)s",
            Topic.ESCALATED: _("Escalated: %(title)s"),
            Topic.EXPIRING: _("About to expire: %(title)s"),
            Topic.EXPIRED: _("Expired: %(title)s"),
            Topic.LAPSED: _("Approved but never run: %(title)s"),
        }[topic]
        return pattern % {"title": write_parts(call.card.title, disarm)}
    if topic == Topic.RAN:
        pattern = _("%(agent)s ran %(tool)s") if ran else _("%(agent)s was allowed to run %(tool)s")
    else:
        pattern = {
            Topic.REVIEW: _("%(agent)s wants to run %(tool)s"),
            Topic.ESCALATED: _("Escalated: %(agent)s wants to run %(tool)s"),
            Topic.EXPIRING: _("About to expire: %(agent)s wants to run %(tool)s"),
            Topic.EXPIRED: _("Expired: %(agent)s wanted to run %(tool)s"),
            Topic.LAPSED: _("Approved but never run: %(agent)s wanted to run %(tool)s"),
        }[topic]
    return pattern % {"agent": disarm(call.agent), "tool": disarm(shorten(call.tool, MAX_TOOL_IN_TITLE))}


def _lead(topic: Topic, approval: ApprovalRequest) -> str:
    if topic == Topic.RAN:
        return _("The policy lets this go ahead without review, and tells you afterwards.")
    if topic == Topic.EXPIRED:
        return _("Nobody decided in time, so the call did not run.")
    if topic == Topic.LAPSED:
        return _("The agent did not use the approval in time, so the call did not run. It has to ask again.")
    sentences = [
        _("The agent has sent this in reply to a reviewer's question.") if approval.follows_id else "",
        _("A reviewer edited this call, and it needs approving afresh.") if approval.is_edited else "",
        _say_deadline(approval),
        _("If nobody approves it, it does not run."),
    ]
    return " ".join(filter(None, sentences))


def _say_deadline(approval: ApprovalRequest) -> str:
    left = timeuntil(max(approval.expires_at, timezone.now() + timedelta(minutes=1)))
    return _("It expires in %(left)s, at %(time)s UTC.") % {
        "left": left.replace("\N{NO-BREAK SPACE}", " "),
        "time": f"{approval.expires_at.astimezone(UTC):%H:%M}",
    }


def _write_digest(notices: list[Notice], disarm: Disarm, max_listed: int) -> Message:
    requests = [(notice.topic, notice.approval) for notice in notices if notice.approval]
    requests.sort(key=lambda pair: (-Risk(pair[1].risk).rank, pair[1].expires_at))
    items = []
    for topic, approval in requests[:max_listed]:
        if approval.is_question:
            text = disarm(descriptions.describe_question(approval).text)
            items.append(Item(_question_heading(topic, approval, disarm), "", text, approval.url))
            continue
        call = descriptions.describe_call(approval)
        finding = disarm(call.findings[0]["message"]) if call.findings else ""
        items.append(Item(_heading(topic, approval, call, disarm), approval.risk, finding, approval.url))
    titles = {
        Topic.RAN: _("%(count)s calls went ahead without review"),
        Topic.EXPIRED: _("%(count)s requests expired unanswered"),
        Topic.LAPSED: _("%(count)s calls were approved but never run"),
    }
    more = len(requests) - len(items)
    return Message(
        title=titles.get(notices[0].topic, _("%(count)s requests need review")) % {"count": len(requests)},
        risk=next((item.risk for item in items if item.risk), ""),
        items=items,
        closing=_("And %(count)s more, none of them riskier.") % {"count": more} if more else "",
        is_urgent=notices[0].topic in ASKS,
        action=_("Open the inbox"),
        url=f"{settings.BASE_URL}/",
    )


def _write_stop(notice: Notice, disarm: Disarm) -> Message:
    stop = descriptions.describe_stop(notice)
    titles = {
        "everything": _("Every agent was stopped"),
        "agent": _("%(agent)s was stopped"),
        "run": _("A run of %(agent)s was stopped"),
    }
    details = [(_("Run"), stop.run), (_("Stopped by"), stop.stopped_by), (_("Reason"), stop.reason)]
    return Message(
        title=titles[stop.scope] % {"agent": disarm(stop.agent)},
        lead=_("Open requests were cancelled, and new calls are denied until a supervisor resumes."),
        details=[(label, disarm(value)) for label, value in details if value],
        action=_("See it in Sayso"),
        url=settings.BASE_URL + (reverse("agent", args=[stop.agent]) if stop.agent else reverse("agents")),
    )


def _write_observation(notice: Notice, disarm: Disarm) -> Message:
    observation = descriptions.describe_observation(notice)
    title, lead = {
        "started": (
            _("%(agent)s is in observe mode"),
            _("Its calls are logged and go ahead without review, even those that the policy forbids."),
        ),
        "ending": (
            _("Observe mode ends soon for %(agent)s"),
            _(
                "Its calls will then wait for people, or be denied, as the policy says. An admin can extend it."
            ),
        ),
        "ended": (
            _("Observe mode has ended for %(agent)s"),
            _("Its calls now wait for people, or are denied, as the policy says."),
        ),
    }[observation.state]
    causes: dict[str | None, str] = {
        "person": _("An admin ended it"),
        "timeout": _("Its time ran out"),
        "clock": _("The server's clock went back"),
        "restored": _("Sayso was restored from a backup"),
    }
    until = observation.until and date_format(parse_time(observation.until), "j F Y, H:i") + " UTC"
    details = [(_("Until"), until), (_("Reason"), causes.get(observation.cause))]
    return Message(
        title=title % {"agent": disarm(observation.agent)},
        lead=lead,
        details=[(label, value) for label, value in details if value],
        action=_("See it in Sayso"),
        url=settings.BASE_URL + reverse("agent", args=[observation.agent]),
    )


def _write_alarm(notice: Notice, disarm: Disarm) -> Message:
    problem = descriptions.describe_problem(notice)
    return Message(
        title=_("The audit log failed verification"),
        lead=_(
            "It may have been altered or damaged. Keep a copy of the database, then run “sayso audit verify”."
        ),
        findings=[disarm(problem)] if problem else [],
        is_urgent=True,
        action=_("Open the audit log"),
        url=settings.BASE_URL + reverse("audit"),
    )


def _write_checkpoint(notice: Notice, disarm: Disarm) -> Message:
    return Message(
        title=_("Audit checkpoint of %(date)s") % {"date": date_format(timezone.now(), "j F Y")},
        lead=_(
            "Keep this outside Sayso. With it, you can later prove that the log up to now was not rewritten."
        ),
        checkpoint=descriptions.take_checkpoint(),
        action=_("Open the audit log"),
        url=settings.BASE_URL + reverse("audit"),
    )


def _write_test(notice: Notice, disarm: Disarm) -> Message:
    return Message(
        title=_("A test from Sayso"),
        lead=_("Messages reach you here. There is nothing to do."),
        action=_("Open Sayso"),
        url=f"{settings.BASE_URL}/",
    )
