"""Slack's Block Kit, within its limits. Every text here is `plain_text`, in which nothing is markup."""

from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from typing import Any

from django.utils.translation import gettext as _

from notifications.messages import Message

Block = dict[str, Any]

MAX_SECTION = 3000
MAX_HEADER = 150
MAX_BUTTON = 75


def measure(text: str) -> int:
    """Its length as sent. Slack does not say how it counts, so this takes the larger way."""
    return len(_escape(text).encode("utf-16-le")) // 2


def cut(text: str, limit: int) -> str:
    return text if measure(text) <= limit else next(split(text, limit - 1)) + "…"


def split(text: str, limit: int) -> Iterator[str]:
    start = length = 0
    for index, character in enumerate(text):
        if (length := length + measure(character)) > limit:
            yield text[start:index]
            start, length = index, measure(character)
    yield text[start:]


def plain(text: str, limit: int = MAX_SECTION) -> Block:
    return {"type": "plain_text", "text": _escape(cut(text, limit)), "emoji": False}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, MAX_HEADER)}


def section(text: str, accessory: Block | None = None) -> Block:
    # Without `expand`, Slack folds a long text behind "see more".
    block = {"type": "section", "text": plain(text), "expand": True}
    return block | {"accessory": accessory} if accessory else block


def note(*texts: str) -> Block:
    return {"type": "context", "elements": [plain(text) for text in texts]}


def deadline(moment: datetime) -> Block:
    """In each reader's own time zone. That takes markup, so it holds nothing but the time."""
    fallback = f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    when = f"<!date^{moment.timestamp():.0f}^{{date_short_pretty}} {{time}}|{fallback}>"
    text = _("Expires %(when)s") % {"when": when}
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": True}]}


def button(label: str, action: str, **options: str) -> Block:
    return {"type": "button", "text": plain(label, MAX_BUTTON), "action_id": action, **options}


def link(label: str, url: str) -> Block:
    return button(label, "open", url=url)


def buttons(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def lay_out(message: Message) -> list[Block]:
    """A message that takes no decision, as any other chat service would get it."""
    details = "\n".join(f"{label}: {value}" for label, value in message.details)
    findings = "\n".join(f"• {finding}" for finding in message.findings)
    items = [
        section(f"{item.heading}\n{item.finding}".strip(), link(_("Open"), item.url))
        for item in message.items
    ]
    return [
        header(message.headline),
        *(section(text) for text in (message.lead, details, findings, message.checkpoint) if text),
        *items,
        *([note(message.closing)] if message.closing else []),
        buttons(link(message.action, message.url)),
    ]


def _escape(text: str) -> str:
    return escape(text, quote=False)
