"""The page on which a person names a stand-in."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.forms.handling import post_data, refusals_as_form_errors
from accounts.models import User
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required_to_post
from approvals.actions.absences import end_absence, start_absence
from approvals.cover import list_covered
from approvals.models import Absence


class AwayForm(forms.Form):
    stand_in = forms.ModelChoiceField(
        User.objects.none(), label=_("Stand-in"), empty_label=_("Choose a person")
    )
    last_day = forms.DateField(
        label=_("Your last day away"),
        required=False,
        validators=[MaxValueValidator(date.max - timedelta(days=2))],
        widget=forms.DateInput(attrs={"type": "date"}),
    )

    def __init__(self, person: User, data: Any) -> None:
        super().__init__(data)
        others = User.objects.filter(is_active=True).exclude(pk=person.pk)
        self.fields["stand_in"].queryset = others  # type: ignore[attr-defined]
        self.fields["last_day"].help_text = (
            _("The cover ends with that day, in %s. Leave it empty to end the cover yourself.")
            % timezone.get_current_timezone_name()
        )


@person_required()
@reauthentication_required_to_post
def away(request: PersonRequest) -> HttpResponse:
    person, form = request.user, AwayForm(request.user, post_data(request))
    if form.is_valid():
        stand_in, last_day = form.cleaned_data["stand_in"], form.cleaned_data["last_day"]
        zone = timezone.get_current_timezone()
        ends_at = datetime.combine(last_day + timedelta(days=1), time(), zone) if last_day else None
        with refusals_as_form_errors(form):
            start_absence(actor=person, stand_in=stand_in, ends_at=ends_at)
            return redirect("away")
    absence = Absence.objects.filter(person=person).select_related("stand_in").first()
    context = {
        "form": form,
        "absence": absence if absence and absence.is_running(timezone.now()) else None,
        "covered": list_covered(person),
    }
    return render(request, "approvals/away.html", context)


@require_POST
@person_required()
def come_back(request: PersonRequest) -> HttpResponse:
    end_absence(actor=request.user)
    messages.success(request, _("Welcome back. Nobody stands in for you now."))
    return redirect("away")
