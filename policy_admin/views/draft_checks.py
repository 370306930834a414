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
from policy_admin.backtest import run_backtest
from policy_admin.drafts import read_draft
from policy_admin.forms import CallForm

# A page must answer in seconds. The command line replays everything.
BACKTEST_REQUESTS = 2000
BACKTEST_LISTED = 50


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
        context["now"] = try_call(active_policy("default").policy, **form.cleaned_data)
    return render(request, "policy_admin/verdict.html", context)


@person_required(Role.ADMIN)
@require_POST
def backtest(request: PersonRequest) -> HttpResponse:
    """An admin with no other role may not read requests, and learns only how many would change."""
    draft, sees_all = read_draft(request), request.user.is_supervisor or request.user.is_auditor
    listed = BACKTEST_LISTED if sees_all else 0
    report = run_backtest(draft.policy, last=BACKTEST_REQUESTS, listed=listed) if draft.policy else None
    return render(request, "policy_admin/backtest.html", {"report": report, "most": BACKTEST_REQUESTS})
