import pytest

from compliance.verification.live import verify_live
from notifications.audience import mailbox_of
from notifications.models import Delivery
from tests.approvals.checks import detail, nothing_stored
from tests.support.cast import ok, refusal
from tests.support.receivers import Receiver


@pytest.fixture
def hook(settings):
    settings.ALLOWED_PRIVATE_NETWORKS = ["127.0.0.1/32"]
    with Receiver() as receiver:
        yield {"kind": "webhook", "name": "hook", "url": f"http://127.0.0.1:{receiver.port}/private-path"}


@pytest.fixture
def ci(admin):
    return admin.token("destinations")


def test_a_destination_is_added_changed_and_removed(ci, reviewer, hook):
    added = ok(ci.post("/destinations", hook | {"teams": ["ops"]}))
    secret, path = added.pop("secret"), f"/destinations/{added['id']}"
    assert ("request.settled" in added["topics"], added["teams"]) == (True, ["ops"])
    assert "private-path" not in str(added)
    assert ok(ci.get("/destinations"))["results"] == [added]
    assert ok(ci.post(f"{path}/rotate"))["secret"] != secret
    assert (ci.post(f"{path}/test").status_code, Delivery.objects.get().topic) == (204, "test")

    changes = {"lowest_risk": "high", "topics": ["stop.started"], "active": False}
    assert ok(ci.call("PATCH", path, changes)) == added | changes == ok(ci.get(path))
    assert verify_live().problem == ""
    assert ci.call("DELETE", path).status_code == 204
    assert refusal(ci.get(path)) == (404, "not_found")


def test_bad_input_is_named_and_changes_nothing(ci, reviewer, hook):
    path = f"/destinations/{ok(ci.post('/destinations', hook))['id']}"
    mailbox = mailbox_of(reviewer.model)
    mailbox.save()
    faults = [
        ({"topics": ["nope"]}, "nope"),
        ({"topics": []}, "topics"),
        ({"teams": ["opz"]}, "no team called"),
        ({"person": "reviewer"}, "Only a chat"),
        ({"url": "ftp://127.0.0.1/"}, "http"),
        ({"name": " "}, "name"),
        ({"kind": "mailbox"}, "kind"),
    ]
    with nothing_stored():
        for fault, words in faults:
            for response in (
                ci.post("/destinations", hook | fault),
                ci.call("PATCH", path, fault | {"active": False}),
            ):
                assert refusal(response) == (400, "invalid"), fault
                assert words in detail(response)
        assert refusal(ci.call("DELETE", f"/destinations/{mailbox.pk}")) == (404, "not_found")
