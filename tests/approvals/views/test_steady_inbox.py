"""A live update never changes what a click or a key would decide."""

import re

import pytest
from playwright.sync_api import expect

from accounts.actions.people import change_person
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.cast import HIGH, ok
from tests.support.database import history

pytestmark = pytest.mark.sqlite_only


def remove(agent, name, **fields):
    return agent.ask({"command": f"rm {name}"}, **fields)


def expect_rows(page, *names):
    expect(page.locator(".request-row .summary")).to_have_text([f"Bash rm {name}" for name in names])


def test_a_request_that_arrives_is_never_the_one_under_the_key(visit, agent, reviewer, supervisor):
    page = visit(reviewer)
    read = remove(agent, "read")
    expect_rows(page, "read")
    page.keyboard.press("a")  # Nothing was open, and nothing has opened by itself.
    page.keyboard.press("j")
    expect(page.locator(".source")).to_have_text("rm read")

    urgent = remove(agent, "urgent", timeout_seconds=300)
    expect_rows(page, "urgent", "read")
    expect(page.locator(".settling")).to_have_count(0)
    page.wait_for_timeout(500)
    page.keyboard.press("a")
    expect(page.get_by_text("to use it, once.")).to_be_visible()
    page.keyboard.press("a")  # A second press finds the same request, now settled.

    # Nor does the next one move up when somebody else decides the open one.
    taken = remove(agent, "taken")
    page.get_by_role("link", name="rm taken").click()
    expect(page.locator(".source")).to_have_text("rm taken")
    ok(supervisor.reject(taken))
    expect(page.get_by_text("The call was not allowed to run.")).to_be_visible()
    page.keyboard.press("a")

    # A slip of the finger straight after j, a held key, and keys that are switched off.
    press = (
        "(options) => document.body.dispatchEvent(new KeyboardEvent('keydown', {bubbles: true, ...options}))"
    )
    page.evaluate(f"['j', 'a'].forEach((key) => ({press})({{key}}))")
    expect(page.locator("#pane:not([inert]) .source")).to_have_text("rm urgent")
    page.wait_for_timeout(500)
    page.evaluate(press, {"key": "a", "repeat": True})
    page.keyboard.press("?")
    page.get_by_label("Use these keys").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    page.wait_for_timeout(300)
    assert (agent.read(read)["status"], history(urgent)) == ("approved", ["submitted"])


def test_leaving_and_coming_back_never_opens_another_request(visit, agent, reviewer):
    remove(agent, "read")
    page = visit(reviewer)
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    remove(agent, "urgent", timeout_seconds=300)
    page.keyboard.press("e")
    expect(page.get_by_label("command text")).to_be_visible()
    page.go_back()
    expect(page.locator(".source")).to_have_text("rm read")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()

    page.evaluate("window.neverReloaded = true")
    page.get_by_role("link", name="Skip to content").press("Enter")
    change_person(reviewer.model, teams=[], actor=None)
    expect(page.get_by_text("This request is no longer yours to see")).to_be_visible()
    assert page.evaluate("window.neverReloaded")


def test_arrivals_are_announced_on_any_tab_and_a_double_tap_approves_nothing(visit, agent, reviewer):
    page = visit(reviewer, "/?tab=history", viewport=PHONE)
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    page.evaluate("""() => {
        localStorage["sayso.notify"] = true;
        document.hasFocus = () => false;
        window.Notification = function (title, {body}) { document.body.dataset.announced = body; };
    }""")
    remove(agent, "new")
    expect(page.locator("body")).to_have_attribute("data-announced", "Medium: deploy-bot")

    page.get_by_role("link", name="For me").click()
    expect(page).to_have_url(re.compile("tab=mine"))
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    expect(page.locator(".settling")).to_have_count(0)
    assert not page.evaluate("""() => new Promise((resolve) => {
        new MutationObserver(() => {
            const approve = document.getElementById("approve");
            const {x, y, width, height} = approve.getBoundingClientRect();
            resolve(document.elementFromPoint(x + width / 2, y + height / 2) === approve);
        }).observe(document.getElementById("pane"), {childList: true});
        document.querySelector(".request-row > a").click();
    })""")
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_role("link", name="Back to the inbox").click()
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


def test_rows_do_not_move_under_the_pointer(visit, agent, reviewer, supervisor):
    first, _, third = (remove(agent, name) for name in ("first", "second", "third"))
    page = visit(reviewer, f"/requests/{third['id']}/")
    page.get_by_role("checkbox", name="rm second").check()
    ok(supervisor.reject(first))
    remove(agent, "urgent", timeout_seconds=300)
    expect(page.locator(".request-row.gone")).to_have_count(1)
    expect_rows(page, "first", "second", "urgent", "third")

    page.mouse.move(900, 300)
    expect_rows(page, "urgent", "second", "third")
    expect(page.get_by_role("checkbox", name="rm second")).to_be_checked()
    expect(page.locator("[aria-current=true]")).to_contain_text("rm third")

    # Over the empty space where the next row would land.
    box = page.locator(".request-row").last.bounding_box()
    page.mouse.move(200, box["y"] + box["height"] + 10)
    remove(agent, "late")
    expect(page.get_by_role("button", name="Show new")).to_be_visible()
    expect_rows(page, "urgent", "second", "third")
    page.mouse.move(900, 300)
    expect_rows(page, "urgent", "second", "third", "late")


def test_somebody_elses_edit_is_not_swapped_in_unasked(visit, agent, reviewer, supervisor):
    request = remove(agent, "a.txt")
    page = visit(supervisor, f"/requests/{request['id']}/")
    page.get_by_role("button", name="Reject").click()
    page.keyboard.type("Half a thought")
    ok(reviewer.edit(request, HIGH))
    expect(page.get_by_text("Somebody edited this call while you were reading it.")).to_be_visible()
    expect(page.get_by_label("In your own words")).to_have_value("Half a thought")
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.locator(".source")).to_have_text("rm a.txt")
    page.get_by_role("button", name="Show the new version").click()
    expect(page.locator(".source")).to_have_text(HIGH["command"])
    assert agent.read(request)["status"] == "pending"


def test_a_page_shows_a_lost_connection_catches_up_and_ends_with_the_account(visit, server, agent, reviewer):
    remove(agent, "before")
    page = visit(reviewer)
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    server.kill()
    expect(page.get_by_text("Offline, retrying")).to_be_visible()
    page.set_viewport_size(PHONE)  # Where the inbox, and its sign, are out of sight.
    page.evaluate("document.getElementById('main').dataset.showing = 'request'")
    expect(page.get_by_text("Offline, so this may be out of date.")).to_be_visible()
    page.set_viewport_size(DESKTOP)
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    agent.url = None  # Straight into the database, as another process would write it.
    remove(agent, "meanwhile")
    server.start()
    expect_rows(page, "before", "meanwhile")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()

    change_person(reviewer.model, active=False, actor=None)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_nothing_of_a_command_is_hidden_on_a_phone(visit, agent, supervisor):
    padding = " " * 400 + "\n" * 300 + "#" + "x" * 200
    request = agent.ask({"command": f"echo '<b>\u202eok\u200b</b>'{padding}\nrm -rf data"})
    page = visit(supervisor, f"/requests/{request['id']}/", viewport=PHONE)
    expect(page.locator(".source")).to_contain_text("<b>\\u202eok\\u200b</b>")
    expect(page.locator(".source mark.risk-high")).to_have_text("rm -rf data")
    expect(page.locator(".source mark.risk-high")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Reject")).to_be_in_viewport(ratio=1)
    assert page.evaluate(
        "[...document.querySelectorAll('pre, .request-body')].every((e) => e.scrollWidth <= e.clientWidth)"
    )


@pytest.mark.parametrize(("scheme", "options"), [("light", {}), ("dark", {"viewport": PHONE})])
def test_every_page_is_accessible(visit, agent, reviewer, supervisor, admin, scheme, options):
    ok(supervisor.approve(remove(agent, "old", run="r"), standing={}))
    edit = agent.ask({"file_path": "a.py", "old_string": "a\nb", "new_string": "a\nc"}, tool="Edit", run="r")
    high = agent.ask({"command": 'if true; then rm -rf "$DIR"\u200b; fi # all'}, run="r", context={"n": 1})
    ok(reviewer.act(high, "escalate"))
    ok(supervisor.post("/agents/deploy-bot/runs/r/steer", {"text": "Careful."}))
    page = visit(supervisor, color_scheme=scheme, **options)
    for path in (
        *("/", "/?tab=history", "/?q=nothing-like-it", "/no-such-page/", f"/requests/{high['id']}/"),
        *("/agents/", "/agents/deploy-bot/", "/agents/deploy-bot/?run=r"),
        *(f"/batch/?id={edit['id']}&id={high['id']}", f"/requests/{edit['id']}/edit/"),
    ):
        page.goto(path)
        assert_accessible(page)
    page.get_by_label("new_string").fill("a\nd")
    page.get_by_role("button", name="Review the change").click()
    expect(page.get_by_text("Check your edit")).to_be_visible()
    assert_accessible(page)
    page.goto(f"/requests/{edit['id']}/")
    assert_accessible(page)
    for name in ("Reject", "Escalate", "Allow calls like this"):
        page.get_by_role("button", name=name).click()
        assert_accessible(page)
        page.keyboard.press("Escape")
    assert_accessible(visit(admin, color_scheme=scheme, **options))
