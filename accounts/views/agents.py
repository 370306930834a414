"""Agents, for admins."""

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.actions.agents import add_agent, change_agent, set_agent_active
from accounts.actions.observation import start_observing, stop_observing
from accounts.forms.agents import AgentForm, ObservationForm
from accounts.forms.handling import flash_result, post_data, refusals_as_form_errors
from accounts.forms.keys import KeyForm, RotationForm
from accounts.models import MAX_OBSERVED_DAYS, Agent, Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required, reauthentication_required_to_post
from accounts.views.keys import show_once


@person_required(Role.ADMIN)
def agents(request: PersonRequest) -> HttpResponse:
    everyone = Agent.objects.select_related("owner", "team").annotate(last_used_at=Max("keys__last_used_at"))
    return render(request, "accounts/agents.html", {"agents": everyone.order_by("-is_active", "name")})


@person_required(Role.ADMIN)
@reauthentication_required
def add(request: PersonRequest) -> HttpResponse:
    form = AgentForm(post_data(request))
    if form.is_valid():
        with refusals_as_form_errors(form):
            added, secret = add_agent(**form.cleaned_data, actor=request.user)
            return show_once(request, secret, added)
    return render(request, "accounts/agent_add.html", {"form": form})


@person_required(Role.ADMIN)
@reauthentication_required_to_post
def agent(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    form = AgentForm(post_data(request), shown)
    if form.is_valid():
        with refusals_as_form_errors(form):
            change_agent(shown, **form.cleaned_data, check=form.ensure_fresh, actor=request.user)
            messages.success(request, _("%s is saved.") % shown)
            return redirect("settings_agent", agent_id)
    context = {
        "agent": shown,
        "form": form,
        "observation_form": ObservationForm(),
        "keys": shown.keys.all(),
        "key_form": KeyForm(auto_id="key_%s"),
        "rotation_form": RotationForm(auto_id=False),
    }
    return render(request, "accounts/agent.html", context)


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def observe(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown, form = get_object_or_404(Agent, pk=agent_id), ObservationForm(request.POST)
    if form.is_valid():
        with flash_result(request, _("%s is in observe mode. Its calls go ahead without review.") % shown):
            start_observing(shown, **form.cleaned_data, actor=request.user)
    else:
        messages.error(request, _("Give a whole number of days, from 1 to %d.") % MAX_OBSERVED_DAYS)
    return redirect("settings_agent", agent_id)


@person_required(Role.ADMIN)
@require_POST
def enforce(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    with flash_result(request, _("Observe mode has ended for %s. The policy now applies.") % shown):
        stop_observing(shown, actor=request.user)
    return redirect("settings_agent", agent_id)


@person_required(Role.ADMIN)
@require_POST
def deactivate(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    with flash_result(request, _("%s is deactivated. None of its keys works.") % shown):
        set_agent_active(shown, active=False, actor=request.user)
    return redirect("settings_agent", agent_id)


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def reactivate(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    with flash_result(request, _("%s is active again.") % shown):
        set_agent_active(shown, active=True, actor=request.user)
    return redirect("settings_agent", agent_id)
