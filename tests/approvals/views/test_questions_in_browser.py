import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import ok

pytestmark = pytest.mark.sqlite_only

TEXT = "Order 1042 is in stock twice. <b>Where</b> should it ship from?"


def test_a_question_arrives_live_and_is_answered_on_a_phone(visit, agent, reviewer, auditor):
    page = visit(reviewer, viewport=PHONE, color_scheme="dark")
    expect(page.locator("#connection")).to_have_attribute("data-state", "live")
    question = ok(agent.post("/questions", {"text": TEXT, "choices": ["Leeds", "Hull <i>"], "run": "r"}))
    page.get_by_role("link", name="Question deploy-bot").click()
    expect(page.locator(".question-text")).to_have_text(TEXT)
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    assert_accessible(page)

    watching = visit(auditor, f"/requests/{question['id']}/")
    expect(watching.get_by_role("button", name="Send the answer")).to_be_disabled()

    page.get_by_role("button", name="Send the answer").click()
    expect(page.locator("[data-problem]")).to_contain_text("The answer is empty")
    page.get_by_label("Hull <i>").check()
    page.get_by_label("In your own words").fill("By Friday.")
    page.get_by_role("button", name="Send the answer").click()
    expect(page.locator(".bar")).to_contain_text("Answered.")
    assert ok(agent.get(f"/questions/{question['id']}"))["answer"] == "Hull <i>\n\nBy Friday."
    expect(watching.locator("[data-live=answer]")).to_contain_text("By Friday.")


def test_a_reviewer_asks_by_keyboard_and_the_call_comes_back_to_them(visit, agent, reviewer, colleague):
    request = agent.ask(run="r")
    page, other = visit(reviewer), visit(colleague)
    page.keyboard.press("q")
    page.get_by_label("What do you want to know?").fill("Is there a copy?")
    assert_accessible(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".bar")).to_contain_text("Sent back with a question.")
    assert agent.read(request)["comment"] == "Is there a copy?"

    back = agent.ask(run="r", context={"model_said": "Yes, <b>in the wiki</b>."})
    page.get_by_role("link", name="Reply").click()
    exchange = page.locator(".exchange")
    expect(exchange).to_contain_text("Is there a copy?")
    expect(exchange).to_contain_text("Unverified Yes, <b>in the wiki</b>.")
    expect(exchange).to_contain_text("It is unchanged.")
    assert_accessible(page)
    expect(other.locator("#tab-open")).to_contain_text("1")
    expect(other.locator(f"#rows [data-id='{back['id']}']")).to_have_count(0)
