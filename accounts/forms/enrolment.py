from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.forms.optimistic_lock import OptimisticLockForm
from accounts.forms.people import team_choices
from accounts.models import MAX_OBSERVED_DAYS, Enrolment
from accounts.policy_names import list_policy_names


class EnrolmentForm(OptimisticLockForm):
    enabled = forms.BooleanField(label=_("Let people enrol their own machines"), required=False)
    policy = forms.ChoiceField(
        label=_("Policy"),
        required=False,
        choices=lambda: [("", _("Choose a policy")), *((name, name) for name in list_policy_names())],
        help_text=_("Judges their calls. An owner cannot change it."),
    )
    team = forms.ChoiceField(
        label=_("Team"),
        required=False,
        choices=lambda: [("", _("None")), *team_choices()],
        help_text=_("Reviews the calls that are not left to the owner, unless a rule names another."),
    )
    observe_days = forms.IntegerField(
        label=_("Days of trial, from now"),
        required=False,
        min_value=0,
        max_value=MAX_OBSERVED_DAYS,
        help_text=_(
            "During a trial, machines' calls are logged and go ahead without review, even forbidden ones. "
            "0 ends it for all of them. Leave it empty to change nothing."
        ),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.show(Enrolment.current())

    def describe(self, subject: Enrolment | None) -> dict[str, Any]:
        if subject is None:
            return {"enabled": False, "policy": "", "team": ""}
        return {"enabled": True, "policy": subject.policy, "team": subject.team_name}

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("enabled") and self.cleaned_data.get("policy") == "":
            self.add_error("policy", _("Choose the policy that enrolled machines get."))


class UserCodeForm(forms.Form):
    user_code = forms.CharField(
        label=_("Code"),
        max_length=50,
        help_text=_("Your terminal shows it. Never enter a code that somebody sent you."),
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "characters", "spellcheck": "false", "autofocus": True}
        ),
    )
