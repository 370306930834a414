"""The person's request and the model's words, in a request's context."""

from approvals.models import ApprovalRequest
from audit.models import Entry, Payload
from tests.support.cast import ok, refusal

QUOTED = {"user_asked": "Log in with password=hunter2x, <b>then</b> tidy.", "model_said": "I used hunter2x."}


def test_secrets_are_masked_before_anything_is_stored_and_the_rest_is_shown_as_text(agent, reviewer):
    request = agent.ask(context=QUOTED | {"ticket": "password=kept"})
    assert request["context"] == {
        "user_asked": "Log in with password=••• <b>then</b> tidy.",
        "model_said": "I used •••.",
        "ticket": "password=kept",
    }
    assert "hunter2x" not in str(list(Payload.objects.values()))
    page = reviewer.signed_in().get(f"/requests/{request['id']}/").text
    words = page[page.index("Unverified") :]
    for shown in ("Its user asked", "&lt;b&gt;then", "The model said", "I used •••."):
        assert shown in words
    assert "user_asked" not in page


def test_the_server_bounds_it_and_leaves_other_values_alone(agent):
    context = agent.ask(context={"user_asked": "word " * 9999, "model_said": [1]})["context"]
    assert context == {"user_asked": "word " * 400 + "…", "model_said": [1]}


def test_other_words_are_still_the_same_call(agent, reviewer):
    request = agent.ask(context=QUOTED, key="one")
    ok(reviewer.approve(request))
    again = agent.ask(context={"model_said": "Once more."}, key="one")
    assert (again["id"], ok(agent.redeem(again))["proceed"]) == (request["id"], True)


def test_unless_held_makes_no_request_that_would_wait(agent, reviewer):
    entries = Entry.objects.count()
    assert refusal(agent.submit(unless_held=True, key="one")) == (409, "would_be_held")
    assert (ApprovalRequest.objects.count(), Entry.objects.count()) == (0, entries)
    assert agent.ask({"command": "ls"}, unless_held=True, attempt="12345678")["proceed"]
    assert agent.ask(key="one")["status"] == "pending"
    assert agent.ask(key="one", unless_held=True)["status"] == "pending"
    ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={}))
    assert agent.ask({"command": "npm install"}, unless_held=True)["cause"] == "standing_approval"
