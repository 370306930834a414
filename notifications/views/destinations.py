from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from core.errors import Conflict, Refusal
from notifications import actions
from notifications.forms import KINDS, DestinationForm
from notifications.health import measure_health
from notifications.models import OWN_KINDS, Destination, Kind, SlackWorkspace
from notifications.views.deliveries import describe_deliveries

# The worker looks every few seconds, so a longer wait than this is not just a busy moment.
WORRYING_LAG_SECONDS = 60


@person_required(Role.ADMIN)
def list_destinations(request: PersonRequest) -> HttpResponse:
    health = measure_health()
    context = {
        "destinations": _managed().select_related("person").order_by("name", "pk"),
        "kinds": [(kind, wording.purpose) for kind, wording in KINDS.items()],
        "email_enabled": settings.EMAIL_ENABLED,
        "failing": health.failing,
        "is_behind": health.lag_seconds > WORRYING_LAG_SECONDS,
    }
    return render(request, "notifications/destinations.html", context)


@person_required(Role.ADMIN)
def add_destination(request: PersonRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    if kind == Kind.SLACK and not SlackWorkspace.objects.exists():
        return redirect("slack")
    form = DestinationForm(Kind(kind), request.POST or None)
    if form.is_valid():
        try:
            destination, secret = actions.add_destination(
                Kind(kind), form.cleaned_data["url"], form.choices(), actor=request.user
            )
        except Refusal as refusal:
            form.add_error("url", str(refusal))
        else:
            return _finish(request, destination, secret, _("Added. Send a test to see that it works."))
    return _show_form(request, form, Kind(kind))


@person_required(Role.ADMIN)
def edit_destination(request: PersonRequest, pk: int) -> HttpResponse:
    destination = _find(pk)
    form = DestinationForm(Kind(destination.kind), request.POST or None, destination)
    if form.is_valid():
        try:
            secret = actions.change_destination(
                destination,
                form.choices(),
                url=form.cleaned_data["url"],
                check=form.ensure_fresh,
                actor=request.user,
            )
        except Conflict as conflict:
            form.add_error(None, str(conflict))
        except Refusal as refusal:
            form.add_error("url", str(refusal))
        else:
            return _finish(request, destination, secret, _("Saved."))
    return _show_form(request, form, Kind(destination.kind), destination=destination)


@person_required(Role.ADMIN)
def show_destination(request: PersonRequest, pk: int) -> HttpResponse:
    destination = _find(pk)
    context = {"destination": destination, **describe_deliveries(request, destination.deliveries.all())}
    return render(request, "notifications/destination.html", context)


@person_required(Role.ADMIN)
@require_POST
def send_test(request: PersonRequest, pk: int) -> HttpResponse:
    actions.send_test(destination := _find(pk), actor=request.user)
    return redirect(destination)


@person_required(Role.ADMIN)
@require_POST
def set_active(request: PersonRequest, pk: int, *, active: bool) -> HttpResponse:
    actions.set_active(destination := _find(pk), active=active, actor=request.user)
    return redirect(destination)


@person_required(Role.ADMIN)
@require_POST
def rotate_secret(request: PersonRequest, pk: int) -> HttpResponse:
    secret = actions.rotate_secret(destination := _find(pk), actor=request.user)
    return _show_secret(request, destination, secret, replaces_another=True)


@person_required(Role.ADMIN)
@require_POST
def remove_destination(request: PersonRequest, pk: int) -> HttpResponse:
    actions.remove_destination(destination := _find(pk), actor=request.user)
    messages.success(request, _("Removed %(name)s.") % {"name": destination.name})
    return redirect("destinations")


def _find(pk: int) -> Destination:
    return get_object_or_404(_managed(), pk=pk)


def _managed() -> QuerySet[Destination]:
    return Destination.objects.exclude(kind__in=OWN_KINDS)


def _show_form(request: PersonRequest, form: DestinationForm, kind: Kind, **more: Any) -> HttpResponse:
    needs_email = kind == Kind.EMAIL and not settings.EMAIL_ENABLED
    context = {"form": form, "kind": kind, "needs_email": needs_email, **more}
    return render(request, "notifications/destination_form.html", context)


def _finish(request: PersonRequest, destination: Destination, secret: str, note: str) -> HttpResponse:
    if secret:
        return _show_secret(request, destination, secret)
    messages.success(request, note)
    return redirect(destination)


def _show_secret(request: PersonRequest, destination: Destination, secret: str, **more: bool) -> HttpResponse:
    # In the answer itself: to survive a redirect it would have to be stored in the session.
    return render(
        request, "notifications/secret.html", {"destination": destination, "secret": secret, **more}
    )
