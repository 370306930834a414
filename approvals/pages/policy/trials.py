"""What the editor can ask about a draft. Each answer is a part of the page, and nothing is stored."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import Role
from accounts.permissions import PersonRequest, for_people
from approvals.backtest import run_backtest
from approvals.judging import try_call
from approvals.pages.policy.drafts import read_draft
from approvals.policies import active_policy
from core import jsontext
from risk import ApprovedCall

# A page must answer in seconds. The command line replays everything.
BACKTEST_REQUESTS = 2000
BACKTEST_LISTED = 50


class ObjectField(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "class": "mono", "spellcheck": "false"})
        super().__init__(widget=widget, required=False, max_length=settings.MAX_BODY_BYTES, **options)

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            parsed = jsontext.parse(super().clean(value) or "{}", max_depth=settings.MAX_JSON_DEPTH)
        except jsontext.InvalidJSON as error:
            raise forms.ValidationError(_("This is not JSON. %(cause)s") % {"cause": error}) from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError(_('Write a JSON object, such as {"name": "value"}.'))
        return parsed


class CallForm(forms.Form):
    tool = forms.CharField(label=_("Tool"), max_length=200, initial="Bash")
    arguments = ObjectField(label=_("Arguments"), rows=3, initial='{"command": "rm -rf data/imports"}')
    agent = forms.CharField(label=_("Agent"), max_length=200, required=False)
    environment = forms.CharField(label=_("Environment"), max_length=200, required=False)
    reason = forms.CharField(label=_("Reason"), required=False)
    facts = ObjectField(label=_("Facts"), rows=2)
    approved = forms.CharField(label=_("Tools approved earlier in the run"), required=False)
    approved_calls = ObjectField(label=_("Their arguments, by tool"), rows=2)

    def clean_approved_calls(self) -> tuple[ApprovedCall, ...]:
        calls = self.cleaned_data["approved_calls"]
        if not all(isinstance(arguments, dict) for arguments in calls.values()):
            raise forms.ValidationError(_('Write them like {"accept_storyboard": {"scenes": [1, 2]}}.'))
        return tuple(ApprovedCall(*call) for call in calls.items())

    def clean_approved(self) -> tuple[str, ...]:
        return tuple(self.cleaned_data["approved"].replace(",", " ").split())


@for_people(Role.ADMIN)
@require_POST
def list_problems(request: PersonRequest) -> HttpResponse:
    return render(request, "policy/problems.html", {"draft": read_draft(request)})


@for_people(Role.ADMIN)
@require_POST
def try_a_call(request: PersonRequest) -> HttpResponse:
    draft, form = read_draft(request), CallForm(request.POST)
    context: dict[str, Any] = {"draft": draft, "form": form}
    if draft.policy and form.is_valid():
        context["verdict"] = try_call(draft.policy, **form.cleaned_data)
        context["now"] = try_call(active_policy().policy, **form.cleaned_data)
    return render(request, "policy/verdict.html", context)


@for_people(Role.ADMIN)
@require_POST
def backtest(request: PersonRequest) -> HttpResponse:
    """An admin with no other role may not read requests, and learns only how many would change."""
    draft, sees_all = read_draft(request), request.user.is_supervisor or request.user.is_auditor
    listed = BACKTEST_LISTED if sees_all else 0
    report = run_backtest(draft.policy, last=BACKTEST_REQUESTS, listed=listed) if draft.policy else None
    return render(request, "policy/backtest.html", {"report": report, "most": BACKTEST_REQUESTS})
