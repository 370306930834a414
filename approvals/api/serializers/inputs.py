"""What the API accepts."""

from typing import Any
from urllib.parse import urlsplit

from rest_framework import serializers
from rest_framework.serializers import ValidationError

from approvals.actions import standing
from approvals.api.serializers.fields import (
    OPTIONAL,
    Flag,
    Id,
    Object,
    Query,
    Strict,
    Text,
    Whole,
    Word,
    prose,
)
from approvals.models import Status
from approvals.models.runs import RUN_PATTERN
from policy import Choice
from risk import Risk

MAX_WAIT_SECONDS = 60
MAX_BATCH = 200
MAX_COMMENT = 10_000
RISKS = [risk.value for risk in Risk]


def _name(help_text: str, **options: Any) -> Text:
    hint = "Expected a name, not only spaces."
    return Text(max_length=200, pattern=r"\s*\S[\s\S]*", hint=hint, help_text=help_text, **options)


def _tool() -> Text:
    return _name("The tool's name.")


def _run() -> Text:
    hint = "A run is 1 to 200 letters, digits and . _ : -"
    return Text(pattern=RUN_PATTERN, hint=hint, help_text="The agent's thread or conversation.", **OPTIONAL)


def _attempt(**options: Any) -> Text:
    help_text = "A random string, made for one execution and never stored."
    return Text(min_length=8, max_length=200, help_text=help_text, **options)


class Attachment(Strict):
    name = Text(max_length=200)
    media_type = Text(max_length=200, **OPTIONAL)
    url = Text(max_length=8000, help_text="http or https. Sayso never fetches it.")

    def validate_url(self, url: str) -> str:
        # Browsers read a backslash as a slash, so with one the host shown might not be the host visited.
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            sound = sound and "@" not in parts.netloc
        except ValueError:
            sound = False
        if not sound or not url.isprintable() or " " in url or "\\" in url:
            raise ValidationError(
                "Expected an http or https address, with no user name, spaces or backslashes."
            )
        return url


class Submit(Strict):
    tool = _tool()
    arguments = Object(required=False)
    reason = prose("Why, in the agent's words.")
    impact = prose("What it touches, in the agent's words.")
    context = Object(required=False, help_text="Anything else for the reviewer.")  # type: ignore[assignment]
    facts = Object(required=False, help_text="What the calling code measured. It must still hold at redeem.")
    attachments = serializers.ListField(child=Attachment(), max_length=100, required=False)
    environment = _name("Default: the agent's first environment.", **OPTIONAL)
    run = _run()
    on_behalf_of = prose("User name or e-mail of the person the agent works for.", 320)
    risk = Word(RISKS, help_text="Raises the assessed risk; never lowers it.", **OPTIONAL)
    timeout_seconds = Whole(min_value=1, help_text="Shortens the policy's timeout.", **OPTIONAL)
    attempt = _attempt(**OPTIONAL)


class Redeem(Strict):
    tool = _tool()
    arguments = Object(default=dict)
    facts = Object(default=dict)
    attempt = _attempt()


class Outcome(Strict):
    status = Word(["succeeded", "failed"])
    summary = prose("What happened.")
    cost = Text(
        pattern=r"[0-9]{1,12}(\.[0-9]{1,20})?", hint='Expected a decimal string such as "1.25".', **OPTIONAL
    )


class Reason(Strict):
    reason = prose("Shown to people and to the model.", MAX_COMMENT)


class Nothing(Strict):
    pass


class Grant(Strict):
    this_run = Flag(required=False, help_text="Only in this request's run.")
    seconds = Whole(min_value=1, max_value=standing.MAX_SECONDS, required=False, help_text="Default: a day.")
    max_uses = Whole(min_value=1, max_value=standing.MAX_USES, required=False, help_text="Default: 20.")
    keep = serializers.ListField(
        child=Text(allow_blank=True),
        required=False,
        help_text="For a plain tool: the arguments that must stay as they are. Default: all of them.",
    )


class Decide(Reason):
    decision = Word([choice.value for choice in Choice])
    revision = Whole(help_text="The revision that the person saw.")
    arguments = Object(help_text="For `edit`: the whole new arguments.", **OPTIONAL)
    confirm = prose("The word CONFIRM, where the policy asks for it.", 200)
    allow_retry = Flag(help_text="For `reject` and `edit`: start no cooldown.", **OPTIONAL)
    standing = Grant(help_text="For `approve`: also allow calls like this one.", **OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # Arguments beside an approval must not pass for an edit that never happened.
        if ("arguments" in attrs) != (attrs["decision"] == Choice.EDIT):
            raise ValidationError({"arguments": ["An edit needs them, and no other decision takes them."]})
        if "standing" in attrs and attrs["decision"] != Choice.APPROVE:
            raise ValidationError({"standing": ["Only an approval can be made standing."]})
        return attrs


class BatchItem(Strict):
    id = Id()
    revision = Whole()


class Batch(Reason):
    decision = Word([Choice.APPROVE.value, Choice.REJECT.value])
    requests = serializers.ListField(child=BatchItem(), max_length=MAX_BATCH)
    confirm = prose("Ignored: a batch never approves what needs CONFIRM.", 200)


class Steer(Strict):
    text = Text(max_length=MAX_COMMENT, help_text="The instruction for the agent.")

    def validate_text(self, text: str) -> str:
        if not text.strip():
            raise ValidationError("Say what the agent should do.")
        return text


class Check(Strict):
    tool = _tool()
    arguments = Object(default=dict)
    facts = Object(default=dict)
    agent = Text(max_length=200, **OPTIONAL)
    environment = Text(max_length=200, **OPTIONAL)
    reason = prose("For rules that require one.")


class PageQuery(Query):
    cursor = Text(max_length=200, required=False, help_text="Comes in a page's `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=200, required=False)


class ListQuery(PageQuery):
    status = Word(Status.values, required=False)
    risk = Word(RISKS, required=False)
    agent = Text(max_length=200, required=False)
    run = Text(max_length=200, required=False)


class WaitQuery(Query):
    wait = serializers.DecimalField(
        max_digits=None,
        decimal_places=None,
        min_value=0,
        max_value=MAX_WAIT_SECONDS,
        coerce_to_string=False,
        required=False,
        help_text="Seconds to wait for the request to stop being pending.",
    )
