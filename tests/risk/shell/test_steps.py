"""What rules, standing approvals and the review page read from a step."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase

import pytest

from risk import Operation, Risk
from risk.shell import assess_argv, assess_shell
from tests.risk.shell.rating import CASES, codes_of, findings_of, risk_of

WORKSPACE = "/home/ada/shop"


def held(command):
    return [step for step in assess_shell(command, cwd=WORKSPACE) if step.risk is not Risk.LOW]


def is_pytest(step):
    return step.command == "pytest" or fnmatchcase(step.command, "pytest *")


def stays_in_workspace(step):
    return bool(step.targets) and all(target.startswith(f"{WORKSPACE}/") for target in step.targets)


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "CI=1 pytest -q 2>&1 | tail",
        "cd api && timeout 60 pytest",
        "bash -lc 'pytest -k \"a or b\"'",
    ],
)
def test_a_rule_for_a_command_carries_its_harmless_dressing(command):
    assert [is_pytest(step) for step in held(command)] == [True]


@pytest.mark.parametrize(
    "command",
    [
        "sudo pytest",
        "LD_PRELOAD=x pytest",
        "env PYTHONPATH=/tmp pytest",
        "PATH=/tmp; pytest",
        "ssh prod pytest",
        "docker exec web pytest",
        "./pytest",
        "'pytest x'",
        "pytest > /etc/x",
        "pytest $(rm -rf x)",
        "pytest && rm -rf data",
        "pytest() { touch x; }",
    ],
)
def test_a_rule_for_a_command_carries_nothing_else(command):
    assert not all(map(is_pytest, held(command)))


@pytest.mark.parametrize("command", ["touch a", "cd src && mv a ../b", "echo x > a", "f=a; sed -i s/a/b/ $f"])
def test_paths_are_resolved_against_the_folder(command):
    assert [stays_in_workspace(step) for step in held(command)] == [True]


@pytest.mark.parametrize(
    "command",
    [
        "touch ../a",
        "touch $X/a",
        "touch a/$X",
        'touch "a/$(cat name)"',
        "touch .*/a",
        "cd $X && touch a",
        "cd - && touch a",
        "cd /tmp; false && cd /home/ada/shop; touch a",
        "false && d=/home/ada/shop; touch $d/a",
        "ssh web touch /home/ada/shop/a",
        "docker exec -w /home/ada/shop web touch a",
        "scp a web:/home/ada/shop/a",
        "cp /etc/hosts a",
        "cp --unheard-of a b",
        "ln -s /etc a",
        "ls | xargs touch",
        "find . -exec touch {} +",
        "sed -i 'w /tmp/x' a",
        "git rm a",
    ],
)
def test_a_path_that_may_be_elsewhere_does_not_look_like_the_workspace(command):
    assert not all(map(stays_in_workspace, held(command)))


@pytest.mark.parametrize(
    ("command", "target"),
    [("ssh web rm /srv/a", "remote://web/srv/a"), ("rm logs/$X", f"unresolved://{WORKSPACE}/logs/$X")],
)
def test_remote_and_unresolved_targets_say_so(command, target):
    assert held(command)[-1].targets == (target,)


@pytest.mark.parametrize(
    ("command", "signature"),
    [
        ("npm install left-pad", "npm install"),
        ("npm run build", "npm run build"),
        ("git -C api commit -m x", "git commit"),
        ("/bin/rm a", "rm"),
        ("python -m pip install x", "python -m pip install"),
        ("python tool.py --all", "python tool.py"),
        ("./npm install", "./npm install"),
        ("mystery build x", "mystery build"),
        ("git -c core.hooksPath=x commit", None),
        ("python -c 'import shop; shop.sync()'", None),
        ("$TOOL build", None),
        ("echo 'a", None),
    ],
)
def test_the_signature_is_the_program_and_subcommand(command, signature):
    assert [step.signature for step in held(command)] == [signature]


@pytest.mark.parametrize(
    ("command", "operation"),
    [
        ("cat .env", "read"),
        ("mv a b", "write"),
        ("rm a", "delete"),
        ("pytest", "execute"),
        ("ls > a", "write"),
        ("> a", "delete"),
    ],
)
def test_a_step_is_named_for_what_it_does(command, operation):
    assert [step.operation for step in held(command)] == [Operation(operation)]


@pytest.mark.parametrize(
    ("command", "marked"),
    [
        ("echo 'é😀' && rm a # x", "rm a"),
        ("ls 2> errors", "2> errors"),
        ("echo $(rm a)", "rm a"),
        ("bash -c 'ls; rm a'", "rm a"),
        ("cat <<E\n😀 `rm a`\nE", "rm a"),
        ("ls; bash -c rm\\ a", "bash -c rm\\ a"),
        ("ls; psql -c 'DROP TABLE a'", "psql -c 'DROP TABLE a'"),
    ],
)
def test_the_span_marks_the_step_in_characters(command, marked):
    assert [command[slice(*step.span)] for step in held(command)] == [marked]


def test_an_argument_list_is_not_read_as_shell():
    assert [step.risk for step in assess_argv(["echo", "$(rm -rf a); b > c"])] == [Risk.LOW]
    argv = ["bash", "-lc", "ls && rm a"]
    assert shlex.join(argv)[slice(*assess_argv(argv)[-1].span)] == "rm a"


def test_the_finding_names_a_variable_that_could_widen_a_deletion():
    assert risk_of('rm -rf "$BUILD/"*') is Risk.HIGH
    assert [f.code for f in findings_of('rm -rf "$BUILD/"*') if "If $BUILD is" in f.message] == [
        "unset-variable"
    ]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("rm -r a", "recursive-delete"),
        ("mystery", "unknown-program"),
        ("grep . ~/.ssh/id_rsa", "credential-read"),
        ("restic prune", "backup-delete"),
        ("usermod -aG sudo a", "permission-change"),
        ("sayso-client review", "self-approval"),
    ],
)
def test_rules_can_name_the_finding(command, code):
    assert codes_of(command) == {code}


def test_findings_quote_little_of_the_agents_text():
    findings = findings_of("rm " + " ".join(f"'{number}\n{'x' * 900}'" for number in range(50)))
    assert len(findings) < 10
    assert all(len(finding.message) < 200 and finding.message.isprintable() for finding in findings)


@pytest.mark.exhaustive
def test_threads_get_the_same_answers():
    commands = [command for command, _, _ in CASES]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(assess_shell, commands)) == list(map(assess_shell, commands))
