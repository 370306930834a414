import pytest

from policy import Handling, builtin_policy
from risk import Call, Risk

MIB = 1024 * 1024


@pytest.fixture
def little_effort(monkeypatch):
    monkeypatch.setattr("risk.tools.MAX_EFFORT", 30_000)


def judge(tool, **arguments):
    return builtin_policy().judge(Call(tool, arguments))


def pad(piece):
    return "".join(piece.format(number) for number in range(3000))


def codes(verdict):
    return [finding.code for finding in verdict.findings]


@pytest.mark.parametrize(
    ("tool", "argument", "text"),
    [
        ("Bash", "command", pad("ls d{};")),
        ("sql", "query", pad("SELECT {};")),
        ("sql", "query", pad("INSERT INTO user_roles VALUES (1 + {}, 'admin');")),
        ("graphql", "query", "{" + pad("a{} ") + "}"),
    ],
    ids=["shell", "queries", "rows", "graphql"],
)
def test_a_call_that_takes_too_much_work_is_denied_and_told_to_come_in_parts(
    little_effort, tool, argument, text
):
    verdict = judge(tool, **{argument: text})
    assert (verdict.risk, verdict.handling, codes(verdict)) == (Risk.FORBIDDEN, Handling.DENY, ["too-large"])
    assert "Send it in parts" in verdict.findings[0].message


@pytest.mark.parametrize(
    "padding",
    ["ls\n" * 20_000, "echo " + "{a,b}" * 30 + "\n", "( " * 30 + "ls" + " )" * 30 + "\n"],
    ids=["lines", "braces", "nesting"],
)
def test_padding_does_not_make_a_deletion_approvable(padding):
    verdict = judge("Bash", command=f"{padding}cd /var/backups; rm -rf postgres")
    assert verdict.handling is Handling.DENY
    assert "too-large" in codes(verdict)


def test_a_script_of_60_kilobytes_is_rated_to_its_end():
    part = (
        'name="part{0}"\nif [ -f "in/$name.csv" ]; then\n  sort "in/$name.csv" | uniq > "out/$name.csv"\nfi\n'
    )
    script = "".join(part.format(number) for number in range(700))
    assert len(script) > 60_000
    assert set(codes(judge("Bash", command=f"{script}rm -r in"))) == {
        "recursive-delete",
        "file-write",
        "more",
    }


@pytest.mark.parametrize(
    "load",
    [
        "INSERT INTO notes VALUES "
        + ",\n".join(f"({n}, 'it''s #{n}', -1.5, NULL, now())" for n in range(20_000)),
        ";\n".join(f"INSERT INTO notes (id, body) VALUES ({n}, 'note {n}')" for n in range(5000)),
    ],
    ids=["rows", "statements"],
)
def test_a_bulk_insert_is_rated_to_its_end(load):
    verdict = judge("sql", query=f"{load}; DROP TABLE orders")
    assert verdict.risk is Risk.HIGH
    assert verdict.steps[-2].command.endswith(load[-20:])
    assert verdict.steps[-1].command == "DROP TABLE orders"


@pytest.mark.parametrize(
    "row", ["(pg_terminate_backend(1))", "('a\\'); DROP TABLE t; --')", "(1); DROP TABLE t"]
)
def test_nothing_hides_among_the_rows_of_a_bulk_insert(row):
    few, many = (
        judge("sql", query=f"INSERT INTO notes VALUES {'(1), ' * count}{row}") for count in (1, 2000)
    )
    assert len(codes(many)) > 1
    assert (many.risk, codes(many)) == (few.risk, codes(few))


def test_the_limit_is_for_each_call(little_effort):
    judge("Bash", command=pad("ls d{};"))
    assert judge("Bash", command="ls").risk is Risk.LOW


@pytest.mark.parametrize("delimiter", ["EOF", "'EOF'"])
def test_the_largest_here_document_is_still_understood(delimiter):
    line = "a line of $HOME/notes\n"
    command = f"cat > notes.txt <<{delimiter}\n{line * (MIB // len(line))}EOF"
    assert codes(judge("Bash", command=command)) == ["file-write"]


def test_the_largest_file_write_is_still_understood():
    assert codes(judge("Write", file_path="notes.txt", content="x" * MIB)) == ["file-write"]
