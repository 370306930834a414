"""The same expectations run on both databases."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from approvals import search
from approvals.models import ApprovalRequest, SearchText
from approvals.search import search_requests
from compliance.actions.erasure import erase_request
from compliance.verification.live import verify_live
from tests.support.cast import ok

NOTES = {
    "german": "Übersicht der Straße",
    "french": "cafe\u0301 crème",
    "chinese": "给客户退款",
    "japanese": "ガイド",
    "russian": "Возврат ДЕНЕГ",
    "signs": "50%_off a\\b\0c",
    "hidden": "zero\u200bwidth  \uff26\uff35LL",
}
FINDS = {
    "german": ["übersicht", "UBERS", "strasse", '"der  straße"', "bersi der", "ub st"],
    "french": ["café", "CAFE", "creme", "fe me"],
    "chinese": ["客户", "款", "客户退款", "退款 客"],
    "japanese": ["ガ", "ｶﾞｲﾄﾞ"],
    "russian": ["возврат", "денег", "зв", "д"],
    "signs": ["%", "0%_o", "a\\b"],
    "hidden": ["zerowidth", "ul wi", '"width full"'],
    None: [
        "户客",
        "客款",
        "カ",
        "q",
        "zq",
        "зв ub",
        "зв café",
        "5_%",
        '"straße der"',
        "\u200b",
        'x"y',
        "NEAR(a",
        "a* OR b",
        "übersicht café",
    ],
}


def find(text, **options):
    return {each.run for each in search_requests(ApprovalRequest.objects.all(), text, **options)}


def test_parts_of_words_are_found_in_any_case_accent_and_script(agent, monkeypatch):
    for name, note in NOTES.items():
        agent.ask({"items": [{"note": note}]}, tool="write", run=name)
    for common in (search.COMMON, 1):
        monkeypatch.setattr(search, "COMMON", common)
        for name, texts in FINDS.items():
            for text in texts:
                assert find(text) == find(text, indexed=False) == {name} - {None}, text
        assert find("rit deploy") == set(NOTES)


def test_edited_call_is_found_by_both_its_versions(agent, reviewer):
    ok(reviewer.edit(agent.ask({"command": "rm first.txt"}, run="it"), {"command": "rm second.txt"}))
    assert find("first") == find("second") == {"it"}
    assert verify_live().problem == ""


def test_it_reads_what_its_help_says_and_no_more(agent):
    read = {name: f"zebra-{name}" for name in ("reason", "impact", "on_behalf_of", "run")}
    unread = {"facts": {"cwd": "/srv/okapi"}, "context": {"said": "okapi"}}
    request = agent.ask({"command": "ls"}, attempt="an attempt", **read, **unread)
    ok(agent.act(request, "outcome", status="failed", summary="okapi"))
    assert (find(" ".join(read.values())), find("okapi")) == ({"zebra-run"}, set())


def test_search_neither_finds_nor_confirms_a_secret_or_a_sensitive_value(agent, use_policy):
    use_policy("version: 1\ntools: {pay: {sensitive: [iban]}}")
    arguments = {"iban": "DE02120300000000202051", "url": "postgres://app:Tr0ub4dor-x9@db/shop"}
    agent.ask(arguments, tool="pay", run="it")
    assert find("iban db/shop") == {"it"}
    for text in ("DE021203", "Tr0ub4dor", "secret", "sensitive"):
        assert find(text) == set(), text


def test_changed_text_is_reported(agent):
    agent.ask()
    SearchText.objects.update(text="nothing")
    assert verify_live().problem.endswith("in `search_text.text`.")


@pytest.mark.sqlite_only
def test_erasure_leaves_no_trigram_in_sqlites_index(agent, monkeypatch):
    monkeypatch.setattr(search, "PAGES_MERGED_AT_ONCE", 1)

    def is_stored():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT block FROM approvals_trigrams_data UNION SELECT term FROM approvals_trigrams_idx"
            )
            return any("ѫ".encode() in bytes(block) for (block,) in cursor.fetchall())

    for number in range(12):
        words = " ".join(f"{number * 997 + each:x}" for each in range(0, 40_000, 37))
        agent.ask({"text": words}, tool="note", run="kept")
        if number == 3:
            request = agent.ask({"command": "ls ѫѫѫ aѫѫ"}, attempt="an attempt")
    assert is_stored()
    erase_request(request["id"], actor=None, reason="Asked to")
    assert not is_stored()
    assert (find("ѫѫѫ"), find("note")) == (set(), {"kept"})


@pytest.mark.sqlite_only
def test_sqlite_reads_no_text_for_two_letters_that_none_holds(agent):
    agent.ask()
    with CaptureQueriesContext(connection) as queries:
        assert find("þð") == find("deploy þð") == set()
    assert {"approvals_searchtext" in query["sql"] for query in queries} == {False}


def test_each_database_answers_from_its_index(agent):
    agent.ask()
    with CaptureQueriesContext(connection) as queries:
        assert find("needle") == set()
    [query] = queries
    with connection.cursor() as cursor, transaction.atomic():
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute(f"EXPLAIN {'QUERY PLAN' * (connection.vendor == 'sqlite')} {query['sql']}")
        assert "_trigrams" in str(cursor.fetchall())
