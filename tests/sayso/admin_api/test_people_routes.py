import pytest
from django.test import Client

from accounts.models import User
from compliance.verification.live import verify_live
from tests.accounts.support import sign_in
from tests.approvals.checks import detail, nothing_stored
from tests.support.cast import Person, ok, refusal


@pytest.fixture
def hr(admin):
    return admin.token("people")


def test_people_and_teams_are_added_changed_and_removed(hr):
    assert ok(hr.post("/teams", {"name": "Finance"})) == {"name": "finance", "members": []}
    sent = {"name": "émile@corp", "email": "e@example.com", "roles": ["reviewer"], "teams": ["finance"]}
    added = ok(hr.post("/people", sent))
    assert added | sent == added == ok(hr.get("/people/émile@corp")) == ok(hr.get("/people"))["results"][0]
    assert not User.objects.named("émile@corp").has_usable_password()
    assert ok(hr.get("/teams"))["results"] == [{"name": "finance", "members": ["émile@corp"]}]
    assert refusal(hr.call("DELETE", "/teams/finance")) == (409, "conflict")

    changes = {"roles": ["supervisor"], "teams": [], "active": False}
    assert ok(hr.call("PATCH", "/people/émile@corp", changes)) == added | changes
    assert hr.call("DELETE", "/teams/finance").status_code == 204
    assert verify_live().problem == ""


def test_an_invitation_is_sent_listed_and_withdrawn(hr, settings, mailoutbox):
    settings.EMAIL_ENABLED = True
    sent = ok(hr.post("/invitations", {"email": "new@example.com", "roles": ["auditor"]}))
    link, mailed = sent.pop("link"), sent.pop("mailed")
    assert mailed
    assert link in mailoutbox[0].body
    assert ok(hr.get("/invitations"))["results"] == [sent]
    assert Client().get(link).status_code == 200
    assert hr.call("DELETE", f"/invitations/{sent['id']}").status_code == 204
    assert Client().get(link).status_code == 404


def test_a_token_is_revoked(hr, reviewer):
    [token] = ok(hr.get("/people/reviewer"))["tokens"]
    assert refusal(hr.post(f"/people/admin/tokens/{token['id']}/revoke")) == (404, "not_found")
    assert ok(hr.post(f"/people/reviewer/tokens/{token['id']}/revoke"))["tokens"] == []
    assert refusal(reviewer.get("/requests")) == (401, "unauthenticated")


def test_a_token_leads_to_no_admins_account_and_gives_its_holder_nothing(hr, admin, reviewer):
    Person("other", "admin"), Person("former", "admin")
    ok(hr.call("PATCH", "/people/former", {"active": False}))
    attempts = [
        ("POST", "/people", {"name": "new", "roles": ["admin"]}),
        ("POST", "/invitations", {"email": "new@example.com", "roles": ["reviewer", "admin"]}),
        ("PATCH", "/people/reviewer", {"roles": ["admin"]}),
        ("PATCH", "/people/other", {"email": "mine@example.com"}),
        ("PATCH", "/people/former", {"active": True}),
        ("PATCH", "/people/admin", {"roles": ["admin", "supervisor"]}),
        ("PATCH", "/people/admin", {"teams": ["OPS"]}),
    ]
    with nothing_stored():
        for attempt in attempts:
            assert refusal(hr.call(*attempt)) == (403, "permission_denied"), attempt
    ok(sign_in(admin).patch("/api/v1/people/reviewer", {"roles": ["admin"]}, "application/json"))


def test_bad_input_is_named_and_changes_nothing(hr, reviewer):
    faults = [
        ({"roles": ["boss"]}, "Expected one of"),
        ({"roles": "reviewer"}, "Expected a list"),
        ({"teams": ["opz"]}, "no team called"),
        ({"email": "nonsense"}, "valid email"),
        ({"email": "admin@example.com"}, "already has"),
        ({"password": "x"}, "Unknown field"),
    ]
    with nothing_stored():
        for fault, words in faults:
            for response in (
                hr.post("/people", {"name": "new", "roles": ["reviewer"]} | fault),
                hr.post("/invitations", {"email": "new@example.com", "roles": ["reviewer"]} | fault),
                hr.call("PATCH", "/people/reviewer", {"active": False} | fault),
            ):
                assert refusal(response)[0] in (400, 409), fault
                assert words in detail(response)
        assert "last admin" in detail(hr.call("PATCH", "/people/admin", {"active": False}))
        for name in ("ops", "a b", " "):
            assert refusal(hr.post("/teams", {"name": name})) == (400, "invalid")
        for path in ("/people/nobody", "/people/a%00b"):
            assert refusal(hr.get(path)) == (404, "not_found")


def test_a_developer_needs_no_role(admin):
    assert ok(admin.post("/people", {"name": "ada"}))["roles"] == []
    assert ok(admin.post("/invitations", {"email": "ben@example.com", "roles": []}))["roles"] == []
