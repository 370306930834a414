import pytest
from playwright.sync_api import expect

from tests.support.cast import ok

pytestmark = pytest.mark.sqlite_only


def open_dialog(visit, reviewer, request):
    page = visit(reviewer, f"/requests/{request['id']}/")
    page.locator("#standing").click()
    return page, page.locator("dialog[open]")


def test_the_dialog_says_what_will_and_will_not_be_covered(visit, agent, reviewer):
    _, dialog = open_dialog(visit, reviewer, agent.ask({"command": "rm tmp/a.txt && git push origin topic"}))
    for words in ("rm", "tmp", "origin", "topic", "credentials, wildcards"):
        expect(dialog).to_contain_text(words)


def test_a_reviewer_chooses_which_arguments_of_a_plain_tool_must_stay(visit, agent, reviewer):
    def send(**arguments):
        return agent.ask(arguments, tool="send_note", run="r1")

    page, dialog = open_dialog(visit, reviewer, send(to="ops", text="First"))
    dialog.get_by_label("text", exact=True).uncheck()
    dialog.locator(".primary").click()
    expect(page.get_by_text("to use it, once.")).to_be_visible()
    assert len(ok(reviewer.get("/standing-approvals"))["results"]) == 1
    assert send(to="ops", text="Second")["cause"] == "standing_approval"
    assert send(to="everyone", text="Second")["status"] == "pending"


def test_an_environment_that_the_agents_record_does_not_list_is_shown_as_its_claim(visit, agent, reviewer):
    page = visit(reviewer, f"/requests/{agent.ask(environment='sandbox-7')['id']}/")
    expect(page.get_by_role("heading", name="sandbox-7")).to_contain_text("its own claim")
