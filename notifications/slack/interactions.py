"""What people do in Slack. Each decision goes through the same action as the page's."""

import logging
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import connections
from django.utils.translation import gettext as _

from accounts.locks import lock_person
from accounts.models import User
from accounts.second_factors import ensure_second_factor
from approvals import eligibility
from approvals.actions.decide import approve_request, reject_request
from approvals.actions.decision_records import DecisionInput
from approvals.actions.questions import answer_question
from approvals.actions.transitions import ensure_pending, find_request, lock_request
from approvals.errors import NoSuchRequest, NotEligible, StaleRevision
from approvals.models import Channel, Decision, Remark, RequestKind, Status
from audit import log
from core.errors import NotPermitted, Refusal
from notifications.errors import Undelivered
from notifications.models import SlackAccount, SlackWorkspace
from notifications.slack import api, blocks
from notifications.slack.blocks import Block
from notifications.slack.contents import describe_contents
from notifications.slack.links import LASTS_MINUTES, Link
from notifications.slack.request_messages import Action, Shown, reason_not_offered
from policy import Choice

if TYPE_CHECKING:
    from slack_sdk import WebClient
    from slack_sdk.socket_mode.client import BaseSocketModeClient
    from slack_sdk.socket_mode.request import SocketModeRequest

Payload = dict[str, Any]

VIA_SLACK = eligibility.Via(Channel.SLACK)
FIELD = "text"

logger = logging.getLogger(__name__)


class SlackUser(NamedTuple):
    team_id: str
    id: str
    name: str


class NotLinked(NotPermitted):
    def __init__(self) -> None:
        super().__init__(_("Your Slack account is not linked to Sayso, so nothing was decided."))


def receive(client: "BaseSocketModeClient", envelope: "SocketModeRequest") -> None:
    """Slack wants each envelope acknowledged within 3 seconds, and may send it again otherwise."""

    def acknowledge(answer: Payload | None = None) -> None:
        client.send_socket_mode_response(
            {"envelope_id": envelope.envelope_id, **({"payload": answer} if answer else {})}
        )

    payload = envelope.payload
    try:
        if envelope.type == "slash_commands":
            acknowledge(
                _answer_command(SlackUser(payload["team_id"], payload["user_id"], payload["user_name"]))
            )
        elif payload.get("type") == "view_submission":
            acknowledge(_submit_form(payload))
        else:
            acknowledge()
            if payload.get("type") == "block_actions":
                _click(client.web_client, payload)
    except Undelivered as error:
        logger.warning("Somebody in Slack could not be answered: %s", str(error))
    except Exception:
        # Caught here, since the library would log the error's text, which may quote the call.
        logger.exception("What Slack sent could not be handled")
    finally:
        connections.close_all()


def _answer_command(user: SlackUser) -> Payload:
    try:
        shown = [blocks.section(_("You decide here as %(name)s.") % {"name": _find_person(user).username})]
    except NotLinked:
        shown = _offer_link(user)
    except Refusal as refusal:
        shown = [blocks.section(str(refusal))]
    return {"response_type": "ephemeral", "text": _("A message from Sayso"), "blocks": shown}


def _click(web: "WebClient", payload: Payload) -> None:
    clicked, user = payload["actions"][0], _read_user(payload)
    if (action := clicked["action_id"]) not in tuple(Action):
        return  # Slack reports a click on a link too.
    try:
        said = _perform(web, Action(action), Shown.decode(clicked["value"]), user, payload["trigger_id"])
        shown = [blocks.section(said)] if said else []
    except NotLinked as refusal:
        shown = [blocks.section(str(refusal)), *_offer_link(user)]
    except NoSuchRequest:  # Its message is in front of them, so there is no secret in that it exists.
        shown = [blocks.section(_("This is for other people to decide, so your click did nothing."))]
    except Refusal as refusal:
        shown = [blocks.section(str(refusal))]
    except Exception:
        logger.exception("A click in Slack could not be handled")
        shown = [blocks.section(_("Sayso could not do that. Try again, or open the request."))]
    if shown:
        with api.failures_as_undelivered():
            web.chat_postEphemeral(
                channel=payload["channel"]["id"], user=user.id, text=_("A message from Sayso"), blocks=shown
            )


def _perform(web: "WebClient", action: Action, shown: Shown, user: SlackUser, trigger_id: str) -> str:
    """Returns what to tell them alone, if the message itself will not say it."""
    if action is Action.APPROVE:
        _decide_once(user, shown, Choice.APPROVE)
        approval = find_request(shown.request_id, _find_person(user))
        is_waiting = approval.status == Status.PENDING
        return _("Your approval is counted. It needs somebody else as well.") if is_waiting else ""
    if action is Action.CHOOSE:
        _decide_once(user, shown, Remark.ANSWER, _read_choice(shown, _find_person(user)))
        return ""
    _ensure_could_submit(action, shown, _find_person(user))
    try:
        with api.failures_as_undelivered():
            web.views_open(trigger_id=trigger_id, view=_write_form(action, shown))
    except api.Declined as error:
        if error.code != "exchanged_trigger_id":  # The click came twice, and the form is open.
            return _("The form did not open in time. Try again.")
    return ""


def _approve(shown: Shown, decision: DecisionInput) -> None:
    approval, _now = lock_request(shown.request_id, decision.person)
    ensure_pending(approval)
    # Another revision is the action's to refuse. Passing a budget adds a finding without making one.
    if approval.revision == shown.revision:
        contents = describe_contents(approval)
        if denial := reason_not_offered(approval, contents):
            raise NotEligible(denial)
        if contents.digest != shown.digest:
            raise StaleRevision(_("This request has changed since that message was written. Read it again."))
    approve_request(shown.request_id, decision, revision=shown.revision)


def _read_choice(shown: Shown, person: User) -> str:
    question = find_request(shown.request_id, person, kind=RequestKind.QUESTION)
    # An erased question has no choices, and the action says why it takes no answer.
    return "".join(question.arguments.get("choices", [])[shown.choice : shown.choice + 1])


def _ensure_could_submit(action: Action, shown: Shown, person: User) -> None:
    """So that nobody types in vain. The action checks again."""
    approval = find_request(shown.request_id, person, kind=RequestKind.ANY)
    ensure_pending(approval)
    check = (
        eligibility.reason_cannot_decide if action is Action.REJECT else eligibility.reason_lacks_authority
    )
    if denial := check(person, approval):
        raise NotEligible(denial)


def _write_form(action: Action, shown: Shown) -> Payload:
    is_rejection = action is Action.REJECT
    field = {
        "type": "input",
        "block_id": FIELD,
        "label": blocks.plain(_("Reason") if is_rejection else _("Your answer")),
        "hint": blocks.plain(_("The agent reads this. It is not posted in Slack.")),
        "optional": is_rejection,
        "element": {"type": "plain_text_input", "action_id": FIELD, "multiline": True},
    }
    return {
        "type": "modal",
        "callback_id": action.value,
        "private_metadata": shown.encode(),
        "title": blocks.plain(_("Reject this call") if is_rejection else _("Answer the agent")),
        "submit": blocks.plain(_("Reject") if is_rejection else _("Answer")),
        "close": blocks.plain(_("Cancel")),
        "blocks": [field],
    }


def _submit_form(payload: Payload) -> Payload | None:
    """A refusal appears in the form, which keeps what was typed."""
    view, user = payload["view"], _read_user(payload)
    shown = Shown.decode(view["private_metadata"])
    text = (view["state"]["values"][FIELD][FIELD]["value"] or "").replace("\0", "").strip()
    try:
        _decide_once(
            user, shown, Choice.REJECT if view["callback_id"] == Action.REJECT else Remark.ANSWER, text
        )
    except Refusal as refusal:
        return {"response_action": "errors", "errors": {FIELD: str(refusal)}}
    return None


@log.transaction()
def _decide_once(user: SlackUser, shown: Shown, choice: Choice | Remark, reason: str = "") -> None:
    """Under the person's lock, so that a click that comes twice counts once, and none outruns an unlinking."""
    person = lock_person(_find_person(user))
    if _find_person(user) != person:
        raise NotLinked
    decision = DecisionInput(person, VIA_SLACK, reason)
    made = Decision.objects.filter(
        request=shown.request_id, revision=shown.revision, person=person, choice=choice, channel=Channel.SLACK
    )
    if choice is Remark.ANSWER:
        if not made.filter(request__comment=reason).exists():  # Another answer is no repeat, and is refused.
            answer_question(shown.request_id, decision)
    elif made.exists():
        return
    elif choice is Choice.APPROVE:
        _approve(shown, decision)
    else:
        reject_request(shown.request_id, decision, revision=shown.revision)


def _read_user(payload: Payload) -> SlackUser:
    user = payload["user"]
    return SlackUser((payload["team"] or {}).get("id", ""), user["id"], user.get("username") or user["id"])


def _find_person(user: SlackUser) -> User:
    if not SlackWorkspace.objects.filter(team_id=user.team_id).exists():
        raise NotPermitted(_("Sayso is connected to another workspace than yours."))
    linked = SlackAccount.objects.filter(team_id=user.team_id, user_id=user.id, person__is_active=True)
    if (account := linked.select_related("person").first()) is None:
        raise NotLinked
    ensure_second_factor(account.person)
    return account.person


def _offer_link(user: SlackUser) -> list[Block]:
    text = _("Link your account to decide here. This link is yours alone, and works for %(count)s minutes.")
    return [
        blocks.section(text % {"count": LASTS_MINUTES}),
        blocks.buttons(blocks.link(_("Link my account"), Link.make_url(*user))),
    ]
