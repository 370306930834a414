"""What people do at the inbox, in a real browser against a real server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.cast import HIGH, PASSWORD, Person, ok, refusal


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def path(request):
    return f"/requests/{request['id']}/"


def test_an_agent_asks_a_person_approves_and_the_call_runs_once(visit, agent, reviewer):
    page = visit(None)
    page.fill("[name=login]", "reviewer")
    page.fill("[name=password]", PASSWORD)
    button(page, "Sign in").click()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    page.mouse.move(900, 20)
    page.evaluate("window.neverReloaded = true")

    request = agent.ask(reason="It is stale.")
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(agent.read, request, "?wait=60")
        page.get_by_role("link", name="rm notes.txt").click()
        expect(page).to_have_title("(1) Inbox · Sayso")
        expect(page.get_by_text("It is stale.")).to_be_visible()
        button(page, "Approve").click()
        assert poll.result()["status"] == "approved"
    assert ok(agent.redeem(request))["proceed"] is True
    assert refusal(agent.redeem(request)) == (409, "already_redeemed")
    expect(page.get_by_text("The approval was used.")).to_be_visible()
    expect(page).to_have_title("Inbox · Sayso")
    assert page.evaluate("window.neverReloaded")


@pytest.mark.sqlite_only
def test_an_edit_changes_one_field_and_no_other(visit, agent, reviewer):
    arguments = {
        "to": "all@example.com",
        "cc": None,
        "urgent": False,
        "parts": [[1, "2"], {"b": 1, "a": 2}],
        "body": "one\r\ntwo\0",
        "footer": "\n  sent by a bot\n",
        "thread": 9007199254740993,
    }
    request = agent.ask(arguments, tool="send_email")
    page = visit(reviewer, path(request))
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("to text").fill("team@example.com")
    button(page, "Review the change").click()
    expect(page.locator("ins")).to_have_text(["team@example.com"])
    page.get_by_label("Tell the agent why").fill("Only the team needs it.")
    button(page, "Approve the edited call").click()
    expect(page.get_by_text("Edited and approved.")).to_be_visible()

    edited = agent.read(request)
    assert repr(edited["arguments"]) == repr(arguments | {"to": "team@example.com"})
    assert "Only the team needs it." in edited["message"]
    assert ok(agent.redeem(edited))["proceed"] is True


def test_two_people_approve_and_both_pages_follow(visit, agent, reviewer, use_policy):
    use_policy("version: 1\nrules: [{name: two, match: {tool: Bash}, approvals: 2, confirm: true}]")
    colleague, request = Person("colleague", "reviewer", teams=["ops"]), agent.ask()
    first, second = visit(reviewer, path(request)), visit(colleague, path(request))
    second.get_by_label("Type CONFIRM to approve").press_sequentially("CON")
    first.get_by_label("Type CONFIRM to approve").fill("CONFIRM")
    button(first, "Approve").click()
    for page in (first, second):
        expect(page.get_by_text("1 of 2 approvals: reviewer.")).to_be_visible()
    expect(button(first, "Approve")).to_be_disabled()

    # The update has left the half-typed word and the cursor where they were.
    second.keyboard.type("FIRM\n")
    for page in (first, second):
        expect(page.get_by_text("to use it, once.")).to_be_visible()
    assert agent.read(request)["approvals"] == {"have": 2, "need": 2}


@pytest.mark.sqlite_only
def test_an_escalation_reaches_the_supervisor_live(visit, agent, reviewer, supervisor):
    request = agent.ask()
    above, below = visit(supervisor, "/?tab=escalated"), visit(reviewer, path(request), viewport=PHONE)
    button(below, "Escalate").click()
    below.get_by_label("What should they look at?").fill("Is this file still used?")
    below.get_by_role("dialog").get_by_role("button", name="Escalate").click()
    expect(below.get_by_text("the last approval needs the supervisor role")).to_be_visible()

    above.get_by_role("link", name="rm notes.txt").click()
    expect(above.get_by_text("Is this file still used?")).to_be_visible()
    button(above, "Approve").click()
    expect(below.get_by_text("supervisor approved")).to_be_visible()


@pytest.mark.sqlite_only
def test_a_batch_lists_every_call_and_leaves_what_needs_confirm(visit, agent, supervisor):
    requests = [agent.ask({"command": "rm a.txt"}), agent.ask({"command": "rm b.txt"}), agent.ask(HIGH)]
    unpicked = agent.ask({"command": "rm c.txt"})
    page = visit(supervisor)
    for request in requests:
        page.get_by_role("checkbox", name=request["arguments"]["command"]).check()
    button(page, "Review together").click()
    expect(page.locator("pre")).to_have_text(["rm a.txt", "rm b.txt", HIGH["command"]])
    button(page, "Approve 2").click()
    expect(page.get_by_text("Approved 2 requests.")).to_be_visible()
    statuses = [agent.read(each)["status"] for each in (*requests, unpicked)]
    assert statuses == ["approved", "approved", "pending", "pending"]


@pytest.mark.sqlite_only
def test_a_supervisor_steers_stops_and_resumes_a_run(visit, agent, supervisor):
    request = agent.ask(run="night-1")
    page = visit(supervisor, path(request))
    page.get_by_role("link", name="Open the run to stop or steer it").click()
    page.get_by_label("Steer it").fill("Archive it instead.")
    button(page, "Send the instruction").click()
    expect(page.get_by_text("Not yet acknowledged")).to_be_visible()
    [instruction] = agent.read(request)["instructions"]
    ok(agent.post(f"/instructions/{instruction['id']}/acknowledge"))
    expect(page.get_by_text("Acknowledged", exact=True)).to_be_visible()

    button(page, "Stop this run").click()
    button(page, "Stop now").click()
    expect(page.get_by_text("This run is stopped.")).to_be_visible()
    assert (agent.read(request)["status"], agent.ask(run="night-1")["status"]) == ("cancelled", "denied")
    page.on("dialog", lambda question: question.accept())
    button(page, "Resume this run").click()
    expect(page.get_by_text("Resumed.")).to_be_visible()
    assert agent.ask(run="night-1")["status"] == "pending"


@pytest.mark.sqlite_only
def test_a_pass_by_keyboard_alone(visit, agent, supervisor):
    names = ("approve", "reject", "escalate", "batch", "edit")
    requests = [*(agent.ask({"command": f"rm {name}.txt"}) for name in names), agent.ask(HIGH)]
    page = visit(supervisor)
    keys = page.keyboard

    def go_on_to(command):
        keys.press("j")
        expect(page.locator("#pane:not([inert]) .source")).to_have_text(command)

    def expect_notice(text):
        expect(page.locator("#toasts")).to_have_text(text)

    keys.press("?")
    expect(page.get_by_role("dialog", name="Keys and alerts")).to_be_visible()
    keys.press("Escape")
    expect(page.locator(".settling")).to_have_count(0)
    keys.press("a")
    expect_notice("Approved.")
    go_on_to("rm reject.txt")
    keys.press("r")
    keys.type("just ask: extra risk")  # Most of these letters are keys when one is not typing.
    keys.press("Control+Enter")
    expect_notice("Rejected.")
    go_on_to("rm escalate.txt")
    keys.press("s")
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect_notice("Escalated to the supervisors.")
    go_on_to("rm batch.txt")
    keys.press("x")
    keys.press("b")
    expect(button(page, "Approve 1")).to_be_visible()
    tab_to_and_press(page, "Approve 1")
    expect_notice("Approved 1 request.")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    go_on_to("rm edit.txt")
    keys.press("e")
    expect(page.get_by_label("command text")).to_be_focused()
    keys.press("End")
    keys.type(".bak")
    tab_to_and_press(page, "Review the change")
    expect(page.get_by_role("heading", name="Check your edit")).to_be_visible()
    tab_to_and_press(page, "Approve the edited call")
    expect_notice("Edited and approved.")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    go_on_to("rm escalate.txt")
    go_on_to(HIGH["command"])
    expect(page.locator(".settling")).to_have_count(0)
    keys.press("a")
    keys.type("CONFIRM\n")
    expect_notice("Approved.")

    results = [agent.read(request) for request in requests]
    assert [each["status"] for each in results] == ["approved", "rejected", "pending", *["approved"] * 3]
    assert "just ask: extra risk" in results[1]["message"]
    assert results[2]["escalated"]
    assert results[4]["arguments"] == {"command": "rm edit.txt.bak"}


def tab_to_and_press(page, label):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == label:
            return page.keyboard.press("Enter")
    pytest.fail(f"Tab never reaches {label}")
