"""Nothing that somebody typed or chose is lost on the way from one page to the next."""

import re

import pytest
from playwright.sync_api import expect

from accounts.sessions import end_sessions
from tests.approvals.views.test_batch_page import seen
from tests.approvals.views.test_edit_page import post, preview
from tests.approvals.views.test_in_browser import button, path
from tests.support.cast import HIGH, PASSWORD, Bot, ok
from tests.support.looks import assert_accessible_both_ways


def sign_in(page):
    page.fill("[name=login]", "supervisor@example.com")
    page.fill("[name=password]", PASSWORD)
    button(page, "Sign in").dblclick()


def test_values_keep_their_names_when_a_colleague_removes_an_argument(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    request = agent.ask({"description": "Tidy", "command": "rm notes.txt"})
    ok(colleague.edit(request, {"command": "rm notes.txt"}))
    page = post(reviewer, request, "review", **{"value-0": "Tidy up", "value-1": "rm b.txt"})
    assert "Somebody else edited" in page
    fields = re.findall(
        r'<label for="value-\d">.*?"ltr">(\w+)<.*?<textarea.*?>\n(.*?)</textarea>', page, re.DOTALL
    )
    assert fields == [("description", "Tidy up"), ("command", "rm b.txt")]


def test_an_edit_shows_its_own_risk_and_ends_in_the_inbox_if_it_changes_team(agent, reviewer, use_policy):
    use_policy("version: 1\ntiers: {high: {team: security}}")
    request, form = agent.ask(), {"value-0": HIGH["command"]}
    assert "risk-medium" not in post(reviewer, request, "review", **form)
    page = post(reviewer, request, "send", **preview(reviewer, request, **form))
    assert "It has moved to another team" in page
    assert "Nothing is waiting for you" in page


def test_a_partly_refused_batch_keeps_its_reason_and_the_way_back(agent, reviewer):
    form = {"decision": "approve", "approve": seen(agent.ask(), agent.ask(HIGH)), "reason": "Checked twice."}
    page = reviewer.signed_in().post("/batch/?tab=open&q=rm", form).text
    assert "Checked twice.</textarea>" in page
    assert 'action="/batch/?tab=open&amp;q=rm"' in page


def test_a_test_mail_leaves_unsaved_preferences_in_the_form(reviewer, settings):
    settings.EMAIL_ENABLED = True
    client = reviewer.signed_in()
    saved = client.get("/settings/notifications/").context["form"].initial["topics"]
    page = client.post("/settings/notifications/test/", {"topics": ["request.expired"]})
    assert "not saved yet" in page.text
    assert re.findall(r'name="topics" value="(\S+)"[^>]* checked', page.text) == ["request.expired"]
    assert (
        client.get("/settings/notifications/").context["form"].initial["topics"]
        == saved
        != ["request.expired"]
    )


def test_times_say_that_they_are_utc_if_the_browsers_zone_is_unknown(agent, reviewer):
    client, request = reviewer.signed_in(), agent.ask()
    for zone, is_marked in (("Mars/Olympus", True), ("Asia/Calcutta", False)):
        client.cookies["sayso_zone"] = zone
        assert (" UTC</time>" in client.get(path(request)).text) is is_marked


def test_a_runs_page_shows_failures_and_stops_and_keeps_the_reader_there(agent, supervisor):
    client, page = supervisor.signed_in(), "/agents/deploy-bot/?run=r1"
    request = agent.ask(run="r1")
    ok(supervisor.approve(request, standing={}))
    ok(agent.redeem(request))
    ok(agent.act(request, "outcome", status="failed"))
    [standing] = ok(supervisor.get("/standing-approvals"))["results"]
    revoked = client.post(f"/standing-approvals/{standing['id']}/revoke/", {"next": "/agents/deploy-bot/"})
    assert revoked.url == "/agents/deploy-bot/"
    for address, reason in ((page, "Wrong table"), ("/agents/", "Outage"), (f"{page}0", "Another run")):
        client.post(address, {"action": "stop", "text": reason})
    client.post(page, {"action": "resume"})

    shown = client.post(page, {"action": "steer", "text": "  "}, follow=True).text
    assert "Nothing was sent" in shown
    words = re.findall(
        r">(Resume|Stop|Failed|Redeemed|Outage|Wrong table|Another run)<", shown.split("Timeline")[1]
    )
    assert words == ["Resume", "Stop", "Outage", "Stop", "Wrong table", "Failed"]


@pytest.mark.sqlite_only
def test_an_edit_outlasts_a_lapsed_sign_in_and_back_shows_it_again(visit, agent, supervisor):
    request = agent.ask()
    page = visit(supervisor, f"{path(request)}edit/", timezone_id="Asia/Calcutta")
    button(page, "Edit everything as JSON").click()
    page.get_by_label("Arguments").fill('{"command": "rm -rf data/imports"}')
    end_sessions(supervisor.model)
    button(page, "Review the change").click()
    sign_in(page)
    expect(page.get_by_label("Arguments")).to_have_value('{"command": "rm -rf data/imports"}')

    button(page, "Review the change").click()
    page.get_by_label("Type CONFIRM").fill("CONFIRM ")
    button(page, "Send the edit").dblclick()
    expect(page.get_by_text("Edited and approved.")).to_be_visible()
    expect(page.locator(".timeline time").first).to_have_attribute("title", re.compile("IST$"))
    page.go_back()
    expect(page.get_by_role("heading", name="Check your edit")).to_be_visible()
    assert agent.read(request)["revision"] == 2

    page.goto(path(agent.ask({"command": "rm other.txt"})))
    button(page, "Reject").click()
    page.locator("#reject-dialog textarea").fill("Half a thought")
    end_sessions(supervisor.model)
    sign_in(page)
    expect(page.locator("#reject-dialog[open] textarea")).to_have_value("Half a thought")


@pytest.mark.sqlite_only
def test_the_keys_cross_pages_and_a_batch_returns_to_the_same_list(visit, agent, reviewer):
    requests = [agent.ask({"command": f"rm note-{number}.txt"}) for number in range(52)]
    page = visit(reviewer, f"{path(requests[49])}?tab=open&q=note")
    for key, arrives in (("j", 50), ("k", 49), ("j", 50)):
        page.wait_for_load_state()
        page.keyboard.press(key)
        page.wait_for_url(f"**{path(requests[arrives])}*")
    page.keyboard.press("*")
    expect(page.locator("#selected-count")).to_have_text("2")
    page.keyboard.press("b")
    expect(page.locator(".batch-bar")).to_be_focused()
    assert page.evaluate("scrollY") == 0
    assert_accessible_both_ways(page)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Approved 2 requests.")).to_be_visible()
    expect(page.locator(".request-row")).to_have_count(50)
    expect(page.get_by_role("searchbox")).to_have_value("note")
    expect(page.locator("#tab-open")).to_have_attribute("aria-current", "page")


@pytest.mark.sqlite_only
def test_pages_that_say_live_are_and_a_lost_answer_is_cleared_up(visit, agent, supervisor):
    Bot("x" * 64)
    page = visit(supervisor, "/agents/")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    ok(supervisor.post("/agents/deploy-bot/stop", {"reason": "It loops."}))
    expect(page.locator("tbody")).to_contain_text(re.compile(r"Stopped\s+supervisor, .*It loops\."))
    supervisor.signed_in().post("/agents/", {"action": "stop", "text": "Outage."})
    expect(page.locator("[data-live=stops]")).to_contain_text(re.compile("supervisor, .*Outage"))
    expect(button(page, "Resume everything")).to_be_visible()
    assert_accessible_both_ways(page)
    for scope in ("/agents/", "/agents/deploy-bot/"):
        supervisor.signed_in().post(scope, {"action": "resume"})
    expect(page.locator("#all-stopped")).to_be_hidden()

    page.goto("/?tab=history")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    page.mouse.move(900, 20)
    agent.ask({"command": "ls src"})
    expect(page.get_by_role("link", name="ls src")).to_be_visible()

    page.goto(path(agent.ask(run="r1")))
    page.route("**/requests/**", lambda route: route.abort())
    button(page, "Approve").click()
    expect(page.get_by_text("could not be reached")).to_be_visible()
    page.unroute("**/requests/**")
    expect(page.get_by_text("could not be reached")).to_be_hidden()

    page.click("#standing")
    page.locator("#standing-dialog button.primary").click()
    expect(page.locator("#toasts")).to_contain_text("with a standing approval")
    expect(page.locator(".bar")).to_contain_text("Standing approval from supervisor")
    page.goto("/agents/deploy-bot/")
    button(page, "Revoke").click()
    expect(page.get_by_text("is revoked")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("deploy-bot")
