import hashlib
from pathlib import Path

import pytest

from core.counts import as_measured
from policy import Handling, builtin_policy, load_policy
from risk import Call, Risk
from risk.sql.counts import label_targets

DELETE = "DELETE FROM carts WHERE old"
PLACE = "database shop on db:5432"


def judge(text, policy=None, **facts):
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    facts = {"database": "shop", "host": "db:5432", "counted_for": digest} | facts
    return (policy or builtin_policy()).judge(Call("query", {"sql": text}, facts, agent="shop-sql"))


def change(action, table, rows, by="statement", **more):
    return {"action": action, "table": table, "rows": {"$count": rows}, "by": by, **more}


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        (
            [change("delete", "carts", 9278, of=10000), change("delete", "cart_lines", 27825, "cascade")],
            "Deletes 9,278 of 10,000 rows in carts, and 27,825 in cart_lines by cascade",
        ),
        (
            [change("delete", "carts", 0, of=5), change("delete", "cart_lines", 0, "cascade")],
            "Deletes 0 of 5 rows in carts",
        ),
        (
            [change("delete", "a", 1), change("update", "b", 2, "cascade"), change("insert", "c", 3, "rollback")],
            "Deletes 1 row in a, adds 3 rows in c as a rolled-back run showed, and changes 2 rows in b by cascade",
        ),
        (
            [change("empty", "a", 20), change("empty", "b", 0, "cascade")],
            "Removes all 20 rows in a, and 0 in b by cascade",
        ),
    ],
)  # fmt: skip
def test_counts_are_the_first_thing_that_a_reviewer_reads(changes, sentence):
    assert (
        judge(DELETE, changes=changes).findings[0].message == f"{sentence}. Counted by the caller in {PLACE}."
    )


def test_a_long_list_of_tables_ends_with_the_sum_of_the_rest():
    changes = [change("delete", f"t{number}", number) for number in range(1, 17)]
    assert "5 in t5, and reaches 9 more elsewhere." in judge(DELETE, changes=changes).findings[0].message


def test_counts_raise_the_risk_and_never_lower_it():
    insert, added = "INSERT INTO carts VALUES (1)", change("insert", "carts", 1)
    assert judge(insert, changes=[added]).risk is Risk.MEDIUM
    assert judge(insert, changes=[added, change("delete", "old", 5, "rollback")]).risk is Risk.HIGH
    assert judge(DELETE, changes=[change("delete", "carts", 0)]).risk is Risk.HIGH
    assert judge("GRANT ALL ON carts TO PUBLIC", changes=[added]).risk is Risk.FORBIDDEN


def test_a_write_that_was_not_counted_says_so():
    assert judge(DELETE, uncounted="counting took too long").findings[0].message == (
        f"Nothing limits what this changes in {PLACE}. It was not counted, because counting took too long."
    )


@pytest.mark.parametrize("changes", [[], "many", [3], [{"action": []}], [change("delete", "a", 1, of="2")]])
def test_counts_of_another_shape_are_no_counts(changes):
    assert judge(DELETE, changes=changes).findings[0].code == "sql-uncounted"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DELETE FROM a WHERE true", "Deletes every row of a: its WHERE leaves no row out."),
        ("DELETE FROM a WHERE random() < 0.1", "May delete every row of a: its WHERE does not tell"),
        ("UPDATE a SET b = 1 WHERE id > 0 AND 1 = 0", "May change every row of a: its WHERE does not tell"),
        ("CREATE INDEX CONCURRENTLY ON a (b)", "Creates an index on a."),
    ],
)
def test_the_words_beside_a_count_claim_no_more_than_the_text_shows(text, message):
    assert judge(text).findings[1].message.startswith(message)


def test_the_documented_rules_pass_small_changes_and_raise_what_has_no_ceiling():
    example = Path("docs/integrations/sql.md").read_text(encoding="utf-8").split("```yaml")[1].split("```")[0]
    policy = load_policy(f"version: 1{example}")
    for rows, handling in ((10, Handling.NOTIFY), (11, Handling.REVIEW)):
        changes = [change("update", "a", rows)]
        assert judge("UPDATE a SET b = 1 WHERE c", policy, rows=rows, changes=changes).handling is handling
    for text in ("CALL tidy()", "DO $$ BEGIN DELETE FROM a WHERE b; END $$", "CREATE INDEX i ON a (b)"):
        assert judge(text, policy, uncounted="it is opaque").requirements.confirm


@pytest.mark.parametrize(
    ("match", "reached", "is_denied"),
    [
        ("target: invoices", change("delete", "invoices", 3, "cascade"), True),
        ("target: invoices", change("delete", "invoices", 0, "cascade"), False),
        ("target: invoices", change("empty", "invoices", 0, "cascade"), True),
        ("target: invoices", change("delete", "invoices", 3, "rollback"), True),
        ("target: invoices, operation: write", change("update", "invoices", 3, "cascade"), True),
        ("target: invoices, operation: delete", change("update", "invoices", 3, "cascade"), False),
        ("target: tax.old invoices", change("insert", 'tax."Old Invoices"', 1, "trigger"), True),
        ("target: invoices", change("delete", "approvals_decision", 1, "cascade"), True),
    ],
)
def test_a_rule_protects_a_table_that_the_statement_does_not_name(match, reached, is_denied):
    policy = load_policy(f"rules: [{{match: {{{match}}}, handling: deny}}]")
    verdict = judge(DELETE, policy, changes=[change("delete", "carts", 1), reached])
    assert verdict.handling is (Handling.DENY if is_denied else Handling.REVIEW)


def test_a_rule_protects_a_table_however_the_statement_spells_it():
    policy = load_policy("rules: [{match: {target: carts}, handling: deny}]")
    for table in ("public.carts", "carts_2020"):
        verdict = judge(f"DELETE FROM {table} WHERE old", policy, changes=[change("delete", "carts", 1)])
        assert verdict.handling is Handling.DENY


def test_a_rule_that_allows_by_table_must_name_all_that_change():
    policy = load_policy("rules: [{match: {target: [carts, lines], risk: high}, handling: allow}]")
    changes = [change("delete", "carts", 1), change("delete", "lines", 2, "cascade")]
    assert judge(DELETE, policy, changes=changes).handling is Handling.ALLOW
    changes.append(change("update", "visits", 1, "cascade"))
    assert judge(DELETE, policy, changes=changes).handling is Handling.REVIEW
    assert judge(DELETE, policy, uncounted="counting took too long").handling is Handling.REVIEW


def test_cascades_and_triggers_are_named():
    changes = [change("delete", "carts", 2), change("delete", '"Lines"', 6, "cascade")]
    changes += [change("update", "visits", 0, "cascade"), change("insert", "audit", 2, "trigger")]
    triggers = [{"name": "log", "table": "carts"}, {"name": "idle", "table": "visits"}, 7]
    verdict = judge(DELETE, changes=changes, triggers=triggers)
    targets = [target for step in verdict.steps for target in step.targets]
    labels = label_targets(targets, as_measured({"changes": changes}))
    assert labels == ["carts", '"Lines" by cascade', "audit by trigger"]
    assert "adds an estimated 2 rows in audit by trigger." in verdict.findings[0].message
    assert "may fire the trigger log on carts, and is rolled back" in verdict.findings[0].message


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ("DROP TABLE a, b", ["Drops the tables a and b."]),
        ("DROP INDEX a, b", ["Drops the indexes a and b."]),
        ("CREATE FUNCTION f() RETURNS void AS $f$ BEGIN PERFORM g(); END $f$", ["Creates the function f."]),
        (
            "DO $$ DECLARE x int; BEGIN IF x > 1 THEN DROP TABLE a; END IF; END $$",
            ["Drops the table a.", "Runs code, whose effects cannot be seen from here."],
        ),
        ("SELECT $$; foo bar $$", ["This SQL could not be understood: foo bar $$"]),
    ],
)  # fmt: skip
def test_the_findings_on_a_statement_are_plain(text, messages):
    assert [
        finding.message for finding in builtin_policy().judge(Call("query", {"sql": text})).findings
    ] == messages
