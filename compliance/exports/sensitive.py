"""The file that an export gains when sensitive values are asked for. The log's signatures do not cover it."""

from collections.abc import Iterable, Iterator

from approvals.hidden_values import read_sensitive
from approvals.models import ApprovalRequest
from core import jsontext

FILE = "sensitive.jsonl"
ASKED = "sensitive"
"""The key in the export's entry that says so."""


def write_lines(request_ids: Iterable[str]) -> Iterator[bytes]:
    requests = ApprovalRequest.objects.filter(pk__in=request_ids).exclude(sensitive="")
    for approval in requests.only("sensitive").order_by("created_at").iterator(20):
        line = {"request": str(approval.pk), "values": read_sensitive(approval)}
        yield f"{jsontext.dumps(line)}\n".encode()
