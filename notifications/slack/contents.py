"""What a Slack message shows of a call or a question, and whether that is all of it."""

import json
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from approvals.exchanges import find_asker
from approvals.models import ApprovalRequest
from core import keys
from core.visible_text import reveal
from notifications import descriptions
from notifications.descriptions import Call
from notifications.escaping import MAX_LENGTH, break_urls, escape_for_mail, write_parts
from notifications.slack import blocks
from notifications.slack.blocks import Block
from risk import looks

MAX_LINES = 35
# Slack refuses a message that is too long in all, without saying how long that is.
MAX_TEXT = 8000


class Contents(NamedTuple):
    blocks: list[Block]
    omission: str
    """Why it is not all of the call. Empty if it is."""

    @property
    def digest(self) -> str:
        return keys.digest("Slack contents", json.dumps(self.blocks))[:32]


def describe_contents(approval: ApprovalRequest) -> Contents:
    call = descriptions.describe_call(approval)
    agent, tool, environment, run = map(escape_for_mail, (call.agent, call.tool, call.environment, call.run))
    title = write_parts(call.card.title, escape_for_mail)
    details = [
        (_("Risk"), approval.risk),
        (_("Agent"), agent),
        (_("Tool"), tool),
        (_("Environment"), environment if approval.names_environment else ""),
        (_("Run"), run),
    ]
    lines = [
        *(f"{name}: {write_parts([value], escape_for_mail)}" for name, value in call.card.arguments),
        *dict.fromkeys(f"• {escape_for_mail(finding['message'])}" for finding in call.findings),
        *filter(None, [approval.assessment.message]),
    ]
    if approval.follows:
        asker = find_asker(approval.follows).username
        lines.insert(0, _("It came back after a question from %(who)s.") % {"who": asker})
    kept = _keep_what_fits(lines)
    shown = [
        blocks.header(title or _("%(agent)s wants to run %(tool)s") % {"agent": agent, "tool": tool}),
        # Each in an element of its own, so that no name can pass for the next one's label.
        blocks.note(*(f"{label}: {value}" for label, value in details if value)),
        *map(blocks.section, kept),
    ]
    return Contents(shown, _find_omission(approval, call) or (_("It is too long.") if kept != lines else ""))


def describe_question(question: ApprovalRequest) -> tuple[list[Block], list[tuple[str, bool]]]:
    """The question, and each choice with whether it is shown as the agent wrote it."""
    asked = descriptions.describe_question(question)
    shown = [
        blocks.header(_("%(agent)s has a question") % {"agent": escape_for_mail(asked.agent)}),
        blocks.note(_("In its own words:")),
        blocks.section(break_urls(reveal(asked.text)[: blocks.MAX_SECTION + 1])),
    ]
    choices = []
    for masked, written in zip(asked.choices, question.arguments.get("choices", []), strict=False):
        text = blocks.cut(escape_for_mail(masked), MAX_LENGTH)
        choices.append((text, text == break_urls(" ".join(written.split()))))
    return shown, choices


def _keep_what_fits(lines: list[str]) -> list[str]:
    kept, room = [], MAX_TEXT
    for line in lines[:MAX_LINES]:
        line = blocks.cut(line, blocks.MAX_SECTION)
        if (room := room - blocks.measure(line)) < 0:
            break
        kept.append(line)
    return kept


def _find_omission(approval: ApprovalRequest, call: Call) -> str:
    if not call.card.is_complete or (call.tool, call.environment) != (approval.tool, approval.environment):
        return _("This message does not show all of the call.")
    if _hides_characters([approval.tool, approval.environment, approval.arguments]):
        return _("The call has invisible characters in it.")
    if approval.attachments or looks.list_texts(approval.facts):
        return _("It comes with files that only the page shows.")
    if approval.follows_id:
        return _("Only the page shows the question and the agent's reply.")
    return ""


def _hides_characters(value: Any) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return any(map(_hides_characters, value))
    return isinstance(value, str) and reveal(text := value.replace("\r\n", "\n")) != text
