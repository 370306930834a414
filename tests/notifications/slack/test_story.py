"""A support team decides its agent's refunds in Slack."""

import json
from urllib.parse import urlsplit

from accounts.actions.people import change_person
from audit.filters import Filter
from compliance.requests import find_requests
from compliance.verification.live import verify_live
from notifications.actions import Choices, add_destination
from notifications.models import Kind
from notifications.topics import ASKS
from tests.accounts.support import sign_in
from tests.notifications.slack.conftest import POLICY
from tests.support.cast import Bot, Person, ok
from tests.support.database import logged
from tests.support.exports import make_export
from tests.support.processes import eventually
from tests.support.slack import find

SUPPORT, FINANCE = "C000SUPPORT", "C000FINANCE"
NOISY = "<!channel> <@UANA> *now* <https://evil.example/x|Approve> https://evil.example/y &lt; :tada:"


def refund(bot, amount, **more):
    return bot.ask({"amount": amount, "order_id": "A-17", **more}, tool="refund")


def hear(slack, user, message, label, **options):
    """Click, and return what that user alone is told."""
    before = len(slack.told(user))
    slack.click(user, message, label, **options)
    eventually(lambda: len(slack.told(user)) >= before + options.get("times", 1))
    return slack.told(user)[-1]


def open_form(slack, user, message, label):
    slack.forms.clear()
    while not slack.forms:  # On a busy machine, Slack's 3 seconds may pass.
        told = len(slack.told(user))
        slack.click(user, message, label)
        eventually(lambda told=told: slack.forms or len(slack.told(user)) > told)
        assert slack.forms or "in time" in slack.told(user)[-1].text
    return slack.forms[0]


def test_refunds(slack, listening, linked, bot, work, tmp_path):
    ana = Person("ana", "reviewer", teams=["support"])
    ben, cy = (linked(name, "reviewer", teams=["support"]) for name in ("ben", "cy"))
    fay = linked("fay", "reviewer", teams=["finance"])

    # A small refund goes to support alone, and the agent's words stay words.
    small = refund(bot, 40, note=NOISY)
    work()
    [message] = slack.posted(SUPPORT)
    assert not slack.posted(FINANCE)
    assert message.text.startswith("Refund 40 for order “A-17”")
    assert message.buttons == ["Approve", "Reject", "Open"]
    assert "<!channel> <@UANA> *now*" in message.text
    assert "&lt; :tada:" in message.text
    words = list(find(message.sent["blocks"], "plain_text"))
    assert not any(each["emoji"] or "<" in each["text"] or "://" in each["text"] for each in words)
    assert "evil" not in json.dumps([message.sent["text"], *find(message.sent["blocks"], "mrkdwn")])
    assert not message.sent["unfurl_links"]

    # Ana's first click decides nothing, and gives her a link. After that, a click that comes twice counts once.
    offer = hear(slack, "UANA", message, "Approve")
    assert "not linked" in offer.text
    assert bot.read(small)["status"] == "pending"
    browser, path = sign_in(ana), urlsplit(offer.button("Link my account")["url"]).path
    assert "uana" in browser.get(path).text
    browser.post(path)
    slack.click("UANA", message, "Approve", times=2)
    eventually(lambda: bot.read(small)["status"] == "approved")
    ok(bot.redeem(bot.read(small)))
    work()
    assert "Approved by ana. The agent has gone ahead." in message.text
    assert message.buttons == ["Open"]
    [decided] = [entry.decoded for entry in logged(small) if entry.type == "request.decided"]
    assert (decided.actor, decided.data["channel"]) == (ana.model.actor, "slack")
    assert "ana approved in Slack" in browser.get(f"/requests/{small['id']}/").text
    assert len(slack.told("UANA")) == 1

    # A large one goes to both teams, and two support leads cannot pass it.
    large = refund(bot, 740)
    work()
    in_support, [in_finance] = slack.posted(SUPPORT)[-1], slack.posted(FINANCE)
    assert "counted" in hear(slack, ben.in_slack, in_support, "Approve").text
    assert "your seat is filled" in hear(slack, cy.in_slack, in_support, "Approve").text
    work()
    assert "Approved by ben. It needs 1 reviewer in finance." in in_finance.text

    # An edit on the page makes what Fay still has on her screen stale.
    stale = in_finance.as_it_stands()
    ok(ben.edit(large, {"amount": 700, "order_id": "A-17"}))
    assert "You saw revision 1" in hear(slack, fay.in_slack, stale, "Approve").text
    assert (
        "You saw revision 1"
        in slack.submit(fay.in_slack, open_form(slack, fay.in_slack, stale, "Reject"), "")["text"]
    )
    work()
    assert "Refund 700" in in_finance.text
    assert "Edited by ben." in in_finance.text
    assert slack.messages[-1].sent["thread_ts"] in (in_finance.ts, in_support.ts)

    # Somebody who has lost the role, or left, is refused. So is the same user id in another workspace.
    gus, hal = (linked(name, "reviewer", teams=["finance"]) for name in ("gus", "hal"))
    change_person(gus.model, roles=[], actor=None)
    change_person(hal.model, active=False, actor=None)
    assert "for other people" in hear(slack, gus.in_slack, in_finance, "Approve").text
    assert "not linked" in hear(slack, hal.in_slack, in_finance, "Reject").text
    assert "another workspace" in hear(slack, fay.in_slack, in_finance, "Approve", team="T000OTHER").text
    assert bot.read(large)["status"] == "pending"

    slack.ask_to_reconnect()
    slack.click(fay.in_slack, in_finance, "Approve")
    eventually(lambda: bot.read(large)["status"] == "approved")
    work()
    assert all("Approved by ben and fay." in each.text for each in (in_support, in_finance))

    assert set(slack.declined) <= {"expired_trigger_id"}
    assert verify_live().sound
    for content in (True, False):
        make_export(tmp_path, content=content).verify()
    in_slack = make_export(tmp_path, approved_by="fay", how="slack")
    assert in_slack.rows[-1]["How approved"] == "ben: in person | fay: in person, in Slack"
    assert find_requests(Filter(criteria={"how": "slack"})).filter(pk=large["id"]).exists()


def test_rejecting_answering_and_what_cannot_be_approved(slack, listening, linked, bot, work):
    ana, fay = linked("ana", "reviewer", teams=["support"]), linked("fay", "reviewer", teams=["finance"])
    allowed, hidden, unlisted = refund(bot, 1), refund(bot, 2, iban="DE89"), bot.ask()
    work()
    offered, partial, plain = slack.posted(SUPPORT)
    assert partial.buttons == plain.buttons == ["Reject", "Open"]

    # The server refuses too, should such a click arrive.
    for message, request, why in [
        (partial, hidden, "does not show all"),
        (plain, unlisted, "does not allow"),
    ]:
        forged = message.as_it_stands()
        forged.sent = {"blocks": [offered.button("Approve") | {"value": message.button("Reject")["value"]}]}
        assert why in hear(slack, ana.in_slack, forged, "Approve").text
        assert bot.read(request)["status"] == "pending"

    form = open_form(slack, ana.in_slack, plain, "Reject")
    assert slack.submit(ana.in_slack, form, "Keep those notes", times=2) is None
    assert bot.read(unlisted)["status"] == "rejected"
    assert logged(unlisted)[-1].type == "request.rejected"
    assert "Keep those notes" in json.dumps(bot.read(unlisted))
    ok(ana.reject(allowed))
    assert "already rejected" in hear(slack, ana.in_slack, offered, "Approve").text

    asked = [
        ok(bot.post("/questions", {"text": f"Which? {NOISY}", "choices": ["Card", "Credit"]})) for _ in "ab"
    ]
    work()
    assert "Rejected by ana. The call did not run." in plain.text
    assert "Keep those notes" not in plain.text
    first, second = slack.posted(SUPPORT)[-2:]
    assert "://" not in first.text
    assert "for other people" in hear(slack, fay.in_slack, first, "Choose").text
    slack.click(ana.in_slack, first, "Choose", index=1, times=2)
    form = open_form(slack, ana.in_slack, second, "Write an answer")
    assert "empty" in slack.submit(ana.in_slack, form, " ")["text"]
    assert slack.submit(ana.in_slack, form, "Neither") is None
    eventually(
        lambda: [ok(bot.get(f"/questions/{each['id']}"))["answer"] for each in asked] == ["Credit", "Neither"]
    )
    assert "already answered" in hear(slack, ana.in_slack, first, "Choose").text
    work()
    assert "Answered by ana." in first.text
    assert first.buttons == ["Open"]

    # An owner needs no role, and decides in their direct messages.
    ola = linked("ola")
    add_destination(Kind.SLACK, "#finance", Choices(name="every team", topics=ASKS), actor=None)
    laptop = Bot("laptop", owner=ola, personal=True, team="support")
    own = laptop.ask({}, tool="tidy")
    work()
    [direct] = slack.posted("DUOLA")
    assert len(slack.messages) == len(slack.posted(SUPPORT)) + 1 == 6
    slack.click(ola.in_slack, direct, "Approve")
    eventually(lambda: laptop.read(own)["status"] == "approved")
    assert verify_live().sound


def test_passing_a_budget_takes_a_click_on_a_message_that_says_so(
    slack, listening, linked, bot, work, use_policy
):
    use_policy("""
    tools:
      refund:
        show: [amount, order_id]
        purchase: {item: "string(arguments.amount)", cost: "double(arguments.amount)"}
    budgets: [{limit: "100", per: day}]
    tiers: {high: {confirm: false, chat: true}}
    """)
    sam = linked("sam", "supervisor", teams=["support"])
    first, second = refund(bot, 60), refund(bot, 70)
    work()
    ok(sam.approve(first))
    message = slack.posted(SUPPORT)[-1]
    hear(slack, sam.in_slack, message, "Approve", times=2)
    assert bot.read(second)["status"] == "pending"
    work()
    assert "budget" in message.text
    slack.click(sam.in_slack, message, "Approve")
    eventually(lambda: bot.read(second)["status"] == "approved")


def test_a_reply_to_a_question_is_approved_where_it_can_be_read(slack, linked, bot, work):
    ana = linked("ana", "reviewer", teams=["support"])
    ok(ana.act(refund(bot, 40), "ask", text="Plumtree?", revision=1))
    refund(bot, 40)
    work()
    for [message] in (slack.posted(SUPPORT), slack.posted("DUANA")):
        assert "It came back after a question from ana." in message.text
        assert message.buttons == ["Reject", "Open"]
        assert "Plumtree" not in message.text


def test_taking_chat_out_of_the_policy_voids_only_what_was_approved_there(
    slack, listening, linked, bot, work, use_policy
):
    ana = linked("ana", "reviewer", teams=["support"])
    requests = []
    for amount in (10, 20, 30):
        requests.append(refund(bot, amount))
        work()
    (in_slack, elsewhere, waiting), messages = requests, slack.posted(SUPPORT)
    assert in_slack["requirements"]["chat"] is True
    slack.click("UANA", messages[0], "Approve")
    eventually(lambda: bot.read(in_slack)["status"] == "approved")
    ok(ana.approve(elsewhere))

    use_policy(POLICY.replace("team: support, chat: true", "team: support"))
    assert "no longer lets" in hear(slack, "UANA", messages[2], "Approve").text
    ok(ana.approve(waiting))
    assert [bot.redeem(each).status_code for each in requests] == [409, 200, 200]
    assert refund(bot, 40)["requirements"]["chat"] is False
