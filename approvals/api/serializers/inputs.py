"""What the API accepts."""

from typing import Any
from urllib.parse import urlsplit

from rest_framework import serializers
from rest_framework.serializers import ValidationError

from approvals.actions import standing
from approvals.api.serializers.fields import (
    OPTIONAL,
    FactsField,
    JSONObjectField,
    QuerySerializer,
    StrictBooleanField,
    StrictCharField,
    StrictChoiceField,
    StrictIntegerField,
    StrictSerializer,
    StrictUUIDField,
    optional_text_field,
)
from approvals.models import Status
from approvals.models.runs import RUN_PATTERN
from policy import Choice
from risk import Risk

MAX_WAIT_SECONDS = 60
MAX_BATCH = 200
MAX_COMMENT = 10_000
RISKS = [risk.value for risk in Risk]


def _name(help_text: str, **options: Any) -> StrictCharField:
    hint = "Expected a name, not only spaces."
    return StrictCharField(max_length=200, pattern=r"\s*\S[\s\S]*", hint=hint, help_text=help_text, **options)


def _tool() -> StrictCharField:
    return _name("The tool's name.")


def run_field() -> StrictCharField:
    hint = "A run is 1 to 200 letters, digits and . _ : -"
    return StrictCharField(
        pattern=RUN_PATTERN, hint=hint, help_text="The agent's thread or conversation.", **OPTIONAL
    )


def _attempt(**options: Any) -> StrictCharField:
    help_text = "A random string, made for one execution and never stored."
    return StrictCharField(min_length=8, max_length=200, help_text=help_text, **options)


class AttachmentSerializer(StrictSerializer):
    name = StrictCharField(max_length=200)
    media_type = StrictCharField(max_length=200, **OPTIONAL)
    url = StrictCharField(max_length=8000, help_text="http or https. Sayso never fetches it.")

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


class SubmitSerializer(StrictSerializer):
    tool = _tool()
    arguments = JSONObjectField(required=False)
    reason = optional_text_field("Why, in the agent's words.")
    impact = optional_text_field("What it touches, in the agent's words.")
    context = JSONObjectField(required=False, help_text="Anything else for the reviewer.")  # type: ignore[assignment]
    facts = FactsField(
        required=False, help_text="What the calling code measured. It must still hold at redeem."
    )
    attachments = serializers.ListField(child=AttachmentSerializer(), max_length=100, required=False)
    environment = _name("Default: the agent's first environment.", **OPTIONAL)
    run = run_field()
    on_behalf_of = optional_text_field("User name or e-mail of the person the agent works for.", 320)
    risk = StrictChoiceField(RISKS, help_text="Raises the assessed risk; never lowers it.", **OPTIONAL)
    timeout_seconds = StrictIntegerField(min_value=1, help_text="Shortens the policy's timeout.", **OPTIONAL)
    attempt = _attempt(**OPTIONAL)
    unless_held = StrictBooleanField(
        help_text="Make no request if it would wait for a person, so that more context can be added first.",
        **OPTIONAL,
    )


class RedeemSerializer(StrictSerializer):
    tool = _tool()
    arguments = JSONObjectField(default=dict)
    facts = FactsField(default=dict)
    attempt = _attempt()


class OutcomeSerializer(StrictSerializer):
    status = StrictChoiceField(["succeeded", "failed"])
    summary = optional_text_field("What happened.")
    cost = StrictCharField(
        pattern=r"[0-9]{1,12}(\.[0-9]{1,20})?", hint='Expected a decimal string such as "1.25".', **OPTIONAL
    )


class ReasonSerializer(StrictSerializer):
    reason = optional_text_field("Shown to people and to the model.", MAX_COMMENT)


class HandOverSerializer(ReasonSerializer):
    team = StrictCharField(max_length=64, help_text="The team that is to decide.")
    seat = StrictIntegerField(
        required=False, min_value=0, help_text="Its index in `requirements.seats`, if several are open."
    )

    def validate_team(self, team: str) -> str:
        if not team.isprintable():
            raise ValidationError("This cannot be a team's name.")
        return team


class EmptySerializer(StrictSerializer):
    pass


class GrantSerializer(StrictSerializer):
    this_run = StrictBooleanField(required=False, help_text="Only in this request's run.")
    seconds = StrictIntegerField(
        min_value=1, max_value=standing.MAX_SECONDS, required=False, help_text="Default: a day."
    )
    max_uses = StrictIntegerField(
        min_value=1, max_value=standing.MAX_USES, required=False, help_text="Default: 20."
    )
    keep = serializers.ListField(
        child=StrictCharField(allow_blank=True),
        required=False,
        help_text="For a plain tool: the arguments that must stay as they are. Default: all of them.",
    )


class DecideSerializer(ReasonSerializer):
    decision = StrictChoiceField([choice.value for choice in Choice])
    revision = StrictIntegerField(help_text="The revision that the person saw.")
    arguments = JSONObjectField(help_text="For `edit`: the whole new arguments.", **OPTIONAL)
    confirm = optional_text_field("The word CONFIRM, where the policy asks for it.", 200)
    allow_retry = StrictBooleanField(help_text="For `reject` and `edit`: start no cooldown.", **OPTIONAL)
    standing = GrantSerializer(help_text="For `approve`: also allow calls like this one.", **OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # Arguments beside an approval must not pass for an edit that never happened.
        if ("arguments" in attrs) != (attrs["decision"] == Choice.EDIT):
            raise ValidationError({"arguments": ["An edit needs them, and no other decision takes them."]})
        if "standing" in attrs and attrs["decision"] != Choice.APPROVE:
            raise ValidationError({"standing": ["Only an approval can be made standing."]})
        return attrs


class BatchItemSerializer(StrictSerializer):
    id = StrictUUIDField()
    revision = StrictIntegerField()


class BatchSerializer(ReasonSerializer):
    decision = StrictChoiceField([Choice.APPROVE.value, Choice.REJECT.value])
    requests = serializers.ListField(child=BatchItemSerializer(), max_length=MAX_BATCH)
    confirm = optional_text_field("Ignored: a batch never approves what needs CONFIRM.", 200)


class SteerSerializer(StrictSerializer):
    text = StrictCharField(max_length=MAX_COMMENT, help_text="The instruction for the agent.")

    def validate_text(self, text: str) -> str:
        if not text.strip():
            raise ValidationError("Say what the agent should do.")
        return text


class CheckSerializer(StrictSerializer):
    tool = _tool()
    arguments = JSONObjectField(default=dict)
    facts = FactsField(default=dict)
    agent = StrictCharField(max_length=200, **OPTIONAL)
    environment = StrictCharField(max_length=200, **OPTIONAL)
    reason = optional_text_field("For rules that require one.")


class PageQuerySerializer(QuerySerializer):
    cursor = StrictCharField(max_length=200, required=False, help_text="Comes in a page's `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=200, required=False)


class ListQuerySerializer(PageQuerySerializer):
    status = StrictChoiceField([each.value for each in Status if each != Status.ANSWERED], required=False)
    risk = StrictChoiceField(RISKS, required=False)
    agent = StrictCharField(max_length=200, required=False)
    run = StrictCharField(max_length=200, required=False)


class WaitQuerySerializer(QuerySerializer):
    wait = serializers.DecimalField(
        max_digits=None,
        decimal_places=None,
        min_value=0,
        max_value=MAX_WAIT_SECONDS,
        coerce_to_string=False,
        required=False,
        help_text="Seconds to wait for the request to stop being pending.",
    )
