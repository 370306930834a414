"""A request's own message in Slack, as it should stand now."""

from enum import StrEnum
from typing import NamedTuple, Self
from uuid import UUID

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest, Cause, Remark, Status
from notifications.slack import blocks
from notifications.slack.blocks import Block
from notifications.slack.contents import Contents, describe_contents, describe_question
from policy import Choice


class Action(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    CHOOSE = "choose"
    ANSWER = "answer"


class Shown(NamedTuple):
    """What a button was beside. Slack sends it back with the click."""

    request_id: UUID
    revision: int
    digest: str = ""
    choice: int = 0

    def encode(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def decode(cls, value: str) -> Self:
        request_id, revision, digest, choice = value.split(":")
        return cls(UUID(request_id), int(revision), digest, int(choice))


class SlackMessage(NamedTuple):
    text: str
    """For a lock screen. Slack reads it as markup, so it holds Sayso's words alone."""
    blocks: list[Block]


def write_request(approval: ApprovalRequest, *, is_theirs: bool) -> SlackMessage:
    """Readers whose request it no longer is learn nothing more of it."""
    opening = blocks.link(_("Open"), approval.url)
    if approval.erased_at or not is_theirs:
        text = (
            _("This request's content was erased.") if approval.erased_at else _("This went to other people.")
        )
        return SlackMessage(text, [blocks.section(text, opening)])
    if approval.is_question:
        return _write_question(approval, opening)
    contents = describe_contents(approval)
    shown = [*contents.blocks, blocks.section(_say_progress(approval))]
    if approval.status != Status.PENDING:
        return SlackMessage(_("A request was settled"), [*shown, blocks.buttons(opening)])
    value = Shown(approval.pk, approval.revision, contents.digest).encode()
    actions = [blocks.button(_("Reject"), Action.REJECT, value=value, style="danger"), opening]
    if denial := reason_not_offered(approval, contents):
        shown.append(blocks.note(denial))
    else:
        actions.insert(0, blocks.button(_("Approve"), Action.APPROVE, value=value, style="primary"))
    text = _("A request needs review (%(risk)s risk)") % {"risk": approval.risk}
    return SlackMessage(text, [*shown, blocks.buttons(*actions), blocks.deadline(approval.expires_at)])


def reason_not_offered(approval: ApprovalRequest, contents: Contents) -> str | None:
    """Why a message with these contents cannot approve it."""
    needs = approval.requirements
    if not (needs.chat and Choice.APPROVE in needs.offered):
        return _("To approve this, open it in Sayso. The policy does not allow that here.")
    if contents.omission:
        return _("To approve this, open it in Sayso. %(why)s") % {"why": contents.omission}
    return None


def _write_question(question: ApprovalRequest, opening: Block) -> SlackMessage:
    shown, choices = describe_question(question)
    if question.status != Status.PENDING:
        ending = [blocks.section(_say_progress(question)), blocks.buttons(opening)]
        return SlackMessage(_("A question was settled"), [*shown, *ending])
    asked = Shown(question.pk, question.revision)
    for index, (text, is_exact) in enumerate(choices):
        choose = blocks.button(_("Choose"), Action.CHOOSE, value=asked._replace(choice=index).encode())
        shown.append(blocks.section(text, choose if is_exact else None))
    answer = blocks.button(_("Write an answer"), Action.ANSWER, value=asked.encode())
    ending = [blocks.buttons(answer, opening), blocks.deadline(question.expires_at)]
    return SlackMessage(_("An agent has a question"), [*shown, *ending])


def _say_progress(approval: ApprovalRequest) -> str:
    """Who decided what. Their reasons and answers stay in Sayso."""
    patterns = {
        Choice.EDIT: _("Edited by %(who)s."),
        Choice.APPROVE: _("Approved by %(who)s."),
        Choice.REJECT: _("Rejected by %(who)s."),
        Remark.ASK: _("Sent back to the agent with a question by %(who)s."),
        Remark.ANSWER: _("Answered by %(who)s."),
    }
    decisions = approval.decisions.select_related("person").order_by("pk")
    # An edit is recorded on the revision that it replaced.
    current = [
        each for each in decisions if each.revision + (each.choice == Choice.EDIT) == approval.revision
    ]
    sentences = [
        pattern % {"who": get_text_list(names, _("and"))}
        for choice, pattern in patterns.items()
        if (names := [each.person.username for each in current if each.choice == choice])
    ]
    return " ".join([*sentences, _say_status(approval)]).strip()


def _say_status(approval: ApprovalRequest) -> str:
    match approval.status:
        case Status.PENDING:
            return _say_needs(approval)
        case Status.APPROVED:
            return _("The agent may go ahead.")
        case Status.REDEEMED if outcome := approval.outcome:
            return _("The agent reports that it %(status)s.") % {"status": outcome["status"]}
        case Status.REDEEMED:
            return _("The agent has gone ahead.")
        case Status.EXPIRED if approval.cause == Cause.UNUSED:
            return _("The agent did not use the approval in time, so the call did not run.")
        case Status.EXPIRED:
            return _("Nobody answered in time, so it expired.")
        case Status.ANSWERED:
            return ""
    if approval.status == Status.CANCELLED and approval.cause != Cause.ASKED:
        return _("It was cancelled.")
    return _("The call did not run.")


def _say_needs(approval: ApprovalRequest) -> str:
    seats = approval.requirements.seats
    who = (
        seats[0].describe(approval.count_open(0))
        if len(seats) == 1
        else approval.requirements.describe_open()
    )
    sentences = [
        _("It was escalated.") if approval.escalated_at else "",
        _("It needs %(who)s.") % {"who": who},
        _("A supervisor must approve.")
        if approval.supervisor_required and not approval.supervisor_approved
        else "",
    ]
    return " ".join(filter(None, sentences))
