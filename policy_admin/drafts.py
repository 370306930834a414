"""Each request brings the draft, and each page hands it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest

from core.errors import Refusal
from policy import Policy, PolicyError, Problem, decode_policy, load_policy
from policy_admin.teams import find_unknown_teams


@dataclass(frozen=True)
class Draft:
    text: str
    policy: Policy | None = None
    problems: Sequence[Problem] = ()

    @cached_property
    def warnings(self) -> Sequence[Problem]:
        return find_unknown_teams(self.policy, self.text) if self.policy else ()


def read_draft(request: HttpRequest) -> Draft:
    return load_draft(request.POST.get("text", ""))


def load_draft(text: str) -> Draft:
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
