"""Agents, for admins."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.actions.agents import add_agent, change_agent, set_agent_active
from accounts.models import Agent, Role, User
from accounts.pages.confirm import confirmed, confirmed_to_change
from accounts.pages.editing import EditForm
from accounts.pages.forms import posted, refusals_on, team_choices, telling
from accounts.pages.keys import KeyForm, RotationForm, show_once
from accounts.permissions import PersonRequest, for_people


class AgentForm(EditForm):
    name = forms.CharField(
        label=_("Name"), max_length=64, help_text=_("Such as deploy-bot. It cannot change.")
    )
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        label=_("Owner"),
        required=False,
        empty_label=_("Nobody"),
        help_text=_("May stop and steer it, and does not count as an independent approver."),
    )
    team = forms.ChoiceField(
        label=_("Team"),
        required=False,
        choices=lambda: [("", _("None: any reviewer")), *team_choices()],
        help_text=_("Reviews its calls, unless a rule names another."),
    )
    environments = forms.CharField(
        label=_("Environments"),
        required=False,
        max_length=2000,
        help_text=_("Where it may act, with commas between and its default first. Empty means anywhere."),
    )
    trust_on_behalf_of = forms.BooleanField(
        label=_("Let rules rely on whom it says it acts for"), required=False
    )

    def __init__(self, data: Any, agent: Agent | None = None) -> None:
        super().__init__(data)
        if agent:
            del self.fields["name"]
            owners: Any = self.fields["owner"]
            owners.queryset = User.objects.filter(Q(is_active=True) | Q(pk=agent.owner_id))
            self.show(agent)

    def describe(self, subject: Agent) -> dict[str, Any]:
        return {
            "owner": subject.owner_id,
            "team": subject.team.name if subject.team else "",
            "environments": ", ".join(subject.environments),
            "trust_on_behalf_of": subject.trust_on_behalf_of,
        }

    def clean_environments(self) -> list[str]:
        return [name for name in self.cleaned_data["environments"].split(",") if name.strip()]


@for_people(Role.ADMIN)
def agents(request: PersonRequest) -> HttpResponse:
    everyone = Agent.objects.select_related("owner", "team").annotate(last_used_at=Max("keys__last_used_at"))
    return render(request, "accounts/agents.html", {"agents": everyone.order_by("-is_active", "name")})


@for_people(Role.ADMIN)
@confirmed
def add(request: PersonRequest) -> HttpResponse:
    form = AgentForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            added, secret = add_agent(**form.cleaned_data, actor=request.user)
            return show_once(request, secret, added)
    return render(request, "accounts/agent_add.html", {"form": form})


@for_people(Role.ADMIN)
@confirmed_to_change
def agent(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    form = AgentForm(posted(request), shown)
    if form.is_valid():
        with refusals_on(form):
            change_agent(shown, **form.cleaned_data, check=form.ensure_fresh, actor=request.user)
            messages.success(request, _("%s is saved.") % shown)
            return redirect("settings_agent", agent_id)
    context = {
        "agent": shown,
        "form": form,
        "keys": shown.keys.all(),
        "key_form": KeyForm(auto_id="key_%s"),
        "rotation_form": RotationForm(auto_id=False),
    }
    return render(request, "accounts/agent.html", context)


@for_people(Role.ADMIN)
@require_POST
def deactivate(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    with telling(request, _("%s is deactivated. None of its keys works.") % shown):
        set_agent_active(shown, active=False, actor=request.user)
    return redirect("settings_agent", agent_id)


@for_people(Role.ADMIN)
@require_POST
@confirmed
def reactivate(request: PersonRequest, agent_id: int) -> HttpResponse:
    shown = get_object_or_404(Agent, pk=agent_id)
    with telling(request, _("%s is active again.") % shown):
        set_agent_active(shown, active=True, actor=request.user)
    return redirect("settings_agent", agent_id)
