"""The rest of the first run: a policy, an agent and its key, snippets to paste, and a sample request."""

import shlex
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.actions.agents import add_agent
from accounts.actions.keys import issue_key
from accounts.authentication import authenticated_recently
from accounts.models import Agent, Role
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import ask_to_confirm, reauthentication_required_to_post
from approvals.actions.policies import activate_policy
from approvals.actions.submit import Submission, submit_request
from approvals.forms import SetupForm
from approvals.versions import find_version
from audit import log
from core.errors import Conflict, Refusal
from policy import ready_policies

SAMPLE_RUN = "sample"


@person_required(Role.ADMIN)
def welcome(request: PersonRequest) -> HttpResponse:
    if agent := _own_agent(request):
        return _show_snippets(request, agent)
    ready, active = {each.name: each for each in ready_policies()}, find_version()
    form = SetupForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        if not authenticated_recently(request):
            return ask_to_confirm(request, f"{request.path}?{urlencode(form.cleaned_data)}")
        try:
            with log.transaction():
                agent, key = add_agent(form.cleaned_data["name"], owner=request.user, actor=request.user)
                if chosen := ready.get(form.cleaned_data["policy"]):
                    activate_policy(chosen.text, note=chosen.title, based_on=0, actor=request.user)
        except Conflict as conflict:
            form.add_error(None, str(conflict))
        except Refusal as refusal:
            form.add_error("name", str(refusal))
        else:
            return _show_snippets(request, agent, key)
    return render(
        request, "approvals/welcome/setup.html", {"form": form, "ready": ready.values(), "active": active}
    )


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required_to_post
def make_key(request: PersonRequest) -> HttpResponse:
    if (agent := _own_agent(request)) is None:
        return redirect("welcome")
    return _show_snippets(request, agent, issue_key(agent, actor=request.user))


@person_required(Role.ADMIN)
@require_POST
def send_sample(request: PersonRequest) -> HttpResponse:
    if (agent := _own_agent(request)) is None:
        return redirect("welcome")
    samples = agent.requests.filter(run=SAMPLE_RUN)
    if waiting := samples.pending(timezone.now()).first():
        return redirect(waiting)
    sample = Submission(
        tool="Bash",
        # A new name each time, or the cooldown after a rejection would deny the next sample.
        arguments={"command": f"rm reports/sample-draft-{samples.count() + 1}.txt"},
        reason="The report is finished, so its draft can go.",
        impact="Nothing: this is a sample, and no agent is waiting to run it.",
        context={"sent from": f"the welcome page, by {request.user}"},
        run=SAMPLE_RUN,
    )
    return redirect(submit_request(sample, agent=agent).approval)


def _own_agent(request: PersonRequest) -> Agent | None:
    return request.user.agents.filter(is_active=True).order_by("pk").first()


def _show_snippets(request: PersonRequest, agent: Agent, key: str = "") -> HttpResponse:
    """The key goes straight into the response. A redirect would mean keeping it in the session."""
    context = {"agent": agent, "key": key, "url": shlex.quote(settings.BASE_URL)}
    return render(request, "approvals/welcome/connect.html", context)
