from html import unescape

import pytest
from django.urls import reverse
from django.utils.html import strip_tags
from playwright.sync_api import expect

from approvals.models import MediaOrigin, PolicyVersion
from approvals.versions import find_version
from audit.models import Entry
from policy import BUILTIN_TEXT
from tests.accounts.support import sign_in
from tests.support.cast import PASSWORD, Person
from tests.support.looks import assert_accessible_both_ways

LENIENT = "version: 1\nrules:\n  - name: tidying\n    match: {command: rm *}\n    handling: allow\n"
MISSPELT = LENIENT.replace("handling", "handeling")
STRICT = LENIENT.replace("allow", "deny")


def send(person, text, step="activate", based_on=0, **fields):
    form = {"text": text.replace("\n", "\r\n"), "step": step, "based_on": based_on, **fields}
    return sign_in(person).post("/policy/", form)


def test_activating_makes_a_version_logged_under_its_author(admin):
    assert send(admin, LENIENT, note="Tidying\0up").status_code == 302

    version = find_version()
    assert (version.text, version.author, version.note) == (LENIENT, admin.model, r"Tidying\x00up")
    assert Entry.objects.get(type="policy.activated").actor == admin.model.actor


def test_a_bad_draft_comes_back_with_its_problems_and_the_policy_stays(admin):
    response = send(admin, f"{MISSPELT}# </textarea>\n")

    assert response.status_code == 400
    assert 'data-line="5"' in response.text
    assert f"{MISSPELT}# &lt;/textarea&gt;\n</textarea>" in response.text
    assert not PolicyVersion.objects.exists()


def test_a_draft_cannot_replace_a_version_that_its_author_has_not_seen(admin, use_policy):
    use_policy(STRICT)

    response = send(admin, LENIENT, based_on=0)

    assert "Version 1 became active while you were editing" in response.text
    assert "<del>    handling: deny</del><ins>    handling: allow</ins>" in response.text
    assert find_version().text == STRICT


def test_rolling_back_adds_a_version_unless_the_page_was_stale(admin, use_policy):
    use_policy(LENIENT)
    client = sign_in(admin)

    assert "Nothing was changed" in client.post("/policy/versions/0/", {"based_on": 0}, follow=True).text
    assert find_version().number == 1
    client.post("/policy/versions/0/", {"based_on": 1})
    assert (find_version().number, find_version().text) == (2, BUILTIN_TEXT)
    assert client.get("/policy/versions/3/").status_code == 404


@pytest.mark.parametrize(
    ("path", "form", "kept"),
    [
        ("/policy/", {"text": LENIENT, "step": "activate", "based_on": 1, "note": "Why"}, LENIENT),
        ("/policy/versions/0/", {"based_on": 1}, "Roll back to version 0?"),
        ("/welcome/", {"policy": "coding", "name": "chosen-name"}, 'value="chosen-name"'),
    ],
)
def test_activating_needs_a_recent_sign_in_and_loses_nothing(admin, use_policy, path, form, kept):
    use_policy(STRICT)
    client = admin.signed_in()

    asked = client.post(path, form, headers={"Referer": path})

    assert asked.url.startswith(reverse("confirm_identity"))
    assert kept in unescape(client.post(asked.url, {"password": PASSWORD}, follow=True).text)
    assert find_version().number == 1


def test_an_auditor_reads_the_versions_and_a_reviewer_does_not(auditor, reviewer, use_policy):
    use_policy(LENIENT)

    assert "Version 1" in auditor.signed_in().get("/policy/", follow=True).text
    page = auditor.signed_in().get("/policy/versions/0/").text
    assert "The built-in policy" in page
    assert "Roll back" not in page
    for path in ("/policy/", "/policy/versions/", "/policy/versions/1/"):
        assert reviewer.signed_in().get(path).status_code == 403


@pytest.mark.sqlite_only
def test_only_an_admin_changes_or_tries_anything(db, use_policy):
    use_policy(STRICT)
    client = Person("all-but-admin", "reviewer", "supervisor", "auditor").signed_in()
    form = {"text": LENIENT, "step": "activate", "based_on": 1, "origins": "https://media.example.com"}

    for path in ("", "problems/", "try/", "backtest/", "versions/0/"):
        assert client.post(f"/policy/{path}", form).status_code == 403
    assert client.post("/settings/media/", form).status_code == 403
    assert (find_version().number, MediaOrigin.objects.count()) == (1, 0)


def test_a_backtest_shows_calls_only_to_an_admin_who_may_read_them(admin, agent):
    agent.ask({"command": "rm '<b>secret</b>'"})
    reader = Person("reader", "admin", "auditor")

    counted, listed = (
        who.signed_in().post("/policy/backtest/", {"text": LENIENT}).text for who in (admin, reader)
    )

    assert "1 loosened, 0 tightened" in counted
    assert "secret" not in counted
    assert "&lt;b&gt;secret&lt;/b&gt;" in listed


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        ({"arguments": '{"command": "rm a.txt"}'}, "Goes ahead"),
        ({"arguments": "rm a.txt"}, "Arguments: This is not JSON"),
        ({"arguments": "[]"}, "Arguments: Write a JSON object"),
        ({"tool": ""}, "Tool: This field is required"),
        ({"text": MISSPELT}, "Mend the draft"),
    ],
)
def test_trying_a_call_answers_or_says_why_not(admin, fields, answer):
    assert answer in admin.signed_in().post("/policy/try/", {"text": LENIENT, "tool": "Bash", **fields}).text


def test_trying_a_call_names_the_rule_of_each_step(admin):
    form = {"text": LENIENT, "tool": "Bash", "arguments": '{"command": "rm notes.txt; shipit \'<b>\'"}'}
    shown = " ".join(strip_tags(admin.signed_in().post("/policy/try/", form).text).split())
    assert (
        "rm notes.txt Allowed by the rule tidying shipit &#x27;&lt;b&gt;&#x27; Held as medium risk" in shown
    )


def test_media_origins_are_saved_whole_or_not_at_all(admin):
    client = admin.signed_in()
    client.post(
        "/settings/media/", {"origins": "https://Media.example.com/\r\n\r\nhttp://files.example.com:8080"}
    )

    refused = client.post(
        "/settings/media/", {"origins": "https://a.example.com\r\nhttps://b.example.com/clips"}
    )

    assert "https://b.example.com/clips is not an origin" in refused.text
    assert list(map(str, MediaOrigin.objects.all())) == [
        "http://files.example.com:8080",
        "https://media.example.com",
    ]
    client.post("/settings/media/", {"origins": ""})
    assert not MediaOrigin.objects.exists()


@pytest.mark.sqlite_only
def test_an_admin_edits_tries_backtests_activates_and_rolls_back(visit, agent):
    agent.ask()
    page = visit(Person("owner", "admin", "supervisor"), "/policy/")
    editor = page.get_by_label("Draft", exact=True)

    editor.fill(MISSPELT)
    expect(page.locator("#gutter .wrong")).to_have_text("5")
    page.get_by_role("link", name="Line 5").click()
    assert editor.evaluate("text => text.selectionStart") == len(MISSPELT) - 1
    assert_accessible_both_ways(page)

    editor.fill(LENIENT)
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#verdict")).to_contain_text("tidying")
    page.get_by_role("button", name="Backtest").click()
    expect(page.get_by_role("link", name="rm notes.txt")).to_be_visible()
    assert_accessible_both_ways(page)

    page.get_by_role("button", name="Review and activate").click()
    expect(page.locator("#backtest")).to_contain_text("1 loosened")
    assert_accessible_both_ways(page)
    page.get_by_label("What changed").fill("Tidying goes ahead")
    page.keyboard.press("Enter")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_label("What changed")).to_have_value("Tidying goes ahead")
    page.get_by_role("button", name="Activate", exact=True).click()
    expect(page.get_by_text("Version 1 is active.")).to_be_visible()
    assert (find_version().text, agent.ask()["status"]) == (LENIENT, "approved")

    page.get_by_role("link", name="Versions").click()
    assert_accessible_both_ways(page)
    page.get_by_role("link", name="Version 0").click()
    page.get_by_role("button", name="Roll back to this version").click()
    assert_accessible_both_ways(page)
    page.get_by_role("button", name="Roll back", exact=True).click()
    expect(page.get_by_text("Version 2 is active, with")).to_be_visible()
    page.goto("/policy/")
    expect(editor).to_have_value(BUILTIN_TEXT)
    page.goto("/settings/media/")
    assert_accessible_both_ways(page)


@pytest.mark.sqlite_only
def test_a_draft_outlasts_reloads_other_peoples_changes_and_signing_out(visit, admin, use_policy):
    page = visit(admin, "/policy/")
    editor, draft = page.get_by_label("Draft", exact=True), f"\n{LENIENT}"
    page.get_by_role("link", name="Coding agent").click()
    expect(page.get_by_text("Not active yet")).to_be_visible()
    assert editor.input_value().startswith("# Coding agent")

    editor.fill(draft)
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="Operations agent").click()
    use_policy(STRICT)
    page.reload()
    expect(editor).to_have_value(draft)

    page.get_by_role("button", name="Review and activate").click()
    expect(page.get_by_role("alert")).to_contain_text("Version 1 became active")
    page.get_by_role("button", name="Back to editing").click()
    expect(editor).to_have_value(draft)

    cookies = page.context.cookies()
    page.context.clear_cookies(name="sayso_session")
    page.get_by_role("button", name="Backtest").click()
    expect(page.locator("#backtest")).to_contain_text("signed out")
    page.context.add_cookies(cookies)
    page.reload()
    expect(editor).to_have_value(draft)

    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Discard").click()
    page.reload()
    expect(editor).to_have_value(STRICT)
