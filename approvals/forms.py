from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from accounts.permissions import PersonRequest
from approvals.actions import standing
from approvals.api.serializers.inputs import MAX_COMMENT
from approvals.models import Status
from approvals.models.runs import RUN_PATTERN
from core.errors import Refusal
from policy import ready_policies
from risk import Risk

ACTIONS = (
    "approve",
    "reject",
    "ask",
    "answer",
    "escalate",
    "extend",
    "hand_over",
    "take_over",
    "take_back",
    "allow_retry",
)


class CommentField(forms.CharField):
    def __init__(self, *, required: bool = False) -> None:
        super().__init__(required=required, max_length=MAX_COMMENT)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class StrictForm(forms.Form):
    @classmethod
    def read(cls, request: PersonRequest) -> dict[str, Any]:
        form = cls(request.POST)
        if not form.is_valid():
            raise Refusal(
                " ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
            )
        return form.cleaned_data


class ActionForm(StrictForm):
    action = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])
    revision = forms.IntegerField()
    preset = CommentField()
    choice = forms.IntegerField(required=False, min_value=0)
    """The place of an answer among a question's choices. A form would not carry its text back exactly."""
    reason = CommentField()
    confirm = forms.CharField(required=False)
    allow_retry = forms.BooleanField(required=False)
    team = forms.CharField(required=False)
    seat = forms.IntegerField(required=False)
    # A standing approval's reach: "run", or a number of seconds.
    reach = forms.ChoiceField(
        required=False, choices=[(name, name) for name in ("run", "900", "3600", "28800")]
    )
    max_uses = forms.IntegerField(required=False, min_value=1, max_value=standing.MAX_USES)
    chooses = forms.BooleanField(required=False)
    """Whether the form listed the arguments to `keep`, so that none ticked means none."""


class EditForm(StrictForm):
    step = forms.ChoiceField(choices=[(name, name) for name in ("change", "as_json", "review", "send")])
    revision = forms.IntegerField()
    reason = CommentField()
    confirm = forms.CharField(required=False)
    previewed = forms.CharField(required=False)


class BatchForm(StrictForm):
    decision = forms.ChoiceField(choices=[("approve", "approve"), ("reject", "reject")])
    reason = CommentField()


class RunForm(forms.Form):
    run = forms.RegexField(rf"^{RUN_PATTERN}\Z", required=False)
    q = forms.CharField(required=False, max_length=200)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class ControlForm(StrictForm):
    action = forms.ChoiceField(choices=[(name, name) for name in ("stop", "resume", "steer")])
    text = CommentField()


TABS = {"mine": _("For me"), "escalated": _("Escalated"), "open": _("All open"), "history": _("History")}


class InboxFilterForm(forms.Form):
    """Lives in the URL. A value that makes no sense is left out, as if the link had not had it."""

    tab = forms.ChoiceField(choices=TABS, required=False)
    q = forms.CharField(required=False, max_length=200)
    risk = forms.ChoiceField(choices=[(risk.value, risk.value) for risk in Risk], required=False)
    agent = forms.CharField(required=False, max_length=64)
    status = forms.ChoiceField(choices=Status.choices, required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)

    @classmethod
    def read(cls, query: QueryDict) -> dict[str, Any]:
        form = cls(query)
        form.full_clean()
        return {name: value for name, value in form.cleaned_data.items() if value}


class SetupForm(forms.Form):
    policy = forms.ChoiceField(
        choices=lambda: [(each.name, each.title) for each in ready_policies()], required=False
    )
    name = forms.CharField(
        label=_("Name"), initial="my-agent", help_text=_("Reviewers see it on each of its requests.")
    )
