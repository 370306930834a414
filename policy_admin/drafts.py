"""Each request brings the draft, and each page hands it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest

from accounts.models import User
from core.errors import Refusal
from policy import Policy, PolicyError, Problem, decode_policy, load_policy
from policy_admin.backtest import Report, run_backtest
from policy_admin.teams import find_unknown_teams

NOTE_LENGTH = 200
# A page must answer in seconds. The command line replays everything.
BACKTEST_REQUESTS = 2000
BACKTEST_LISTED = 50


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


def backtest_for(viewer: User, draft: Policy, name: str, *, with_calls: bool = True) -> Report:
    """An admin with no other role may not read requests, and learns only how many would change."""
    listed = BACKTEST_LISTED if with_calls and (viewer.is_supervisor or viewer.is_auditor) else 0
    return run_backtest(draft, name=name, last=BACKTEST_REQUESTS, listed=listed)


def read_base(request: HttpRequest) -> int:
    """The version that was active when the author last looked."""
    try:
        return int(request.POST["based_on"])
    except (KeyError, ValueError):
        raise Refusal("The form does not say which version it started from. Reload the page.") from None
