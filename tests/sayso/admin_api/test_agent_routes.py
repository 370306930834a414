import pytest

from accounts.models import Agent
from approvals.actions.policies import activate_policy
from compliance.verification.live import verify_live
from tests.accounts.support import recorded
from tests.approvals.checks import detail, nothing_stored
from tests.support.cast import Bot, Caller, Person, ok, refusal


@pytest.fixture
def ci(admin):
    return admin.token("agents")


def works(key):
    return Caller(key).get("/agents/me/runs/r1").status_code == 200


def test_an_agent_is_added_with_its_key_shown_once(ci, admin, reviewer):
    activate_policy("version: 1", name="support", actor=None)
    sent = {"name": "bot", "owner": "reviewer", "team": "ops", "environments": ["prod"], "policy": "support"}
    response = ci.post("/agents", sent)
    added = ok(response)
    key = added.pop("key")
    assert (response.status_code, added | sent) == (201, added)
    assert ok(ci.get("/agents/bot")) == added
    assert ok(ci.get("/agents")) == {"results": [added], "next": None}
    assert works(key)
    assert recorded("agent.created")[0]["actor"] == admin.model.actor

    bare = ok(ci.post("/agents", {"name": "bare", "owner": None}))
    assert (bare["policy"], bare["owner"], bare["observed_until"], bare["personal"]) == (
        "default",
        None,
        None,
        False,
    )
    first = ok(ci.get("/agents?limit=1"))
    assert ok(ci.get(first["next"].partition("/api/v1")[2]))["results"][0]["name"] == "bot"


def test_a_change_leaves_the_rest_and_null_clears(ci, reviewer):
    bot = Bot(owner=reviewer, team="ops", environments=["prod"])

    def change(**body):
        return ok(ci.call("PATCH", "/agents/bot", body))

    changed = change(owner=None, observe_days=3)
    assert (changed["owner"], changed["team"], changed["environments"]) == (None, "ops", ["prod"])
    assert change(team=None)["observed_until"] == changed["observed_until"] is not None
    changed = change(environments=[], observe_days=0, active=False)
    assert (changed["team"], changed["environments"], changed["observed_until"]) == (None, [], None)
    assert not works(bot.secret)
    assert verify_live().problem == ""


def test_keys_are_added_rotated_and_revoked(ci, agent, admin, clock):
    spare = ok(ci.post("/agents/deploy-bot/keys", {"name": "spare"}))["key"]
    new = ok(ci.post("/agents/deploy-bot/rotate", {"overlap_hours": 1}))["key"]
    assert all(map(works, (agent.secret, spare, new)))
    clock(hours=1)
    assert list(map(works, (agent.secret, spare, new))) == [False, False, True]
    [key] = ok(ci.get("/agents/deploy-bot"))["keys"]
    assert ok(ci.post(f"/agents/deploy-bot/keys/{key['id']}/revoke"))["keys"] == []
    assert not works(new)
    token = admin.model.keys.first()
    assert refusal(ci.post(f"/agents/deploy-bot/keys/{token.pk}/revoke")) == (404, "not_found")


def test_an_admin_can_neither_take_over_a_personal_agent_nor_make_one(ci, reviewer):
    laptop = Bot("laptop", owner=reviewer, personal=True)
    with nothing_stored():
        for route in ("keys", "rotate"):
            assert refusal(ci.post(f"/agents/laptop/{route}")) == (403, "permission_denied")
        for owner in ("admin", None):
            assert refusal(ci.call("PATCH", "/agents/laptop", {"owner": owner})) == (409, "conflict")
        assert refusal(ci.post("/agents", {"name": "x", "owner": "admin", "personal": True})) == (
            400,
            "invalid",
        )
    assert works(laptop.secret)


def test_bad_input_is_named_and_changes_nothing(ci, agent, admin):
    Person("gone", "reviewer"), ok(admin.call("PATCH", "/people/gone", {"active": False}))
    faults = [
        ({"owner": "nobody"}, "no person called “nobody”"),
        ({"owner": "gone"}, "deactivated"),
        ({"owner": 1}, "owner: Expected a string"),
        ({"team": "opz"}, "no team called “opz”"),
        ({"team": "a\0"}, "team"),
        ({"policy": "nope"}, "nope"),
        ({"environments": "prod"}, "environments: Expected a list"),
        ({"environments": ["a\nb"]}, "cannot be an environment"),
        ({"observe_days": 91}, "observe_days"),
        ({"polcy": "default"}, "polcy: Unknown field"),
    ]
    before = list(Agent.objects.values())
    with nothing_stored():
        for fault, words in faults:
            for response in (
                ci.post("/agents", {"name": "new"} | fault),
                ci.call("PATCH", "/agents/deploy-bot", {"trust_on_behalf_of": True} | fault),
            ):
                assert refusal(response) == (400, "invalid"), fault
                assert words in detail(response)
        for name in ("DEPLOY-BOT", "me", "a b", "", "x" * 65, None):
            assert refusal(ci.post("/agents", {"name": name})) == (400, "invalid"), name
        for body in ({}, [], None, {"policy": None}, {"name": "renamed"}):
            assert refusal(ci.call("PATCH", "/agents/deploy-bot", body)) == (400, "invalid"), body
        assert refusal(ci.get("/agents/nobody")) == (404, "not_found")
    assert list(Agent.objects.values()) == before


def test_enrolment_is_turned_on_and_off(ci, reviewer):
    off, on = (
        {"enabled": False, "policy": None, "team": None},
        {"enabled": True, "policy": "default", "team": "ops"},
    )
    assert ok(ci.get("/enrolment")) == off | {"observed_until": None}
    with nothing_stored():
        for fault in ({"policy": None}, {"policy": "nope"}, {"team": "opz"}, {"enabled": "yes"}):
            assert refusal(ci.call("PUT", "/enrolment", on | fault)) == (400, "invalid")
    for body in (on, on, off):
        assert ok(ci.call("PUT", "/enrolment", body)) == body | {"observed_until": None}
    assert len(recorded("enrolment.opened")) == 1
