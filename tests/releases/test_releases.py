"""This release opens what every release has left behind. Mend the code, never a released fixture."""

import json
from pathlib import Path

import pytest

from tests.support.cast import ok, refusal
from tests.support.installs import Fixtures, manage, redeem
from tests.support.routes import FOR_PEOPLE_ONLY, scopes_of
from tests.support.server import Server

READ_SECRETS = """
import json
from allauth.mfa.models import Authenticator
from allauth.mfa.utils import decrypt
from accounts.models import User
from notifications.models import Destination
from notifications.encryption import Address
print(json.dumps({
    "password": %(password)r if User.objects.get(username="sam").check_password(%(password)r) else None,
    "totp": decrypt(Authenticator.objects.get(type="totp").data["secret"]),
    "webhook": Address.decrypt(Destination.objects.get(name="hook").sealed_address).secret,
}))
"""


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("*/expected.json")), ids=lambda path: path.parent.name
)
def release(request):
    return Fixtures(request.param.parent)


def assert_token_has_gained_nothing(person, settled):
    """Its holder has every role."""
    ok(person.get("/audit/entries"))
    assert refusal(person.act(settled, "erase", unknown=1)) == (400, "invalid")
    new = [each for each in FOR_PEOPLE_ONLY if not scopes_of(each) & {"decide", "audit", "erase"}]
    assert {refusal(each.call(person)) for each in new} == {(403, "insufficient_scope")}


def test_its_database_is_served_and_its_log_goes_on(release, tmp_path):
    with release.unpack(tmp_path) as server:
        agent, person = release.callers(server)
        for name, was in release.requests.items():
            now = person.read(was)
            if now["status"] == "expired" and name in ("pending", "approved"):
                now |= {"status": was["status"], "cause": was["cause"]}
            assert {field: now[field] for field in was} == was

        used = release.requests["exact"]
        assert refusal(redeem(agent, used)) == (409, "already_redeemed")
        call = {"tool": used["tool"], "arguments": used["arguments"]}
        assert ok(agent.post("/requests", call, headers={"Idempotency-Key": "exact"}))["id"] == used["id"]
        assert ok(agent.post("/requests", {"tool": "send_mail"}))["status"] == "denied"
        new = ok(agent.post("/requests", {"tool": "Bash", "arguments": {"command": "rm new.txt"}}))
        ok(person.act(new, "decisions", decision="approve", revision=1))
        assert ok(redeem(agent, new))["proceed"] is True
        if release.folder.name == "0.1.0":
            assert_token_has_gained_nothing(person, used)

    (tmp_path / "earlier").write_bytes(release.expected["checkpoint"].encode())
    assert "extends the checkpoint" in server.run("audit", "verify", "--checkpoint=earlier").stdout
    secrets = release.expected["secrets"]
    assert json.loads(manage(server, "shell", "--no-imports", "-c", READ_SECRETS % secrets)) == secrets


def test_its_requests_still_verify_once_erased(release, tmp_path):
    server = release.unpack(tmp_path)
    server.run("migrate")
    erasing = server.run("audit", "erase", "--before=2999-01-01", "--reason=Too old", "--yes")
    assert "of 0 requests" not in erasing.stderr
    assert "The log is sound" in server.run("audit", "verify").stdout


def test_its_export_verifies(release, tmp_path):
    done = Server(tmp_path).run(
        "audit", "verify", release.folder / "export.zip", "--key", release.expected["key"]
    )
    assert f"{len(release.requests) + release.expected.get('questions', 0)} requests" in done.stdout


@pytest.mark.postgresql_only
def test_its_backup_is_restored_into_postgresql(release, tmp_path, postgresql):
    # The command fails unless the restored log verifies, and the tables agree with it.
    server = Server(tmp_path, env={"DATABASE_URL": postgresql.add_database()})
    new_key = server.run("restore", release.folder / "backup.zip").stdout.strip()
    assert new_key.split("+", 2)[2] == release.expected["key"].split("+", 2)[2]
    assert server.run("policy", "load", "coding").stdout == "Policy version 2 is active.\n"
