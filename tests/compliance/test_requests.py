"""Audit's list of requests, and exports by the same filters."""

import json

import pytest
from django.db import connection
from playwright.sync_api import expect

from accounts.actions.observation import start_observing
from approvals.actions.absences import start_absence
from audit.checkpoints import verifier_key
from compliance.verification.offline import verify_export
from core.errors import LogError
from policy import ready_policies
from tests.approvals.deciding import OWNERS_POLICY
from tests.approvals.test_terminal import ASKING, attended
from tests.approvals.test_undoable import delete_data
from tests.support.cast import Bot, Person, ok, refusal
from tests.support.database import logged

POLICY = """
version: 1
rules:
  - {name: refunds, match: {tool: issue_refund}, role: reviewer, confirm: false, approvals: 2}
"""


@pytest.fixture
def sam(db):
    return Person("sam", "reviewer", teams=["ops"])


@pytest.fixture
def work(agent, sam, reviewer, supervisor, use_policy):
    use_policy(POLICY)
    asked = {}

    def ask(name, arguments, **fields):
        asked[name] = agent.ask(arguments, run=name, **fields)
        return asked[name]

    def refund(name, order):
        return ask(name, {"order_id": order, "amount": 49, "customer": "Zoë Müller"}, tool="issue_refund")

    ok(agent.redeem(ok(reviewer.approve(ok(sam.approve(refund("first", 4711)))))))
    ok(agent.redeem(ok(supervisor.approve(ok(reviewer.approve(refund("others", 4712)))))))
    ok(reviewer.reject(ok(sam.approve(refund("overruled", 4713)))))
    ok(sam.reject(refund("rejected", 4714)))
    ok(sam.approve(ask("granting", {"command": "npm install"}), standing={}))
    ask("standing", {"command": "npm install"}, attempt="an attempt")
    ask("allowed", {"command": "ls"}, attempt="another attempt")
    return asked


def listed(auditor, query=""):
    return ok(auditor.get(f"/audit/requests?{query}"))["results"]


def test_list_and_export_answer_the_same_filters(work, auditor, export):
    for terms, names in [
        ({"q": "refund order 4711"}, ["first"]),
        ({"q": "zoe muller", "status": "rejected"}, ["overruled", "rejected"]),
        ({"approved_by": "Sam"}, ["first", "overruled", "granting", "standing"]),
        ({"person": "sam", "type": "request.approved"}, ["first", "overruled", "granting", "standing"]),
        ({"approved_by": "sam", "how": "person"}, ["first", "overruled", "granting"]),
        ({"approved_by": "sam", "q": "refun", "since": work["others"]["created_at"]}, ["overruled"]),
        ({"how": "standing_approval"}, ["standing"]),
        ({"how": "policy", "team": "ops"}, ["allowed"]),
        ({"how": "slack"}, []),
        ({"person": "supervisor", "tool": "issue_refund"}, ["others"]),
    ]:
        query = "&".join(f"{name}={value}" for name, value in terms.items())
        assert [row["run"] for row in listed(auditor, query)] == names[::-1], terms
        zip = export(**terms)
        assert [row["Run"] for row in zip.rows] == names, terms
        unchecked = " ".join(zip.verify().unchecked)
        assert ("cannot be proved offline" in unchecked) == ("q" in terms)
    found = ok(auditor.get("/audit/entries?person=sam&type=request.approved"))["results"]
    assert [entry["tags"]["run"] for entry in found] == ["standing", "granting", "first"]


def test_row_names_every_approver_and_pages_miss_nothing(work, auditor, django_assert_max_num_queries):
    rows, path = {}, "/audit/requests?limit=3"
    while path:
        with django_assert_max_num_queries(10):
            page = ok(auditor.get(path))
        rows |= {row["run"]: row for row in page["results"]}
        path = page["next"] and page["next"].partition("/api/v1")[2]
    assert list(rows) == list(work)[::-1]
    told = {
        name: ([(each["by"], *each["how"]) for each in row["approvals"]], row["rejected_by"], row["ran"])
        for name, row in rows.items()
    }
    assert told["first"] == ([("sam", "person"), ("reviewer", "person")], None, True)
    assert told["overruled"] == ([("sam", "person")], "reviewer", False)
    assert told["standing"] == ([("sam", "standing_approval")], None, True)
    assert told["allowed"] == ([(None, "policy")], None, True)


def test_every_other_way_of_approving_is_told_apart(agent, auditor, supervisor, use_policy, export):
    dev, friend = Person("dev", "reviewer", teams=["ops"]), Person("friend")
    laptop = Bot("laptop", owner=dev, personal=True)
    use_policy(OWNERS_POLICY)
    start_absence(actor=dev.model, stand_in=friend.model, ends_at=None)
    asked = {"stand_in": ok(friend.approve(laptop.ask()))}
    use_policy(ASKING)
    asked["terminal"] = attended(laptop)
    use_policy(next(each.text for each in ready_policies() if each.name == "coding"))
    asked["copy"] = delete_data(agent, {"id": "3f9a1c20", "build_output": []})
    start_observing(agent.model, days=1, actor=None)
    asked["observed"] = agent.ask({"command": "git push --force"})
    for how, words in {
        "stand_in": "friend: in person, as a stand-in (for dev)",
        "terminal": "left to the terminal",
        "copy": "by policy, as a copy was saved",
        "observed": "let through by observe mode",
    }.items():
        [row] = listed(auditor, f"how={how}")
        assert (row["id"], row["approvals"][0]["how"][-1]) == (asked[how]["id"], how)
        zip = export(how=how)
        assert ([row["How approved"] for row in zip.rows], zip.verify().requests) == ([words], 1)
        assert auditor.signed_in().get(f"/audit/requests/{row['id']}/").status_code == 200
    assert listed(auditor, "how=terminal")[0]["ran"] is None
    assert "standing in for dev" in auditor.signed_in().get("/audit/").text


def test_standing_approval_is_not_its_givers_decision_in_an_export(work, export):
    zip = export(approved_by="sam")
    first, *_, standing = zip.rows
    assert [first[name] for name in ("Policy", "Approvals needed", "Approved in person by")] == [
        *("default", "2 reviewer in ops", "sam, reviewer")
    ]
    assert [standing[name] for name in ("Approved in person by", "Decided by", "How approved")] == [
        *("", "", "sam: by a standing approval")
    ]
    report = zip.files["report.html"].decode()
    assert "where sam approved" in report
    assert "4, of which people decided 3" in report


def test_export_by_approver_that_leaves_a_request_out_is_unsound(work, export):
    zip = export(approved_by="sam")
    heading, _, *rest = zip.files["requests.csv"].splitlines(keepends=True)
    zip.files["requests.csv"] = b"".join([heading, *rest])
    with pytest.raises(LogError, match="leaves it out"):
        zip.verify()


def test_export_by_text_holds_no_other_content_and_keeps_the_text_out_of_the_log(work, export):
    zip = export(q="Müller 4711")
    assert not any(b"npm" in content or b'order_id\\":4712' in content for content in zip.files.values())
    assert "ller" not in logged(type="log.exported")[0].header
    assert "the call holds 'Müller 4711'" in zip.verify().facts["Scope"]
    assert b"cannot be proved offline" in zip.files["report.html"]
    zip.manifest["search"]["q"] = "Müller"
    with pytest.raises(LogError, match="malformed"):
        zip.verify()


@pytest.mark.sqlite_only
def test_emptied_index_hides_nothing_from_an_export(work, export, auditor):
    connection.cursor().execute("INSERT INTO approvals_trigrams (approvals_trigrams) VALUES ('delete-all')")
    try:
        assert (listed(auditor, "q=4711"), len(export(q="4711").rows)) == ([], 1)
    finally:
        connection.cursor().execute(
            "INSERT INTO approvals_trigrams (rowid, text) SELECT id, text || '  ' FROM approvals_searchtext"
        )


def test_mistyped_name_is_refused_rather_than_exported_as_nothing(work, auditor):
    response = auditor.get("/audit/export?tool=refund")
    assert refusal(response) == (400, "invalid")
    assert "Did you mean 'issue_refund'?" in response.json()["detail"]
    assert auditor.signed_in().post("/audit/export/", {"run": "nope"}).status_code == 400
    assert refusal(auditor.get("/audit/requests?person=sam&approved_by=sam")) == (400, "invalid")
    assert not logged(type="log.exported")


@pytest.mark.sqlite_only
def test_spreadsheet_shows_what_was_sent(agent, export):
    sent = ["UPDATE t SET a=1;-- fix", "a;--cmd|' /C calc'!A0", "a;=1"]
    for run, query in zip(("007", "7", "1e5"), sent, strict=True):
        agent.ask({"query": query}, tool="note", run=run)
    rows = (evidence := export()).rows
    assert [row["Run"] for row in rows] == ["'007", "7", "'1e5"]
    cells = [row["Arguments asked for"] for row in rows]
    assert [json.loads(cell)["query"] for cell in cells] == sent
    assert [";" in cell for cell in cells] == [True, False, False]
    assert evidence.verify().requests == 3


def test_auditor_finds_who_allowed_the_refund_and_all_that_sam_approved(work, auditor, visit):
    page = visit(auditor, "/audit/")
    rows = page.locator(".audited tbody tr")
    page.get_by_label("Text").fill("refund order 4711")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    expect(rows.locator(".who > div")).to_have_text(["sam in person", "reviewer in person"])
    expect(rows.locator(".result")).to_have_text("Ran")
    rows.get_by_role("link").click()
    expect(page.get_by_text("Zoë Müller").first).to_be_visible()
    page.get_by_role("link", name="Request approved").click()
    expect(page.get_by_role("link", name="issue_refund")).to_contain_text("4711")

    page.goto("/audit/")
    page.get_by_label("Approved by").select_option("sam")
    page.get_by_role("button", name="Past 7 days").click()
    expect(rows.locator(".who > div:first-child")).to_have_text(
        ["sam's standing approval", *["sam in person"] * 3]
    )

    # The export takes the form as it stands, though Search was not pressed.
    page.get_by_label("How approved").select_option("person")
    page.get_by_label("Pick the first day").fill("2020-03-04")
    page.get_by_role("button", name="Export evidence").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    found = verify_export(download.value.path(), verifier_key())
    assert (found.requests, found.facts["Scope"][:12]) == (3, "from 2020-03")
