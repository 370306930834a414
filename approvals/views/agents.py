"""Agents and their runs: watch, stop, resume and steer."""

from datetime import UTC, datetime
from typing import Any

from allauth.account.utils import get_next_redirect_url
from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from accounts.models import Agent, User
from accounts.permissions import PersonRequest, person_required
from approvals.actions import runs
from approvals.actions.standing import revoke_standing_approval
from approvals.eligibility import can_watch, has_inbox
from approvals.forms import ControlForm, RunForm
from approvals.grants import list_in_force
from approvals.models import ApprovalRequest, StandingApproval, Stop
from approvals.observing import count_verdicts
from approvals.policies import active_policy
from approvals.spending import spent
from approvals.views.runs import list_runs, read_run
from core.errors import NotFound


@person_required()
def overview(request: PersonRequest) -> HttpResponse:
    if request.method == "POST":
        return _control(request, None, "")
    person, now = request.user, timezone.now()
    latest = ApprovalRequest.objects.filter(agent=OuterRef("pk")).order_by("-created_at").values("created_at")
    agents = (
        Agent.objects.filter(is_active=True)
        .select_related("owner", "team")
        .annotate(last_call=Subquery(latest[:1]))
    )
    waiting = dict(ApprovalRequest.objects.pending(now).values_list("agent").annotate(Count("pk")))
    stops = {stop.agent_id: stop for stop in Stop.objects.filter(run="").select_related("stopped_by")}
    rows = [
        {"agent": each, "waiting": waiting.get(each.pk, 0), "stop": stops.get(each.pk)}
        for each in agents
        if can_watch(person, each)
    ]
    context = {
        "rows": rows,
        "stops": [stops[None]] if None in stops else [],
        "is_live": has_inbox(person),
        "standing": _list_standing(person, now),
    }
    return render(request, "approvals/agents/overview.html", context)


@person_required()
def agent(request: PersonRequest, name: str) -> HttpResponse:
    person, query = request.user, RunForm(request.GET)
    found = Agent.objects.filter(name=name).select_related("owner", "team").first()
    if found and person.is_admin and request.method == "GET" and not can_watch(person, found):
        return redirect("settings_agent", found.pk)  # Notifications about observe mode send admins here too.
    if found is None or not can_watch(person, found) or not query.is_valid():
        raise NotFound(_("There is no such agent or run, or it is not yours to see."))
    run, now = query.cleaned_data["run"], timezone.now()
    if request.method == "POST":
        return _control(request, found, run)
    stops = Stop.covering(found, run)
    context: dict[str, Any] = {
        "agent": found,
        "run": run,
        "stops": stops,
        "is_live": True,
        "stopped_here": any(stop.agent_id and stop.run == run for stop in stops),
        "may_stop": runs.may_stop(person, found),
        "currency": active_policy(found.policy).policy.currency,
    }
    if run:
        return render(request, "approvals/agents/run.html", context | read_run(found, run, person, now))
    midnight = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    search, page = query.cleaned_data["q"], query.cleaned_data["page"] or 1
    listed, has_more = list_runs(found, now, search=search, page=page)
    context |= {
        "runs": listed,
        "search": search,
        "earlier_page": page - 1,
        "later_page": page + 1 if has_more else None,
        "tally": count_verdicts(found.requests.filter(created_at__gte=since))
        if (since := found.observed_since)
        else None,
        "spent_today": spent(ApprovalRequest.objects.filter(agent=found, decided_at__gte=midnight), now),
        "standing": [each for each in _list_standing(person, now) if each.agent_id == found.pk],
    }
    return render(request, "approvals/agents/agent.html", context)


@require_POST
@person_required()
def revoke_standing(request: PersonRequest, id: int) -> HttpResponse:
    revoke_standing_approval(id, actor=request.user)
    messages.success(request, _("The standing approval is revoked."))
    return redirect(get_next_redirect_url(request) or "agents")


def _list_standing(person: User, now: datetime) -> list[StandingApproval]:
    return list(list_in_force(person, now).order_by("ends_at"))


def _control(request: PersonRequest, agent: Agent | None, run: str) -> HttpResponse:
    form, person = ControlForm.read(request), request.user
    if form["action"] == "stop":
        count = runs.stop(agent, run, actor=person, reason=form["text"])
        cancelled = ngettext(
            "%(count)d open request was cancelled.", "%(count)d open requests were cancelled.", count
        )
        messages.success(request, f"{_('Stopped.')} {cancelled % {'count': count} if count else ''}")
    elif form["action"] == "resume":
        runs.resume(agent, run, actor=person)
        messages.success(request, _("Resumed."))
    elif agent and run and form["text"]:
        runs.steer(agent, run, actor=person, text=form["text"])
        messages.success(request, _("Sent. The agent gets it with its next call."))
    else:
        messages.error(request, _("Nothing was sent. An instruction needs a run and some words."))
    return redirect(request.get_full_path())
