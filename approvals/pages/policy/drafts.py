"""A draft is never stored on the server: each request brings it, and each page hands it back."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest

from audit.errors import Refusal
from policy import Policy, PolicyError, Problem, decode_policy, load_policy


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    policy: Policy | None = None
    problems: Sequence[Problem] = ()


def read_draft(request: HttpRequest) -> Draft:
    text = request.POST.get("text", "")
    try:
        # Browsers send every line end as CRLF, which would make each line a change.
        text = decode_policy(text.encode("utf-8-sig"))
        return Draft(text, load_policy(text))
    except PolicyError as error:
        return Draft(text, problems=error.problems)


def read_base(request: HttpRequest) -> int:
    """The version that was active when the author last looked."""
    try:
        return int(request.POST["based_on"])
    except (KeyError, ValueError):
        raise Refusal("The form does not say which version it started from. Reload the page.") from None
