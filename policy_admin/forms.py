from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from accounts.forms.optimistic_lock import OptimisticLockForm
from approvals.models import MediaOrigin
from core import jsontext
from risk import ApprovedCall


class OriginsForm(OptimisticLockForm):
    origins = forms.CharField(
        label=_("Origins"),
        help_text=_("One to a line, such as https://media.example.com, with no path."),
        required=False,
        max_length=2000,  # They go into a response header, and proxies limit those.
        widget=forms.Textarea({"rows": 5, "class": "mono", "spellcheck": "false"}),
    )

    def describe(self, subject: Iterable[MediaOrigin]) -> dict[str, str]:
        return {"origins": "\n".join(sorted(each.origin for each in subject))}


class ObjectField(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "class": "mono", "spellcheck": "false"})
        super().__init__(widget=widget, required=False, max_length=settings.MAX_BODY_BYTES, **options)

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            parsed = jsontext.parse(super().clean(value) or "{}", max_depth=settings.MAX_JSON_DEPTH)
        except jsontext.InvalidJSON as error:
            raise forms.ValidationError(_("This is not JSON. %(cause)s") % {"cause": error}) from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError(_('Write a JSON object, such as {"name": "value"}.'))
        return parsed


class CallForm(forms.Form):
    tool = forms.CharField(label=_("Tool"), max_length=200, initial="Bash")
    arguments = ObjectField(label=_("Arguments"), rows=3, initial='{"command": "rm -rf data/imports"}')
    agent = forms.CharField(label=_("Agent"), max_length=200, required=False)
    environment = forms.CharField(label=_("Environment"), max_length=200, required=False)
    reason = forms.CharField(label=_("Reason"), required=False)
    facts = ObjectField(label=_("Facts"), rows=2)
    approved = forms.CharField(label=_("Tools approved earlier in the run"), required=False)
    approved_calls = ObjectField(label=_("Their arguments, by tool"), rows=2)

    def clean_approved_calls(self) -> tuple[ApprovedCall, ...]:
        calls = self.cleaned_data["approved_calls"]
        if not all(isinstance(arguments, dict) for arguments in calls.values()):
            raise forms.ValidationError(_('Write them like {"accept_storyboard": {"scenes": [1, 2]}}.'))
        return tuple(ApprovedCall(*call) for call in calls.items())

    def clean_approved(self) -> tuple[str, ...]:
        return tuple(self.cleaned_data["approved"].replace(",", " ").split())
