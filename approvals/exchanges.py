"""What reviewers asked the agent about a call, and what it replied."""

from dataclasses import dataclass

from accounts.models import User
from approvals.models import ApprovalRequest, Decision, Remark
from core import jsontext

MAX_EXCHANGES = 10


@dataclass(frozen=True)
class Exchange:
    earlier: ApprovalRequest
    asked_by: User
    question: str
    """Empty once the earlier request is erased."""
    reply: str
    """Only the agent vouches for it."""
    changed: bool
    """Whether the call came back with other arguments."""


def list_exchanges(approval: ApprovalRequest) -> list[Exchange]:
    """Those that led to this request, oldest first."""
    exchanges: list[Exchange] = []
    while approval.follows_id and len(exchanges) < MAX_EXCHANGES:
        earlier = ApprovalRequest.objects.get(pk=approval.follows_id)
        sent = approval.arguments if approval.original_arguments is None else approval.original_arguments
        changed = not (earlier.erased_at or approval.erased_at or jsontext.same(sent, earlier.arguments))
        reply = _read_reply(approval, earlier)
        exchanges.insert(0, Exchange(earlier, find_asker(earlier), earlier.comment, reply, changed))
        approval = earlier
    return exchanges


def _read_reply(approval: ApprovalRequest, earlier: ApprovalRequest) -> str:
    """What the agent says with this call and did not say with the earlier one."""
    words = dict.fromkeys(_list_words(approval))
    return "\n\n".join(each for each in words if each not in _list_words(earlier))


def _list_words(approval: ApprovalRequest) -> list[str]:
    said = (approval.context.get("model_said"), approval.reason)
    return [each for each in said if isinstance(each, str) and each.strip()]


def find_asker(returned: ApprovalRequest) -> User:
    return Decision.objects.select_related("person").get(request=returned, choice=Remark.ASK).person
