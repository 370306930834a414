from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.forms.handling import refusals_as_form_errors
from accounts.permissions import PersonRequest, person_required
from notifications import actions
from notifications.audience import mailbox_of
from notifications.forms import PreferencesForm
from notifications.models import OWN_KINDS, SlackAccount, SlackWorkspace


@person_required()
def edit_preferences(request: PersonRequest) -> HttpResponse:
    person = request.user
    mailbox = mailbox_of(person)
    form = PreferencesForm(person, mailbox, request.POST or None)
    if form.is_valid():
        with refusals_as_form_errors(form):
            actions.set_preferences(person, **form.cleaned_data, check=form.ensure_fresh)
            messages.success(request, _("Saved."))
            return redirect("notification_preferences")
    return _show(request, form)


def _show(request: PersonRequest, form: PreferencesForm) -> HttpResponse:
    person = request.user
    context = {
        "form": form,
        "mailbox": mailbox_of(person),
        "email_enabled": settings.EMAIL_ENABLED,
        "others": person.destinations.exclude(kind__in=OWN_KINDS).order_by("name"),
        "slack_workspace": SlackWorkspace.objects.first(),
        "slack_account": SlackAccount.objects.filter(person=person).first(),
    }
    return render(request, "notifications/preferences.html", context)


@person_required()
@require_POST
def send_test(request: PersonRequest) -> HttpResponse:
    actions.send_own_test(request.user)
    messages.success(request, _("A test is on its way to %(address)s.") % {"address": request.user.email})
    form = PreferencesForm(request.user, mailbox_of(request.user), request.POST or None)
    if set(form.changed_data) - {"seen"}:
        messages.warning(request, _("Your changes below are not saved yet."))
    return _show(request, form)
