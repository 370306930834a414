from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from notifications import actions
from notifications.models import Delivery, DeliveryQuerySet, Destination, Kind, State

PAGE_SIZE = 30


@person_required(Role.ADMIN)
def list_deliveries(request: PersonRequest, *, only_failing: bool = False) -> HttpResponse:
    deliveries = Delivery.objects.troubled() if only_failing else Delivery.objects.all()
    context = {"only_failing": only_failing, **describe_deliveries(request, deliveries)}
    return render(request, "notifications/deliveries.html", context)


@person_required(Role.ADMIN)
@require_POST
def retry(request: PersonRequest, pk: int | None = None, delivery: int | None = None) -> HttpResponse:
    """One delivery, one destination's, or everybody's."""
    if pk is None:
        troubled = Delivery.objects.troubled().values("destination")
        destinations = list(Destination.objects.filter(is_active=True, pk__in=troubled))
    else:
        destinations = [get_object_or_404(Destination, pk=pk)]
    count = sum(actions.retry_deliveries(each, only=delivery, actor=request.user) for each in destinations)
    note = ngettext("Trying %(count)s delivery again.", "Trying %(count)s deliveries again.", count)
    messages.success(request, note % {"count": count})
    has_page = pk is not None and destinations[0].kind != Kind.MAILBOX
    return redirect(destinations[0] if has_page else "deliveries")


def describe_deliveries(request: PersonRequest, deliveries: DeliveryQuerySet) -> dict[str, Any]:
    newest_first = deliveries.select_related("destination__person").order_by("-pk")
    page = Paginator(newest_first, PAGE_SIZE).get_page(request.GET.get("page"))
    return {
        "page": page,
        "has_trouble": deliveries.troubled().filter(destination__is_active=True).exists(),
        "is_sending": any(each.state == State.WAITING and not each.attempts for each in page),
    }
