"""No operand leaves Sayso unless it is known to be a path, a table, a host or a program."""

import random
import re
import shlex
import string
from pathlib import Path

import pytest

from policy import builtin_policy
from risk import Call, wording
from risk.programs import find_program, programs
from risk.programs.effects import EFFECTS


def outside(call):
    tool, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
    findings = builtin_policy().judge(Call(tool, arguments)).findings
    return " ".join(finding.outside or wording.describe(finding.code) for finding in findings)


def make_secret(chance):
    """Most have no shape that masking could find."""
    core = "".join(chance.choices(string.ascii_lowercase, k=9))
    return core, chance.choice(["{}", "{}", "Q{}2027", "{}!", "ab/{}+c=", "a b {}", "x-{}"]).format(core)


def list_commands(name, data):
    """The program alone, each subcommand of its entry, and its examples."""
    yield [name]
    data = data.get("like", data) if isinstance(data, dict) else {}
    for pattern in data.get("commands", ()):
        yield [name, *(re.sub(r"[*?]|\[.*?\]", "", word.split("|")[0]) or "x" for word in pattern.split())]
    for line in data.get("examples", "").splitlines():
        if (words := line.partition(": ")[2].split())[:1] == [name] and not set(line) & set("'\"|;$<>()`"):
            yield words


def is_taken_for_a_path(command, core):
    """As in `rm SECRET`. No entry may do that with the value of an option that it does not know."""
    steps = builtin_policy().judge(Call("Bash", {"command": command})).steps
    return any(core in target.lower() for step in steps for target in step.targets)


@pytest.mark.exhaustive
def test_no_secret_among_the_operands_of_any_known_program_leaves():
    leaks, tried = [], 0
    for name, data in programs().items():
        chance = random.Random(name)
        for words in list_commands(name, data):
            core, secret = make_secret(chance)
            # Not between an option and its value, where the new option would be that value.
            at = chance.choice(
                [at for at, word in enumerate(words, 1) if word not in find_program(name).takes]
            )
            unknown = [["--passphrase-text", secret], [f"--passphrase-text={secret}"]]
            for given in [[secret], ["name", secret], [f"KEY={secret}"], *unknown]:
                command = " ".join([*words[:at], shlex.join(given), *words[at:]])
                if given not in unknown:
                    command = chance.choice([command, " ".join([*words, shlex.join(given)])])
                tried += 1
                if core in outside(command).lower() and (
                    given in unknown or not is_taken_for_a_path(command, core)
                ):
                    leaks.append(command)
    assert tried > 5000
    assert leaks == []


@pytest.mark.parametrize(
    "call",
    [
        "gh secret set DB_PASSWORD --body plumtree",
        "aws configure set aws_secret_access_key plumtree",
        "redis-cli CONFIG SET requirepass plumtree",
        "consul kv put app/db_password plumtree",
        "htpasswd -b users sam plumtree",
        "zip -P plumtree out.zip notes",
        "unzip -P plumtree out.zip",
        "7z a -pplumtree out.7z notes",
        "openssl enc -k plumtree -in a -out b",
        "gpg --passphrase plumtree -c notes",
        "ssh-keygen -N plumtree -f key",
        "curl -X POST --proxy-user plumtree https://example.com/hooks/plumtree?key=plumtree",
        "rsync a rsync://sam:plumtree@example.com/b",
        "mystery login plumtree",
        "PASSWORD=my plumtree",
        "echo plumtree | ssh web",
        'psql -c "ALTER ROLE a PASSWORD \'plumtree"',
        "psql -c plumtree",
        ("sql", {"query": 'SET plumtree = 1; SELECT "plumtree_password"'}),
        ("graphql", {"query": 'mutation { a(b: "deletePlumtree"'}),
        ("get_value", {"key": "password-plumtree"}),
        ("manage_users", {"action": "delete plumtree"}),
    ],
)
def test_these_say_something_and_not_the_secret(call):
    assert outside(call)
    assert "plumtree" not in outside(call).lower()


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("rm -rf data/imports", "Deletes data/imports and everything inside it."),
        ("gh secret set DB_PASSWORD --body plumtree", "`gh secret set` makes a change."),
        ("psql -c 'DELETE FROM orders'", "Deletes every row of orders: there is no WHERE."),
        (
            "curl -X DELETE https://api.example.com/disks/7",
            "DELETE api.example.com deletes data, perhaps for good.",
        ),
        (("refund", {"card": "4242"}), "refund moves money."),
    ],
)
def test_paths_tables_hosts_and_programs_are_named(call, said):
    assert outside(call) == said


def test_every_documented_code_has_a_wording():
    documented = "".join(
        Path("docs", name).read_text().partition("\n## Findings")[2].partition("\n## ")[0]
        for name in ("risk.md", "policy.md")
    )
    codes = {
        code
        for row in re.findall(r"^\| (`.*?) \|", documented, re.MULTILINE)
        for code in re.findall("`(.*?)`", row)
    }
    assert len(codes) > 40
    assert (
        codes | {effect.code for effect in EFFECTS.values() if effect.code}
    ) - wording.load_wordings().keys() == set()
