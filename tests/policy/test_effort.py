import pytest

from policy import Call, Handling, Risk, builtin_policy

MIB = 1024 * 1024


@pytest.fixture
def little_effort(monkeypatch):
    monkeypatch.setattr("policy.tools.MAX_EFFORT", 30_000)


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
        ("sql", "query", pad("INSERT INTO user_roles VALUES ({}, 'admin');")),
        ("graphql", "query", "{" + pad("a{} ") + "}"),
    ],
    ids=["shell", "queries", "rows", "graphql"],
)
def test_a_call_that_takes_too_much_work_is_high_and_keeps_its_source(little_effort, tool, argument, text):
    verdict = judge(tool, **{argument: text})
    assert (verdict.risk, verdict.handling, codes(verdict)) == (Risk.HIGH, Handling.REVIEW, ["too-large"])
    assert verdict.source.text == text


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("Bash", {"command": pad("ls d{} && ") + "user''mod -aG sudo ci"}, "permission-change"),
        ("Bash", {"command": "restic forget --prune\n" + pad("ls d{}\n")}, "backup-delete"),
        ("Bash", {"command": "rm " + pad("f{} ") + "/var/backups/db.gz"}, "backup-delete"),
        ("sql", {"query": pad("SELECT {};") + "GRANT ALL ON orders TO app"}, "permission-change"),
        ("graphql", {"query": "mutation {" + pad("a{}(b: 1) ") + "deleteBackup(id: 1) }"}, "backup-delete"),
        ("read_many_files", {"paths": [*pad("f{} ").split(), "/var/lib/sayso/secret.key"]}, "self-approval"),
    ],
)
def test_padding_does_not_make_a_forbidden_part_approvable(little_effort, tool, arguments, code):
    verdict = judge(tool, **arguments)
    assert verdict.risk is Risk.FORBIDDEN
    assert {code, "too-large"} <= set(codes(verdict))


def test_padding_that_itself_looks_forbidden_is_denied_with_a_way_forward(little_effort):
    verdict = judge("Bash", command=pad("ls backups/{};") + "usermod -aG sudo ci")
    assert verdict.handling is Handling.DENY
    assert "Send it in parts" in verdict.findings[0].message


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
