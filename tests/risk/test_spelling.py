import pytest

from policy import builtin_policy
from risk import Call, respell_call


def spell(call):
    tool, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
    facts = {"cwd": "/srv/app"}
    return respell_call(arguments, facts, builtin_policy().judge(Call(tool, arguments, facts)).source)


def sql(text):
    return "sql", {"query": text}


@pytest.mark.parametrize(
    "spellings",
    [
        ["rm a.txt", " rm  a.txt\n", "rm 'a.txt'", 'rm "a".txt;', "rm \\\n a.txt # tidy", r"\rm a.txt"],
        ["rm a.txt", ("Bash", {"command": ["rm", "a.txt"], "description": "Tidy"})],
        ["rm 'a b'", 'rm "a b"', r"rm a\ b"],
        ['cd x&&rm "$A">log', 'cd x &&\n  rm "${A}" > log'],
        ["for f in a b; do rm $f; done", "for f in 'a' b\ndo\n  rm $f\ndone"],
        ["rm 'unclosed", "rm   'unclosed"],
        [sql("DELETE FROM a WHERE b=1"), sql("delete\n from A -- tidy\n where b = 1;")],
        [("graphql", {"query": "mutation { a(b: 1) }"}), ("graphql", {"query": "mutation{\n a(b:1)}"})],
        [("delete_file", {"path": "a.txt"}), ("delete_file", {"path": "/srv/app/./a.txt"})],
    ],
)
def test_these_are_one_call(spellings):
    assert [spell(each) for each in spellings] == [spell(spellings[0])] * len(spellings)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("rm *", "rm '*'"),
        ("rm $A/x", 'rm "$A"/x'),
        ("rm a b", "rm 'a b'"),
        ("cd x; rm a", "cd x && rm a"),
        ("cat >a <<END\none\nEND", "cat >a <<END\ntwo\nEND"),
        (sql("DELETE FROM a WHERE b = 'x'"), sql("DELETE FROM a WHERE b = 'X'")),
    ],
)
def test_these_are_two(one, other):
    assert spell(one) != spell(other)
