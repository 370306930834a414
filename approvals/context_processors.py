from functools import cache
from typing import Any

from django.http import HttpRequest

from approvals.models import Stop


def everything_stopped(request: HttpRequest) -> dict[str, Any]:
    """A context processor. The query runs only if a template asks."""
    return {"everything_stopped": cache(Stop.objects.filter(agent=None).exists)}
