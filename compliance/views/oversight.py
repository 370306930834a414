from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.models import ApprovalRequest
from approvals.views.inbox_list import PAGE_SIZE, ROW_COLUMNS
from compliance.oversight import figures
from compliance.oversight.flags import raise_flags
from compliance.oversight.period import Period

LENGTHS = ("7", "30", "90")


@person_required(Role.SUPERVISOR, Role.AUDITOR)
@require_safe
def oversight(request: PersonRequest) -> HttpResponse:
    period = _read_period(request)
    days, flags = figures.count_days(period), raise_flags(period)
    context = {
        "period": period,
        "lengths": [int(each) for each in LENGTHS],
        "total": sum(day.total for day in days),
        "asked": sum(day.asked for day in days),
        "observed": period.observed,
        "median": _describe_wait(figures.wait_at(period, 0.5)),
        "slow": _describe_wait(figures.wait_at(period, 0.9)),
        "volume": _draw_columns(days),
        "outcomes": figures.count_outcomes(period),
        "waits": figures.count_waits(period),
        "raised": [flag for flag in flags if flag.cases],
        "clear": [flag for flag in flags if not flag.cases],
    }
    return render(request, "compliance/oversight/page.html", context)


@person_required(Role.SUPERVISOR, Role.AUDITOR)
@require_safe
def flagged(request: PersonRequest, name: str) -> HttpResponse:
    """The requests behind one case of a flag."""
    period, subject = _read_period(request), request.GET.get("subject", "")
    if (flag := next((each for each in raise_flags(period) if each.name == name), None)) is None:
        raise Http404
    case = next((each for each in flag.cases if each.subject == subject), None)
    page = Paginator(case.requests if case else [], PAGE_SIZE).get_page(request.GET.get("page"))
    found = ApprovalRequest.objects.visible_to(request.user).filter(pk__in=list(page))
    rows = found.select_related("agent").only(*ROW_COLUMNS).order_by("-created_at")
    context = {"period": period, "flag": flag, "case": case, "page": page}
    context["rows"] = [row.as_of(period.now) for row in rows]
    return render(request, "compliance/oversight/flagged.html", context)


def _read_period(request: PersonRequest) -> Period:
    length = request.GET.get("days", "")
    return Period(int(length) if length in LENGTHS else 30, timezone.now())


def _draw_columns(days: list[figures.Day]) -> dict[str, Any]:
    """In per cent of the chart, so that the drawing fits any width without stretching its text."""
    peak, slot = max(1, *(day.total for day in days)), 100 / len(days)
    columns = [
        {
            "day": day,
            "x": slot * (index + 0.12),
            "total": 100 * day.total / peak,
            "asked": 100 * day.asked / peak,
        }
        for index, day in enumerate(days)
    ]
    return {"peak": peak, "width": 0.76 * slot, "columns": columns, "first": days[0], "last": days[-1]}


def _describe_wait(seconds: float | None) -> str:
    if seconds is None:
        return "\N{EN DASH}"
    if seconds < 120:
        return _("%(number)d s") % {"number": round(seconds)}
    if seconds < 7200:
        return _("%(number)d min") % {"number": round(seconds / 60)}
    return _("%(number)d h") % {"number": round(seconds / 3600)}
