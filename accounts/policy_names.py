"""An agent names its policy. The policies themselves belong to another app, and are never removed."""

from typing import Any

from django.dispatch import Signal

from accounts.models import DEFAULT_POLICY
from core.errors import Refusal
from core.visible_text import one_line

# Each receiver returns the names of the policies that it has.
names_wanted = Signal()


def list_policy_names() -> list[str]:
    """The default policy comes first. It always exists, since the built-in one is its version 0."""
    answers: list[tuple[Any, Any]] = names_wanted.send(None)
    return [DEFAULT_POLICY, *sorted({name for _, names in answers for name in names} - {DEFAULT_POLICY})]


def ensure_policy_exists(name: str, error: type[Refusal] = Refusal) -> None:
    if name not in (names := list_policy_names()):
        raise error(f"There is no policy called “{one_line(name, 80)}”. Use one of: {', '.join(names)}.")
