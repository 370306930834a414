from functools import cache
from typing import Any

from django.http import HttpRequest

from accounts.models import Agent, User


def observations_ending(request: HttpRequest) -> dict[str, Any]:
    """The agents whose observe mode is about to end, for those who answer for them."""

    def find() -> list[Agent]:
        person = getattr(request, "user", None)
        if not isinstance(person, User):
            return []
        return [agent for agent in Agent.objects.with_observation_ending() if agent.concerns(person)]

    return {"observations_ending": cache(find)}
