import pytest
from django.utils import timezone

from audit.checkpoints import verifier_key
from audit.filters import Filter
from compliance.actions.erasure import erase_request
from compliance.exports.builder import ExportBuilder
from core.errors import Conflict
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.exports import Zip, header


def test_whole_export_holds_every_entry_and_replays(story, export):
    zip = export()
    assert [line["header"] for line in zip.entries] == [entry.header for entry in logged()]
    assert verifier_key().open(zip.files["checkpoint"].decode()).size == len(zip.entries)
    found = zip.verify()
    assert (found.requests, found.ran) == (len(story), 6)


def test_table_says_who_asked_who_decided_and_what_ran(story, export):
    rows = {row["Request"]: row for row in export().rows}
    assert list(rows) == [request["id"] for request in story.values()]
    assert [row["Status"] for row in rows.values()] == [
        *("redeemed", "redeemed", "redeemed", "rejected", "denied", "redeemed", "redeemed"),
        *("approved", "redeemed", "cancelled", "expired", "pending"),
    ]
    edited = rows[story["edited"]["id"]]
    assert (edited["Agent"], edited["Decided by"], edited["Risk"]) == ("deploy-bot", "supervisor", "high")
    assert edited["Arguments asked for"] == '{"command":"rm edited.txt"}'
    assert edited["Arguments that ran"] == '{"command":"rm -rf data/imports"}'
    assert rows[story["twice"]["id"]]["Decided by"] == "reviewer, supervisor"
    assert rows[story["approved"]["id"]]["Decisions"] == "reviewer: approve, revision 1, token (Fine by me)"
    assert rows[story["expired"]["id"]]["Decided by"] == ""


def test_filtered_export_has_every_header_but_only_the_matching_content(story, export):
    zip = export(agent="other-bot")
    assert len(zip.entries) == len(logged())
    assert {header(line)["tags"]["agent"] for line in zip.entries if line["payload"]} == {"other-bot"}
    assert [header(line)["type"] for line in zip.related] == ["policy.activated"]
    assert not any(b"Tidying" in content for content in zip.files.values())
    assert zip.verify().requests == 1


def test_each_filter_selects_whole_requests(story, export):
    cases = [
        ({"person": "Supervisor"}, ["edited", "escalated", "twice"]),
        ({"risk": "high"}, ["edited"]),
        ({"tool": "send_email", "team": "ops"}, ["twice"]),
        ({"type": "request.rejected"}, ["rejected"]),
        ({"request": story["standing"]["url"]}, ["standing"]),
        ({"environment": "nowhere"}, []),
    ]
    for terms, names in cases:
        zip = export(**terms)
        assert [row["Request"] for row in zip.rows] == [story[name]["id"] for name in names]
        assert all(row["Arguments asked for"] for row in zip.rows)
        assert zip.verify().requests == len(names)


def test_export_without_content_holds_no_words_and_still_replays(story, export):
    zip = export(content=False, since=story["standing"]["created_at"])
    assert not any(line["payload"] or line["salt"] for line in zip.entries + zip.related)
    assert not any(b"npm" in content or b"example.com" in content for content in zip.files.values())
    assert zip.verify().ran == 1


@pytest.mark.sqlite_only
def test_period_may_begin_or_end_anywhere(story, export):
    for moment in sorted({entry.time for entry in logged()})[::3]:
        before, after = export(until=moment.isoformat()), export(since=moment.isoformat())
        assert before.verify().entries + after.verify().entries == len(logged())
    assert export(since="2999").verify().entries == 0


def test_period_that_begins_between_approval_and_use_carries_the_approval(agent, reviewer, clock, export):
    ok(reviewer.approve(request := agent.ask()))
    clock(seconds=10)
    ok(agent.redeem(request))
    zip = export(since=timezone.now().isoformat())
    assert [header(line)["type"] for line in zip.related] == [
        *("agent.created", "user.created", "request.submitted", "request.decided", "request.approved")
    ]
    assert (zip.verify().ran, zip.rows[0]["Decided by"]) == (1, "reviewer")


def test_empty_log_exports_its_own_export(export):
    zip = export()
    assert header(zip.entries[0])["data"]["content"] is True
    assert zip.verify().entries == 1


def test_entries_added_during_an_export_stay_out_of_it(agent, reviewer, tmp_path):
    request = agent.ask()
    evidence = ExportBuilder(Filter(), actor=None)
    ok(reviewer.approve(request))
    zip = Zip(b"".join(evidence), tmp_path / "export.zip")
    assert (zip.verify().requests, zip.rows[0]["Status"]) == (1, "pending")


def test_erasure_during_an_export_fails_it_rather_than_leave_one_that_cannot_verify(agent):
    request = agent.ask({"command": "ls"}, attempt="an attempt")
    evidence = ExportBuilder(Filter(), actor=None)
    erase_request(request["id"], actor=None, reason="Asked to")
    with pytest.raises(Conflict, match="Export again"):
        b"".join(evidence)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=HYPERLINK(1)", "'=HYPERLINK(1)"),
        (" +1", "' +1"),
        ("-1", "'-1"),
        ("@SUM(1)", "'@SUM(1)"),
        ("\t=1", "\\t=1"),
        ("a;=1", "a\\u003b=1"),
        ('删除 "旧" файлы, می\u200cروم', '删除 "旧" файлы, می\u200cروم'),
        ("one\r\ntwo\u202e", "one\\r\\ntwo\\u202e"),
    ],
)
def test_agents_text_stays_text_in_a_spreadsheet(agent, export, text, cell):
    agent.ask(reason=text)
    zip = export()
    assert zip.files["requests.csv"].startswith(b"\xef\xbb\xbf")
    assert zip.rows[0]["Agent's reason"] == cell
    assert zip.verify().requests == 1


def test_large_and_exact_arguments_survive(agent, export):
    agent.ask({"id": 9007199254740993, "text": "\0😀" + "x" * 900_000 + "tail"}, tool="note")
    zip = export()
    cell = zip.rows[0]["Arguments asked for"]
    assert cell.startswith('{"id":9007199254740993,"text":"\\u0000😀')
    assert cell.endswith('tail"}')
    assert len(cell) < 4100
    assert zip.verify().requests == 1


def test_report_says_that_it_is_unverified_and_escapes_an_agents_text(agent, reviewer, export):
    ok(reviewer.reject(agent.ask({"command": "rm '<script>'"}), reason="<b>No</b>"))
    report = export().files["report.html"].decode()
    assert "unverified" in report
    assert "&lt;script&gt;" in report
    assert "<script>" not in report
    assert "<b>" not in report
