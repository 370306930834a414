from django import forms
from django.utils.translation import gettext_lazy as _


class KeyForm(forms.Form):
    name = forms.CharField(
        label=_("Where will it be used?"),
        required=False,
        max_length=100,
        help_text=_("To tell it from the others."),
    )


class RotationForm(forms.Form):
    overlap_hours = forms.TypedChoiceField(
        coerce=int,
        initial=24,
        choices=[(0, _("Now")), (1, _("In an hour")), (24, _("In a day")), (168, _("In a week"))],
    )
