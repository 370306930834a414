"""What the editor can ask about a draft. Each answer is a part of the page, and nothing is stored."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.assessments import list_steps
from approvals.judging import try_call
from approvals.policies import active_policy
from approvals.versions import find_base
from policy_admin.drafts import BACKTEST_REQUESTS, backtest_for, read_draft
from policy_admin.forms import CallForm
from policy_admin.views.choosing import read_name


@person_required(Role.ADMIN)
@require_POST
def list_problems(request: PersonRequest) -> HttpResponse:
    return render(request, "policy_admin/problems.html", {"draft": read_draft(request)})


@person_required(Role.ADMIN)
@require_POST
def try_a_call(request: PersonRequest) -> HttpResponse:
    draft, form = read_draft(request), CallForm(request.POST)
    context: dict[str, Any] = {"draft": draft, "form": form}
    if draft.policy and form.is_valid():
        context["verdict"] = try_call(draft.policy, **form.cleaned_data)
        context["steps"], context["more_steps"] = list_steps(context["verdict"])
        if not (active := find_base(read_name(request))).is_new:
            context["now"] = try_call(active_policy(active.name).policy, **form.cleaned_data)
    return render(request, "policy_admin/verdict.html", context)


@person_required(Role.ADMIN)
@require_POST
def backtest(request: PersonRequest) -> HttpResponse:
    draft, name = read_draft(request), find_base(read_name(request)).name
    report = backtest_for(request.user, draft.policy, name) if draft.policy else None
    return render(request, "policy_admin/backtest.html", {"report": report, "most": BACKTEST_REQUESTS})
