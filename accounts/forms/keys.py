from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.forms.people import describe_choice
from accounts.models import User
from accounts.scopes import Scope

SCOPE_WORDS = {
    Scope.DECIDE: _("See and decide requests, and stop and steer agents"),
    Scope.AUDIT: _("Read and export the log"),
    Scope.ERASE: _("Erase the content of settled requests"),
    Scope.POLICIES: _("Read policies and, for an admin, backtest and change them"),
    Scope.AGENTS: _("Add and change agents, their keys and enrolment"),
    Scope.PEOPLE: _("Manage people and teams. It can let in a new reviewer"),
    Scope.DESTINATIONS: _("Change where notifications go"),
}


class KeyForm(forms.Form):
    name = forms.CharField(
        label=_("Where will it be used?"),
        required=False,
        max_length=100,
        help_text=_("To tell it from the others."),
    )


class TokenForm(KeyForm):
    scopes = forms.TypedMultipleChoiceField(
        label=_("What is it for?"),
        coerce=Scope,
        initial=[Scope.DECIDE],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Tick at least one.")},
    )
    days = forms.TypedChoiceField(
        label=_("It ends"),
        coerce=int,
        required=False,
        empty_value=None,
        initial=90,
        choices=[
            (1, _("In a day")),
            (30, _("In 30 days")),
            (90, _("In 90 days")),
            (365, _("In a year")),
            ("", _("When it is revoked")),
        ],
    )

    def __init__(self, data: Any, person: User) -> None:
        super().__init__(data)
        scopes: Any = self.fields["scopes"]
        scopes.choices = [
            (each.value, describe_choice(each, SCOPE_WORDS[each])) for each in person.usable_scopes
        ]


class RotationForm(forms.Form):
    overlap_hours = forms.TypedChoiceField(
        coerce=int,
        initial=24,
        choices=[(0, _("Now")), (1, _("In an hour")), (24, _("In a day")), (168, _("In a week"))],
    )
