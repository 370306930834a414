"""Confirming a `sayso-client login`, a person's own machines, and the admin's switch."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.actions import device_flow
from accounts.actions.agents import set_agent_active
from accounts.actions.enrolment import close_enrolment, open_enrolment
from accounts.forms.enrolment import EnrolmentForm, UserCodeForm
from accounts.forms.handling import flash_result, post_data, refusals_as_form_errors
from accounts.models import Agent, Enrolment, Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required, reauthentication_required_to_post


@person_required()
@reauthentication_required
def enrol(request: PersonRequest) -> HttpResponse:
    """A link can only fill in the code. Confirming is a form of its own."""
    person, is_answer, enrolment = request.user, request.method == "POST", Enrolment.current()
    form = UserCodeForm(request.POST if is_answer else request.GET or None)
    if enrolment and form.is_valid():
        code = device_flow.format_user_code(form.cleaned_data["user_code"])
        with refusals_as_form_errors(form):
            if is_answer:
                login = device_flow.answer_login(code, confirmed="confirm" in request.POST, actor=person)
                return render(request, "accounts/enrolled.html", {"login": login})
            login = device_flow.find_login(code, person=person)
            context = {
                "login": login,
                "code": code,
                "enrolment": enrolment,
                "renewed": device_flow.find_renewed_agent(person, login),
                "is_elsewhere": login.address != request.META.get("REMOTE_ADDR"),
            }
            return render(request, "accounts/enrol_confirm.html", context)
    return render(request, "accounts/enrol.html", {"form": form, "enrolment": enrolment})


@person_required()
def machines(request: PersonRequest) -> HttpResponse:
    own = request.user.agents.filter(personal=True).annotate(last_used_at=Max("keys__last_used_at"))
    context = {
        "agents": own.order_by("-is_active", "name"),
        "enrolment": Enrolment.current(),
        "base_url": settings.BASE_URL,
    }
    return render(request, "accounts/machines.html", context)


@person_required()
@require_POST
def revoke(request: PersonRequest, agent_id: int) -> HttpResponse:
    agent = get_object_or_404(request.user.agents, pk=agent_id, personal=True)
    with flash_result(request, _("%s is revoked.") % agent):
        set_agent_active(agent, active=False, actor=request.user)
    return redirect("settings_machines")


@person_required(Role.ADMIN)
@reauthentication_required_to_post
def configure(request: PersonRequest) -> HttpResponse:
    form = EnrolmentForm(post_data(request))
    if form.is_valid():
        with refusals_as_form_errors(form):
            chosen, check = form.cleaned_data, form.ensure_fresh
            if chosen["enabled"]:
                wanted = {name: chosen[name] for name in ("policy", "team", "observe_days")}
                open_enrolment(**wanted, check=check, actor=request.user)
            else:
                close_enrolment(check=check, actor=request.user)
            messages.success(request, _("Enrolment is on.") if chosen["enabled"] else _("Enrolment is off."))
            return redirect("settings_enrolment")
    context = {
        "form": form,
        "enrolment": Enrolment.current(),
        "enrolled": Agent.objects.filter(personal=True, is_active=True).count(),
        "base_url": settings.BASE_URL,
    }
    return render(request, "accounts/enrolment.html", context)
