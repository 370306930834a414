import pytest

from approvals.models import ApprovalRequest
from audit.checkpoints import sign_checkpoint, verifier_key
from audit.models import Payload
from compliance.actions.restore import accept_restore
from compliance.verification.live import verify_live
from core.errors import LogError
from sayso.startup import check_state
from tests.support.cast import ok, refusal
from tests.support.database import logged
from tests.support.entries import alter, undone

INSTALL = {"command": "npm install"}


@pytest.fixture
def restored(agent, reviewer):
    """A database put back to before an approval was used. Gives the request, and checkpoints either side."""
    request = ok(reviewer.approve(agent.ask(INSTALL), standing={}))
    backed_up, backup = sign_checkpoint(), list(ApprovalRequest.objects.all())
    with undone():
        ok(agent.redeem(request))
        lost = sign_checkpoint()
    for row in backup:
        row.save()
    return request, backed_up, lost


def test_restore_must_be_accepted_and_then_voids_what_was_open(restored, agent):
    with pytest.raises(LogError, match="sayso audit restore"):
        check_state()
    accept_restore()
    check_state()
    assert refusal(agent.redeem(restored[0])) == (409, "not_approved")
    assert agent.read(restored[0])["cause"] == "restored"
    assert "may already have run" in agent.read(restored[0])["message"]
    assert agent.ask(INSTALL)["status"] == "pending"
    assert verify_live().sound


def test_log_goes_on_under_a_new_origin_that_records_the_last_old_checkpoint(restored):
    old, size = verifier_key().origin, len(logged())
    new = accept_restore().origin
    data = logged(type="log.restored")[0].decoded.data
    assert data == {
        "previous_origin": old,
        "origin": new,
        "size": size,
        "checkpoint": restored[2],
        "checkpoint_size": size + 1,
    }
    assert new != old


def test_exports_extend_checkpoints_from_before_the_backup_but_not_from_after(restored, export):
    old_key = verifier_key()
    accept_restore()
    zip = export()
    assert "before a restore" in zip.verify(earlier=restored[1]).facts["Extends"]
    assert f"entry {logged(type='log.restored')[0].seq}" in zip.verify().facts["Restored"]
    with pytest.raises(LogError, match="rewritten"):
        zip.verify(earlier=restored[2])
    with pytest.raises(LogError, match="but the key is for"):
        zip.verify(old_key)


def test_damaged_log_is_not_accepted(restored):
    alter(Payload, 1, text="{ }")
    with pytest.raises(LogError, match="Entry 1"):
        accept_restore()
    assert not logged(type="log.restored")
