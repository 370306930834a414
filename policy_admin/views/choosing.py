"""Each of the Policy pages is about one policy, which its address names as `?name=`."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.models import DEFAULT_POLICY
from accounts.policy_names import list_policy_names
from approvals.models import PolicyVersion


def read_name(request: HttpRequest) -> str:
    return request.GET.get("name", DEFAULT_POLICY)


def link_to(route: str, name: str, *args: object) -> str:
    return reverse(route, args=args) + _query(name)


def render_page(
    request: HttpRequest, template: str, active: PolicyVersion, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    frame = {
        "active": active,
        "query": _query(active.name),
        "policies": {name: _query(name) for name in list_policy_names()},
        "agents": active.list_agents(),
    }
    return render(request, f"policy_admin/{template}.html", frame | context, status=status)


def _query(name: str) -> str:
    return "" if name == DEFAULT_POLICY else f"?{urlencode({'name': name})}"
