"""Titles and `show`: what a card says, and what of it may leave."""

from decimal import Decimal

import pytest

from core.masking import Masker
from policy import PolicyError, load_policy
from policy.cards import Card, join_parts, parse_title

TITLE = parse_title("Refund {amount} for {order.id}, once")


def share(arguments, *show, title=TITLE):
    return Card(title, show).share(arguments, Masker(arguments))


@pytest.mark.parametrize(
    ("amount", "read"),
    [
        (40, "40"),
        ("40", "“40”"),
        (Decimal("40.10"), "40.10"),
        (2**64 + 1, "18446744073709551617"),
        (None, "null"),
        ("", "“”"),
        (" 4 ", "“ 4 ”"),
        ("4\nApproved", "“4 ⏎ Approved”"),
        ("4\u202e0\u200b", "“4\\u202e0\\u200b”"),
        ("4” as agreed “", '“4\\" as agreed \\"”'),
        ("{order.id}", "“{order.id}”"),
        ([4, {"a b": "4"}], "[4, (“a b”: “4”)]"),
        ([0] * 5000, "(5,000 in amount, too long to show)"),
    ],
)
def test_a_value_reads_as_it_was_sent_and_never_as_the_policys_words(amount, read):
    card = Card(TITLE).fill({"amount": amount, "order": {"id": 7}})
    assert card.text == f"Refund {read} for 7, once"
    assert Card.from_json(card.to_json()) == card


def test_a_missing_value_is_said_to_be_missing():
    card = Card(TITLE).fill({"order": "id", "order.id": 7})
    assert card.text == "Refund (no amount) for (no order.id), once"
    assert not any(part.is_value for part in card.title)


@pytest.mark.parametrize("amount", ["x" * 500_000, "\u200b" * 999, int("9" * 999)], ids=range(3))
def test_a_huge_value_leaves_room_for_the_rest(amount):
    text = Card(TITLE).fill({"amount": amount, "order": {"id": 7}}).text
    assert len(text) < 90
    assert " … " in text
    assert text.endswith(" for 7, once")


def test_only_what_show_names_leaves():
    arguments = {"amount": 40, "order": {"id": "A-1", "card": "4242"}}
    shared = share(arguments, "amount", "note")
    assert join_parts(shared.title) == "Refund 40 for (order.id not shown), once"
    assert [(name, str(value)) for name, value in shared.arguments] == [("amount", "40")]
    assert join_parts(share(arguments, "order").title) == "Refund (amount not shown) for “A-1”, once"
    assert "4242" not in repr(share(arguments, "order.id"))
    assert (share(arguments).title, share(arguments).arguments) == ((), ())
    assert join_parts(share(arguments, title=parse_title("Refund {{all}}")).title) == "Refund {all}"


def test_a_secret_is_masked_before_it_is_cut():
    secret = "a long pass phrase " * 9
    assert "phrase" not in repr(share({"amount": f"see {secret}", "password": secret}, "amount"))


@pytest.mark.parametrize(
    ("arguments", "is_complete"),
    [
        ({"amount": 40, "order": {"id": "A-1"}}, True),
        ({"amount": "word " * 50}, True),
        ({"amount": 40, "to": "me"}, False),
        ({"order": {"id": 1, "to": "me"}}, False),
        ({"order": "A-1"}, False),
        ({"order": {}}, False),
        ({"order.id": 1}, False),
        ({"amount": "word " * 60}, False),
        ({"amount": '"' * 200}, False),
        ({"amount": "token=hunter2"}, False),
        ({"amount": [0] * 5000}, False),
    ],
)
def test_a_card_is_complete_only_with_every_argument_whole(arguments, is_complete):
    assert share(arguments, "amount", "order.id").is_complete is is_complete


def test_a_tools_own_card_comes_before_a_globs():
    policy = load_policy('tools:\n  "*": {show: id}\n  refund: {title: "Refund {amount}"}')
    assert policy.card_for(" Refund").fill({"amount": 4}).text == "Refund 4"
    assert (policy.card_for("refund").show, policy.card_for("other").show) == ((), ("id",))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('title: "Refund {amount"', "no partner"),
        ('title: "Refund amount}"', "no partner"),
        ('title: "Refund {}"', "does not name an argument"),
        ('title: "Refund {amount:.2f}"', "does not name an argument"),
        ('title: "Refund {amount!r}"', "does not name an argument"),
        ('title: "Refund {items[0]}"', "does not name an argument"),
        ('title: "{anything}"', "no words of its own"),
        ('title: "Refund \\u202e{amount}"', "invisible"),
        ("title: {amount}", "put it in quotes"),
        (f"title: {'x' * 201}", "the most is 200"),
        ('show: ["*"]', "does not name an argument"),
        ("show: amount, order_id", "does not name an argument"),
    ],
)
def test_a_mistake_is_refused_with_its_line(setting, cause):
    with pytest.raises(PolicyError) as refused:
        load_policy(f"version: 1\ntools:\n  refund:\n    {setting}\n")
    [problem] = refused.value.problems
    assert problem.line == 4
    assert cause in problem.message
