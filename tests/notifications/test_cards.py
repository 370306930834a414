"""A policy's title heads each message, and only what `show` names leaves with it."""

import re
from decimal import Decimal

import pytest

from compliance.actions.erasure import erase_request
from notifications.models import Kind
from notifications.topics import Topic
from tests.support.cast import ok
from tests.support.receivers import text_of

POLICY = """
tools:
  refund: {title: "Refund {amount} {currency} for order {order_id}", show: [amount, order_id]}
  credit: {title: "Credit {amount} {currency}"}
rules:
  - {match: {risk: [medium, high]}, risk: medium}
"""
REFUND = {"amount": Decimal("40.50"), "currency": "kroner", "order_id": "A-1", "note": "plumtree"}
TITLE = "Refund 40.50 (currency not shown) for order “A-1”"


@pytest.fixture
def receivers(use_policy, smtp, listen, reviewer):
    use_policy(POLICY)
    return listen(Kind.CHAT), listen(Kind.WEBHOOK, topics=[Topic.REVIEW])


def all_sent(smtp, receivers):
    posts = [post.body.decode() for receiver in receivers for post in receiver.posts]
    return "".join([*posts, *(text_of(mail, kind) for mail in smtp.messages for kind in ("plain", "html"))])


def test_the_title_and_the_shown_arguments_reach_every_channel(smtp, receivers, work, agent):
    chat, hook = receivers
    agent.ask(REFUND, tool="refund")
    work()
    assert smtp.messages[0]["Subject"].strip() == f"[Sayso] {TITLE} (medium risk)"
    assert chat.posts[0].json["title"] == f"{TITLE} (medium risk)"
    assert re.search(r"amount: 40.50\s+order_id: “A-1”\s+Agent: ", text_of(smtp.messages[0]))
    data = hook.posts[0].json["data"]
    assert (data["title"], data["shown"]) == (TITLE, {"amount": "40.50", "order_id": "A-1"})
    assert not re.search("kroner|plumtree", all_sent(smtp, receivers))


def test_without_show_no_argument_leaves(smtp, receivers, work, agent):
    agent.ask(REFUND, tool="credit")
    work()
    assert smtp.subjects("reviewer") == [f"{agent.name} wants to run credit (medium risk)"]
    assert not re.search(r"kroner|plumtree|40\.50\b|A-1", all_sent(smtp, receivers))


def test_a_shown_value_is_no_markup_and_cannot_reorder_the_title(smtp, receivers, work, agent):
    agent.ask({"amount": "שלום", "order_id": "<!here> [a](https://evil.example/)\nBcc: x"}, tool="refund")
    work()
    post = receivers[0].posts[0].json
    assert post["title"].startswith("Refund \u2066“שלום”\u2069 (currency not shown) for order “")
    assert not re.search(r"[<>\[\]]|evil\.example|\nBcc", post["title"] + post["message"])
    assert "Bcc" not in smtp.messages[0]


def test_a_retry_after_an_erasure_has_no_card(use_policy, listen, work, clock, agent, reviewer):
    use_policy(POLICY)
    hook = listen(Kind.WEBHOOK, 500)
    request = ok(reviewer.reject(agent.ask(REFUND, tool="refund")))
    work()
    erase_request(request["id"], actor=None, reason="Personal data")
    clock(seconds=5)
    work()
    assert [b"A-1" in post.body for post in hook.posts] == [True, False]


@pytest.mark.parametrize(
    "unshown",
    [
        {"url": "https://plumtree.example/delete"},
        {"command": "rm -r /srv/plumtree"},
        {"sql": "DROP TABLE plumtree"},
    ],
)
def test_a_finding_names_nothing_from_an_argument_that_is_not_shown(smtp, receivers, work, agent, unshown):
    request = agent.ask({"amount": 1, **unshown}, tool="refund")
    work()
    assert "plumtree" in str(request["findings"])
    assert "The call moves money." in all_sent(smtp, receivers)
    assert "plumtree" not in all_sent(smtp, receivers)
