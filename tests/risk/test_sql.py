import pytest

from risk import Operation, Risk
from risk.findings import worst
from risk.sql import assess_sql


def rate(text, dialect=None):
    return worst(step.risk for step in assess_sql(text, dialect=dialect))


def test_each_statement_is_a_step_that_knows_its_place():
    text = "SELECT 1; -- now\nDELETE  FROM Shop.Orders /* all */;"
    read, delete = assess_sql(text)
    assert (read.operation, read.risk) == (Operation.READ, Risk.LOW)
    assert text[slice(*delete.span)] == "DELETE  FROM Shop.Orders"
    assert (delete.operation, delete.command) == (Operation.DELETE, "DELETE FROM Shop.Orders")
    assert delete.targets == ("shop.orders",)
    assert delete.findings[0].message == "Deletes every row of shop.orders: there is no WHERE."


@pytest.mark.parametrize(
    "text",
    [
        "WITH gone AS (DELETE FROM carts RETURNING id) SELECT * FROM gone",
        "EXPLAIN ANALYZE UPDATE stock SET n = 0 WHERE id = 1",
        'EXPLAIN ("analyze") DELETE FROM stock',
        "SELECT * INTO copy FROM orders",
        "SELECT $a$, rebuild(), $a$ FROM t",
        "SELECT mine.lower(name) FROM users",
        "SELECT * FROM information_schema\n.tables , rebuild()",
        "DECLARE @c CURSOR DROP TABLE a SELECT 1",
        "SET NOCOUNT ON EXEC rebuild",
        "\\c DROP TABLE users",
        "SELECT 'DROP TABLE users' \\gexec",
    ],
)
def test_a_statement_is_not_judged_by_its_first_word(text):
    assert rate(text) is not Risk.LOW


@pytest.mark.parametrize(
    ("text", "runs_on", "harmless_on"),
    [
        ("SELECT 'a\\''; DROP TABLE t; -- '", "mysql", "postgres"),
        ("SELECT 1 /*! ; DROP TABLE t */", "mariadb", "postgres"),
        ("SELECT 1 # 2; DROP TABLE t", "postgresql", "mysql"),
        ("SELECT 1 /* /* */; DROP TABLE t; -- */", "sqlite", "postgres"),
        ("SELECT 1 -- x\r; DROP TABLE t", "postgres", "mysql"),
    ],
)
def test_what_any_database_would_run_counts_unless_the_dialect_is_known(text, runs_on, harmless_on):
    assert (rate(text), rate(text, runs_on), rate(text, harmless_on)) == (Risk.HIGH, Risk.HIGH, Risk.LOW)


def test_a_statement_before_a_fault_still_counts():
    assert rate("DROP TABLE t; SELECT 'unclosed") is Risk.HIGH


def test_targets_are_every_real_table_that_is_touched():
    (step,) = assess_sql("WITH n AS (SELECT * FROM payroll) INSERT INTO scratch SELECT * FROM n")
    assert step.targets == ("scratch", "payroll")


def test_a_query_that_calls_an_unknown_function_has_no_signature():
    assert assess_sql("SELECT rebuild()")[0].signature is None


@pytest.mark.parametrize(
    "text",
    [
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT " + "NOT " * 5000 + "1",
        "EXPLAIN " * 50 + "PREPARE a AS " * 50 + "rebuild",
    ],
    ids=["brackets", "operators", "wrappers"],
)
def test_nesting_too_deep_to_follow_is_held(text):
    assert "unparseable" in [finding.code for step in assess_sql(text) for finding in step.findings]


@pytest.mark.exhaustive
def test_backtracking_in_the_parser_is_cut_short():
    assert rate("SELECT * FROM a " + "JOIN b " * 60 + "WHERE") is Risk.MEDIUM


def test_the_statement_stays_out_of_the_log(caplog):
    assess_sql("SELECT json_extract(a, '$[made-up-secret') FROM t; WITH a AS (SELECT 1) SHOW made_up_secret")
    assert caplog.text == ""
