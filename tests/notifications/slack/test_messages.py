"""What is posted, and how it follows its request."""

import json

import pytest

from approvals.models import ApprovalRequest
from compliance.actions.erasure import erase_request
from notifications import actions, batching
from notifications.models import Destination, SlackPost
from notifications.slack.request_messages import write_request
from tests.support.cast import Person, ok
from tests.support.slack import check_blocks, find

SUPPORT, FINANCE = "C000SUPPORT", "C000FINANCE"
CALL = {"amount": 40, "order_id": "A-17"}


def write(request):
    message = write_request(ApprovalRequest.objects.get(pk=request["id"]), is_theirs=True)
    check_blocks(message.blocks, 50)
    return [button["text"]["text"] for button in find(message.blocks, "button")], json.dumps(message)


@pytest.mark.sqlite_only
def test_approve_is_offered_only_beside_all_of_the_call(slack, bot):
    assert "Approve" in write(bot.ask(CALL | {"note": "Two\r\nlines & <" + "😀" * 200}, tool="refund"))[0]
    picture = [{"name": "receipt", "url": "https://files.example/receipt.png"}]
    for arguments, fields, absent in [
        ({"iban": "DE89370400"}, {}, "DE89370400"),
        ({"note": "x" * 5000}, {}, "x" * 300),
        ({"note": "password=hunter2hunter2"}, {}, "hunter2"),
        ({"note": ["a\u202eb"]}, {}, '"a\\u202eb'),
        ({}, {"attachments": picture}, "files.example"),
    ]:
        buttons, sent = write(bot.ask(CALL | arguments, tool="refund", reason="Trust me", **fields))
        assert buttons == ["Reject", "Open"], arguments
        assert absent not in sent
        assert "Trust me" not in sent


@pytest.mark.sqlite_only
def test_the_largest_call_and_question_fit_slacks_limits(slack, bot, use_policy):
    names = [f"field{number}" for number in range(20)]
    use_policy(f"""
    tools: {{fill: {{title: "Fill {{field0}} {{field1}} {{field2}}", show: {json.dumps(names)}}}}}
    rules: [{{match: {{tool: fill}}, risk: medium, handling: review, chat: true}}]
    """)
    assert "Approve" in write(bot.ask(dict.fromkeys(names, "word " * 50), tool="fill"))[0]
    buttons, sent = write(bot.ask(dict.fromkeys(names, "&" * 280), tool="fill"))
    assert "Approve" not in buttons
    assert "too long" in sent
    choices = ["Yes", "token=hunter2hunter2", *(f"{number}{'&' * 190}" for number in range(18))]
    buttons, sent = write(ok(bot.post("/questions", {"text": "<" * 10_000, "choices": choices})))
    assert buttons == ["Choose", "Write an answer", "Open"]
    assert "hunter2" not in sent


def test_message_follows_a_handing_over_an_expiry_and_an_erasure(slack, bot, work, clock):
    sam = Person("sam", "supervisor", teams=["support"])
    Person("fay", "reviewer", teams=["finance"])
    request = bot.ask(CALL, tool="refund")
    work()
    ok(sam.act(request, "hand-over", team="finance"))
    work()
    [old], [new] = slack.posted(SUPPORT), slack.posted(FINANCE)
    assert (old.text, old.buttons) == ("This went to other people.\nOpen", ["Open"])
    assert "It needs 1 reviewer in finance." in new.text
    clock(hours=1)
    work()
    assert "expired" in new.text
    assert new.buttons == ["Open"]

    # An erasure during a pause reaches Slack afterwards.
    for destination in Destination.objects.all():
        actions.set_active(destination, active=False, actor=None)
    erase_request(request["id"], actor=None, reason="Asked to")
    work()
    assert "A-17" in new.text
    actions.set_active(Destination.objects.get(name="finance"), active=True, actor=None)
    work()
    assert new.text == "This request's content was erased.\nOpen"
    assert not slack.declined


@pytest.mark.sqlite_only
def test_whoever_approved_hears_that_it_lapsed(slack, linked, bot, work, clock):
    ana = linked("ana", "reviewer", teams=["support"])
    request = bot.ask(CALL, tool="refund")
    work()
    assert not slack.posted("DUANA")
    ok(ana.approve(request))
    clock(days=5)
    work()
    [message], [direct] = slack.posted(SUPPORT), slack.posted("DUANA")
    assert all("did not use the approval in time" in each.text for each in (message, direct))
    [reply] = [each for each in slack.messages if each.sent.get("thread_ts") == message.ts]
    assert reply.text == "This was approved, but never run."


def test_delivery_outlasts_a_429_an_outage_and_a_deleted_message(slack, bot, work, clock):
    ana, support = Person("ana", "reviewer", teams=["support"]), Destination.objects.filter(name="support")
    request, slack.failures = bot.ask(CALL, tool="refund"), [429, 503]
    work()
    assert support.get().problem == "Slack asked Sayso to slow down."
    clock(seconds=29)
    work()
    assert slack.failures == [503]
    clock(seconds=2)
    work()
    assert support.get().problem == "Slack answered 503."
    clock(seconds=60)
    work()
    [message] = slack.messages

    slack.is_down = True
    approved = ok(ana.approve(request))
    work()
    assert support.get().problem == "Slack could not be reached."
    slack.is_down = False
    clock(seconds=60)
    work()
    assert "Approved by ana." in message.text
    assert len(message.versions) == 2

    slack.messages.clear()
    ok(bot.redeem(approved))
    work()
    assert (slack.messages, SlackPost.objects.count(), support.get().problem) == ([], 0, "")


@pytest.mark.sqlite_only
def test_a_flood_is_one_digest_and_a_wrong_channel_says_what_to_do(slack, bot, work, monkeypatch):
    monkeypatch.setattr(batching, "MAX_SLACK_BACKLOG", 2)
    for amount in range(3):
        bot.ask(CALL | {"amount": amount}, tool="refund")
    slack.channels.remove(FINANCE)
    actions.send_test(Destination.objects.get(name="finance"), actor=None)
    work()
    [digest] = slack.messages
    assert digest.text.startswith("3 requests need review")
    assert "Approve" not in digest.buttons
    assert "/invite @Sayso" in Destination.objects.get(name="finance").problem
