"""Keys and taps that were meant for something else decide nothing."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import HIGH, Bot, ok
from tests.support.database import history
from tests.support.processes import eventually

pytestmark = pytest.mark.sqlite_only

# Taps whatever is in the middle of a control, in the same instant as the control appears.
TAP_AS_IT_APPEARS = """(selector) => {
    window.tapped = new Promise((resolve) => {
        new MutationObserver((_, observer) => {
            const control = document.querySelector(selector);
            if (!control) return;
            observer.disconnect();
            const {x, y, width, height} = control.getBoundingClientRect();
            const hit = document.elementFromPoint(x + width / 2, y + height / 2);
            hit.click();
            resolve(control.contains(hit));
        }).observe(document.body, {subtree: true, childList: true, attributes: true});
    });
}"""


def remove(agent, name, **fields):
    return agent.ask({"command": f"rm {name}"}, **fields)


def type_at_once(page, text):
    """In one go, so that a busy machine cannot put a pause between two letters."""
    press = "document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    page.evaluate(f"(text) => [...text].forEach((key) => {press})", text)


def wait_until_open(page, name):
    expect(page.locator("#pane:not([inert], .settling) .source")).to_have_text(f"rm {name}")


def test_no_letter_of_a_run_of_typing_approves(visit, agent, reviewer, supervisor):
    first, second, third = (remove(agent, name) for name in ("first", "second", "third"))
    page = visit(reviewer)
    wait_until_open(page, "first")
    for words in ("also wrong", "a bad idea", "no, via", "aa"):
        type_at_once(page, words)
        page.wait_for_timeout(700)
        page.keyboard.press("Escape")

    # Nor does a space or Enter press the button that has the focus.
    page.locator("#approve").focus()
    page.keyboard.type("no no\n")
    page.keyboard.press("Escape")

    # Words that are typed before the request has loaded end up where they were meant to.
    held = []
    page.route(f"**/requests/{second['id']}/", lambda route: held.append(route), times=1)
    page.keyboard.type("jrnot")
    eventually(lambda: page.evaluate("true") and held)  # Playwright runs the handler only during a call.
    held[0].continue_()
    wait_until_open(page, "second")
    page.keyboard.type(" allowed")
    expect(page.get_by_label("In your own words")).to_have_value("not allowed")
    page.keyboard.press("Escape")

    # A colleague is quicker, so there is no dialog. The j would open the next request, and the a approve it.
    ok(supervisor.reject(second))
    expect(page.get_by_text("The call was not allowed to run.")).to_be_visible()
    page.keyboard.type("rja", delay=600)
    page.wait_for_timeout(200)
    wait_until_open(page, "second")
    assert history(first) == history(third) == ["submitted"]

    page.keyboard.press("Escape")
    page.keyboard.press("j")
    wait_until_open(page, "third")
    page.wait_for_timeout(200)
    page.keyboard.press("a")
    expect(page.get_by_text("to use it, once.")).to_be_visible()


def test_a_control_that_has_just_appeared_ignores_a_tap(visit, agent, reviewer, supervisor):
    mine, theirs = remove(agent, "mine"), remove(agent, "theirs")
    page = visit(reviewer, f"/requests/{mine['id']}/", viewport=PHONE, has_touch=True)

    def is_tapped(selector, cause):
        page.evaluate(TAP_AS_IT_APPEARS, selector)
        cause()
        return page.evaluate("tapped")

    assert not is_tapped("dialog[open] .primary", page.locator("#standing").tap)
    assert not is_tapped(
        "#pane:not(:has(dialog[open])) #approve", page.get_by_role("button", name="Cancel").tap
    )
    assert not is_tapped("#take-back", page.locator("#approve").tap)
    assert agent.read(mine)["status"] == "approved"
    page.locator("#take-back").tap()  # A moment later it works.
    expect(page.get_by_text("The approval is taken back.")).to_be_visible()

    page.goto(f"/requests/{theirs['id']}/")
    assert not is_tapped("#allow-retry", lambda: ok(supervisor.reject(theirs)))
    assert remove(agent, "theirs")["status"] == "denied"


def test_asking_again_follows_the_preset_and_a_live_flood_folds(visit, agent, supervisor):
    Bot("other-bot").ask(HIGH)
    page = visit(supervisor)
    page.get_by_role("button", name="Reject").click()
    may_ask_again = page.get_by_label("Let it ask for the same call again")
    page.get_by_label("Explain why").check()
    expect(may_ask_again).to_be_checked()
    page.get_by_label("This is too risky").check()
    expect(may_ask_again).not_to_be_checked()
    page.keyboard.press("Escape")

    for number in range(20):
        remove(agent, number)
    expect(page.locator(".request-row")).to_contain_text(["rm 0", "rm 1", "rm 2", "17 more from", "rm -rf"])
    expect(page.locator(".request-row")).to_have_count(5)
    assert_accessible(page)
    page.keyboard.press("k")  # Past the group.
    wait_until_open(page, "2")
    page.get_by_role("link", name="17 more from deploy-bot").click()
    expect(page.locator(".request-row")).to_have_count(20)
