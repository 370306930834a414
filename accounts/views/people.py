"""People and invitations, for admins."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts import mail
from accounts.actions import invitations
from accounts.actions.people import change_person, is_last_admin
from accounts.actions.second_factors import reset_second_factors
from accounts.forms.handling import flash_result, post_data, refusals_as_form_errors
from accounts.forms.people import AccessForm, PersonForm
from accounts.models import Invitation, Role, User
from accounts.oidc.links import is_linked
from accounts.permissions import PersonRequest, person_required
from accounts.second_factors import second_factors_of
from accounts.views.confirm import reauthentication_required, reauthentication_required_to_post


@person_required(Role.ADMIN)
def people(request: PersonRequest) -> HttpResponse:
    everyone = User.objects.annotate(has_second_factor=Exists(second_factors_of(OuterRef("pk"))))
    invited = Invitation.objects.exclude(invited_by=None).select_related("invited_by")
    context = {
        "people": everyone.prefetch_related("teams").order_by("-is_active", "username"),
        "invitations": invited.prefetch_related("teams").order_by("-created_at"),
    }
    return render(request, "accounts/people.html", context)


@person_required(Role.ADMIN)
@reauthentication_required_to_post
def person(request: PersonRequest, person_id: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=person_id)
    form = PersonForm(post_data(request), shown, viewer=request.user)
    if form.is_valid():
        with refusals_as_form_errors(form):
            changed = change_person(shown, **form.cleaned_data, check=form.ensure_fresh, actor=request.user)
            messages.success(request, _("%s is saved.") % changed)
            return redirect("/" if changed == request.user and not changed.is_admin else "settings_people")
    context = {
        "person": shown,
        "form": form,
        "keys": shown.keys.all(),
        "factors": second_factors_of(shown),
        "is_linked": is_linked(shown),
        "is_last_admin": is_last_admin(shown),
    }
    return render(request, "accounts/person.html", context)


@person_required(Role.ADMIN)
@require_POST
def deactivate(request: PersonRequest, person_id: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=person_id)
    with flash_result(request, _("%s is deactivated.") % shown):
        change_person(shown, active=False, actor=request.user)
    return redirect("settings_person", person_id)


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def reactivate(request: PersonRequest, person_id: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=person_id)
    with flash_result(request, _("%s is active again.") % shown):
        change_person(shown, active=True, actor=request.user)
    return redirect("settings_person", person_id)


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def reset_factors(request: PersonRequest, person_id: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=person_id)
    with flash_result(request, _("%s is signed out, and can now sign in without a second factor.") % shown):
        reset_second_factors(shown, actor=request.user)
    return redirect("settings_person", person_id)


@person_required(Role.ADMIN)
@reauthentication_required
def invite(request: PersonRequest) -> HttpResponse:
    form = AccessForm(post_data(request), initial={"roles": [Role.REVIEWER]})
    context: dict[str, Any] = {
        "form": form,
        "can_mail": settings.EMAIL_ENABLED,
        "days": invitations.LIFETIME.days,
    }
    if form.is_valid():
        with refusals_as_form_errors(form):
            link = invitations.invite(**form.cleaned_data, actor=request.user)
            context |= {"link": link, **form.cleaned_data}
            context["sent"] = mail.send_invitation(
                context["email"], link, roles=context["roles"], sender=request.user
            )
            return render(request, "accounts/invited.html", context)
    return render(request, "accounts/invite.html", context)


@person_required(Role.ADMIN)
@require_POST
def withdraw(request: PersonRequest, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=invitation_id)
    with flash_result(request, _("The invitation to %s is withdrawn.") % invitation):
        invitations.withdraw_invitation(invitation, actor=request.user)
    return redirect("settings_people")
