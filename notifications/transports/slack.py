"""Slack, through its Web API. Each request gets a message of its own, which is kept up to date."""

import json
import re
import secrets
import time
from typing import TYPE_CHECKING, Any

from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest
from audit import log
from core import keys
from notifications import escaping
from notifications.audience import may_read
from notifications.batching import Batch
from notifications.encryption import Address
from notifications.errors import Refused
from notifications.messages import write_message
from notifications.models import Delivery, Destination, SlackPost, SlackWorkspace
from notifications.slack import api, blocks
from notifications.slack.request_messages import SlackMessage, write_request
from notifications.topics import Topic

if TYPE_CHECKING:
    from slack_sdk import WebClient

# Slack takes one new message a second in each channel.
POST_SECONDS = 1

_CHANNEL = re.compile(r"(?:https://[\w.-]+\.slack\.com/archives/)?([CG][A-Z0-9]{8,20})/?|(#[\w-]{1,80})")
_UNCHANGEABLE = ("message_not_found", "cant_update_message", "edit_window_closed")

_posted_at: dict[str, float] = {}


def check(address: str) -> str:
    """Raise Undelivered unless it names a channel. Returns that channel as Slack's API takes it."""
    if not SlackWorkspace.objects.exists():
        raise Refused(api.NOT_CONNECTED)
    return _read_channel(address)


def send(destination: Destination, batch: Batch) -> None:
    client, (notice, *others) = api.load_client(), batch.notices.values()
    with api.failures_as_undelivered():
        if notice.approval and not others and notice.topic != Topic.RAN:
            _tell_of_request(client, destination, notice.topic, notice.approval)
        else:
            message = write_message(batch, escaping.escape_for_mail)
            text = _("Something needs you in Sayso") if message.is_urgent else _("News from Sayso")
            _post(client, _find_channel(destination), SlackMessage(text, blocks.lay_out(message)))


def _tell_of_request(
    client: "WebClient", destination: Destination, topic: Topic, about: ApprovalRequest
) -> None:
    post = destination.slack_posts.filter(request=str(about.pk)).first()
    # Read whole, so that the buttons name the very revision that is shown.
    approval = ApprovalRequest.objects.select_related("agent").get(pk=about.pk).as_of(timezone.now())
    message = write_request(approval, is_theirs=may_read(destination, approval))
    is_there = post is not None and _update(client, post, message)
    if topic == Topic.CHANGED:
        return
    if post and is_there:
        # A message that changes alerts nobody.
        text = {
            Topic.REVIEW: _("This needs review again."),
            Topic.ESCALATED: _("This was escalated."),
            Topic.EXPIRING: _("This is about to expire."),
            Topic.EXPIRED: _("This expired unanswered."),
            Topic.LAPSED: _("This was approved, but never run."),
        }[topic]
        reply = SlackMessage(text, [blocks.section(text)])
        _post(client, post.channel, reply, thread_ts=post.ts, reply_broadcast=True)
    else:
        answer = _post(client, _find_channel(destination), message)
        _remember(destination, approval, message, channel=answer["channel"], ts=answer["ts"])


def _post(client: "WebClient", channel: str, message: SlackMessage, **options: Any) -> Any:
    if channel in _posted_at:
        time.sleep(max(0, _posted_at[channel] + POST_SECONDS - time.monotonic()))
    answer = client.chat_postMessage(
        channel=channel, **message._asdict(), mrkdwn=False, unfurl_links=False, unfurl_media=False, **options
    )
    _posted_at[channel] = _posted_at[answer["channel"]] = time.monotonic()
    return answer


def _update(client: "WebClient", post: SlackPost, message: SlackMessage) -> bool:
    """Returns whether the message is still there."""
    if (digest := _digest(message)) == post.digest:
        return True
    row = SlackPost.objects.filter(pk=post.pk)
    try:
        with api.failures_as_undelivered():
            client.chat_update(channel=post.channel, ts=post.ts, **message._asdict())
    except api.Declined as error:
        if error.code not in _UNCHANGEABLE:
            raise
        with log.transaction():
            row.delete()
        return False
    with log.transaction():
        row.update(digest=digest)
    return True


@log.transaction()
def _remember(
    destination: Destination, approval: ApprovalRequest, message: SlackMessage, **place: str
) -> None:
    SlackPost.objects.create(
        destination=destination, request=str(approval.pk), digest=_digest(message), **place
    )
    # Whatever happened to the request while this was being posted found no message to change.
    Delivery.objects.create(
        destination=destination,
        topic=Topic.CHANGED,
        key=f"posted:{secrets.token_hex(16)}",
        request_id=approval.pk,
        due_at=timezone.now(),
    )


def _digest(message: SlackMessage) -> str:
    return keys.digest("Slack message", json.dumps(message))


def _find_channel(destination: Destination) -> str:
    address = Address.decrypt(destination.sealed_address).url
    return address if destination.person_id else _read_channel(address)


def _read_channel(address: str) -> str:
    if not (match := _CHANNEL.fullmatch(address)):
        raise Refused("That is not a Slack channel. Give its name, such as #support, its ID or its link.")
    return match[1] or match[2]
