"""Shared by the tests of owners, cover and seats."""

from django.utils import timezone

from accounts.models import User
from approvals.models import ApprovalRequest
from compliance.verification.live import verify_live
from tests.support.cast import ok, refusal
from tests.support.exports import make_export

BOTH_STEPS = {"command": "rm notes.txt && rm -rf data/imports"}
OWNERS_POLICY = """
tiers:
  medium: {role: owner}
  high: {role: reviewer, team: security, confirm: false}
"""


def sees(person, request):
    """Every way of reading it must give the same answer."""
    client = person.signed_in()
    answers = {
        person.get(f"/requests/{request['id']}").status_code == 200,
        request["id"] in [each["id"] for each in ok(person.get("/requests"))["results"]],
        client.get(f"/requests/{request['id']}/").status_code == 200,
        any(request["id"] in client.get(f"/?tab={tab}").text for tab in ("open", "history")),
    }
    [answer] = answers
    return answer


def is_asked(person, request):
    waiting = ApprovalRequest.objects.awaiting(User.objects.get(pk=person.model.pk), timezone.now())
    return waiting.filter(pk=request["id"]).exists()


def refused(response, status=403):
    """The reason."""
    assert refusal(response)[0] == status, response.content
    return response.json()["detail"]


def open_seats(request):
    return [seat["open"] for seat in request["requirements"]["seats"]]


def assert_verifies(tmp_path, *requests):
    assert not (problem := verify_live().problem), problem
    make_export(tmp_path).verify()
    for request in requests:
        make_export(tmp_path, request=request["id"], content=False).verify()
