"""A titled call in the inbox, on its page and in the API, with values that need no JSON to read."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect
from sayso_client import Request
from sayso_client._cli.review_card import draw_card

from approvals.models import ApprovalRequest
from approvals.views.call import show_changes
from approvals.views.values import MAX_DRAWN_DEPTH, show_values
from audit.models import Payload
from compliance.actions.erasure import erase_request
from compliance.verification.live import verify_live
from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import ok

POLICY = """
tools:
  refund: {title: "Refund {amount} {currency} for order {order_id}", show: [amount, order_id]}
rules:
  - {match: {risk: high}, risk: medium}
"""
REFUND = {"amount": Decimal("740.00"), "currency": "EUR", "order_id": "A-1043"}
ITEMS = [{"item": "Oak table", "quantity": 1}, {"item": "Oak chair", "quantity": "2", "gift": True}]


@pytest.fixture
def policy(use_policy):
    use_policy(POLICY)


def test_an_edit_changes_the_title_and_an_erasure_removes_it(policy, agent, reviewer):
    request = agent.ask(REFUND, tool="refund")
    assert (request["title"], agent.ask()["title"]) == ("Refund 740.00 “EUR” for order “A-1043”", None)
    edited = ok(reviewer.edit(request, REFUND | {"amount": 74}))
    assert edited["title"] == "Refund 74 “EUR” for order “A-1043”"
    ok(agent.redeem(edited))
    assert verify_live().problem == ""

    erase_request(request["id"], actor=None, reason="Personal data")
    assert reviewer.read(request)["title"] is None
    assert "A-1043" not in str([*ApprovalRequest.objects.values(), *Payload.objects.values()])
    assert verify_live().problem == ""


def test_the_edit_page_previews_the_new_title(policy, agent, reviewer):
    path = f"/requests/{agent.ask(REFUND, tool='refund')['id']}/edit/"
    page = reviewer.signed_in().post(path, {"revision": 1, "step": "review", "value-0": "74.10"}).text
    assert re.findall('class="card-value"[^>]*>(.*?)<', page) == ["74.10", "EUR", "A-1043"]


def test_the_terminal_shows_the_title_and_then_the_whole_call(policy, agent):
    request = agent.ask(REFUND | {"items": [ITEMS[1], "a\nb: c"]}, tool="refund")
    lines = draw_card(Request(request), "1 of 1").splitlines()
    assert lines[1:3] == ["MEDIUM  Refund 740.00 “EUR” for order “A-1043”", "Tool       refund"]
    members = ["•", "  item: Oak chair", '  quantity: "2"', "  gift: true", '• "a\\nb: c"']
    assert lines[-6:] == ["  items:", *(f"  │ {line}" for line in members)]


def test_a_change_inside_a_list_is_compared_without_json():
    [block] = show_changes({"items": ITEMS}, {"items": [ITEMS[0], ITEMS[1] | {"quantity": 2}]})
    changed = [(line.kind, line.html.strip()) for line in block.diff if line.kind in ("removed", "added")]
    assert changed == [("removed", "quantity: &quot;2&quot;"), ("added", "quantity: 2")]
    assert not re.search(r"[{\[]", "".join(line.html for line in block.diff))


def test_what_is_too_deep_or_too_wide_to_draw_is_still_shown_whole():
    deep = "bottom"
    for _ in range(MAX_DRAWN_DEPTH + 1):
        deep = [deep]
    for value, end in ((deep, "bottom"), ([{"n": n} for n in range(5000)], "4999")):
        [shown] = show_values({"value": value})
        assert end in shown.html
        assert not re.search("<table|<ol", shown.html)


@pytest.mark.sqlite_only
def test_a_card_on_a_phone(policy, agent, reviewer, visit):
    nested = {"items": ITEMS, "address": {"city": "<b>Leeds</b>", "lines": ["1 Mill Lane"]}}
    agent.ask(REFUND | nested, tool="refund")
    odd = agent.ask({"amount": "40", "order_id": "שלום\u202e\n" + "x" * 9000}, tool="refund")
    page = visit(reviewer, "/", viewport=PHONE)
    titles = page.locator(".request-row .card-title")
    expect(titles.first).to_have_text("Refund 740.00 EUR for order A-1043")
    expect(titles.last).to_contain_text("Refund “40” (no currency) for order שלום\\u202e ⏎ xx")
    clipped = (
        "rows => rows.some(row => row.scrollWidth > row.clientWidth || row.scrollHeight > row.clientHeight)"
    )
    assert not page.locator(".request-row, .request-row .summary").evaluate_all(clipped)
    assert_accessible(page)

    titles.first.click()
    expect(page.locator("#request-title .card-value")).to_have_text(["740.00", "EUR", "A-1043"])
    expect(page.locator("#request-title")).to_contain_text("wants to run refund")
    expect(page.locator(".value-table th")).to_have_text(["item", "quantity", "gift"])
    expect(page.locator(".value-table td")).to_have_text(["Oak table", "1", "", "Oak chair", '"2"', "true"])
    shown = page.locator(".request").inner_text()
    assert "<b>Leeds</b>" in shown
    assert not re.search(r"[{\[]", shown)
    page.get_by_text("The exact call").click()
    expect(page.locator("details .source")).to_contain_text('"amount": 740.00')
    assert_accessible(page)

    page = visit(reviewer, f"/requests/{odd['id']}/", viewport=PHONE, color_scheme="dark")
    expect(page.locator("#request-title .asking")).to_be_in_viewport()
    assert_accessible(page)
