import subprocess
import sys

import pytest

from policy import Handling, builtin_policy, load_policy
from risk import Call, Language, Operation, Risk


def judge(tool, arguments, **facts):
    return builtin_policy().judge(Call(tool, arguments, facts))


@pytest.mark.parametrize(
    ("tool", "wrap"),
    [
        ("Bash", lambda text: {"command": text, "description": "x", "timeout": 5}),
        ("Shell", lambda text: {"command": text, "working_directory": "/work/a"}),
        ("shell", lambda text: {"command": ["bash", "-lc", text], "workdir": "/work/a"}),
        ("shell", lambda text: {"commands": ["pwd", text]}),
        ("exec_command", lambda text: {"cmd": text, "shell": "/bin/bash"}),
        ("run_shell_command", lambda text: {"command": text, "dir_path": "src"}),
        ("run_terminal_cmd", lambda text: {"command": text, "is_background": False}),
        ("mcp__desktop__execute_command", lambda text: {"command": text}),
    ],
)
def test_each_agents_shell_tool_is_recognised(tool, wrap):
    assert judge(tool, wrap("ls -l")).risk is Risk.LOW
    verdict = judge(tool, wrap("rm -rf data"))
    assert (verdict.risk, verdict.source.language) == (Risk.HIGH, Language.SHELL)


def test_arguments_beside_a_command_are_part_of_it():
    assert judge("run_command", {"command": "find", "args": [".", "-delete"]}).source.text == "find . -delete"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {}),
        ("Bash", {"command": None}),
        ("Bash", {"command": 7}),
        ("Bash", {"command": []}),
        ("Bash", {"command": ["ls", 7]}),
        ("Bash", {"command": "ls", "cmd": "pwd"}),
        ("Bash", {"command": "ls", "Command": "pwd"}),
        ("Bash", {"command": "ls", "env": {"LD_PRELOAD": "x.so"}}),
        ("exec_command", {"cmd": "ls", "shell": "./mine"}),
        ("sql", {"query": ["SELECT 1"]}),
        ("sql", {"query": "SELECT 1", "sql": "SELECT 2"}),
        ("http_request", {"url": "https://example.com/"}),
        ("http_request", {"method": ["GET"], "url": "https://example.com/"}),
        ("http_request", {"method": "GET"}),
        ("Read", {}),
        ("Read", {"file_path": ""}),
        ("Read", {"file_path": {"a": 1}}),
        ("Read", {"file_path": "a", "path": "b"}),
        ("Grep", {"pattern": "a", "path": 7}),
        ("apply_patch", {"input": "--- a\n+++ b"}),
    ],
)
def test_a_missing_mistyped_or_conflicting_argument_holds_the_call(tool, arguments):
    verdict = judge(tool, arguments)
    assert verdict.handling is Handling.REVIEW
    assert "unparseable" in [finding.code for finding in verdict.findings]


def test_the_worse_of_two_conflicting_arguments_counts():
    assert judge("sql", {"query": "SELECT 1", "sql": "DROP TABLE a"}).risk is Risk.HIGH


@pytest.mark.parametrize("tool", ["apply_patch", "shell"])
def test_a_patch_is_a_step_for_each_file(tool):
    patch = "*** Begin Patch\n*** Add File: a\n+x\n *** Delete File: ../b\r\n*** End Patch"
    verdict = judge(tool, {"command": ["apply_patch", patch]}, cwd="/work/shop")
    assert [(step.operation, step.targets) for step in verdict.held] == [
        (Operation.WRITE, ("/work/shop/a",)),
        (Operation.DELETE, ("/work/b",)),
    ]


def test_relative_paths_start_from_the_reported_folder():
    assert judge("Write", {"file_path": "hosts"}, cwd="/etc").risk is Risk.HIGH
    assert judge("Write", {"file_path": "hosts", "cwd": "/tmp"}, cwd="/etc").risk is Risk.HIGH


def test_bookkeeping_goes_ahead_but_a_servers_tool_of_that_name_does_not():
    assert judge("TaskCreate", {"subject": "x"}).handling is Handling.ALLOW
    assert judge("mcp__tracker__TaskCreate", {"subject": "x"}).handling is Handling.REVIEW


def test_a_name_in_another_script_is_not_taken_for_a_reading_one():
    assert judge("get_и_удалить", {}).risk is Risk.MEDIUM


def test_the_policy_maps_other_tools():
    policy = load_policy(
        "tools:\n  '*': {kind: named}\n  warehouse: {kind: SQL, argument: text, dialect: PostgreSQL}"
    )
    assert policy.judge(Call("warehouse", {"text": "SELECT 1"})).risk is Risk.LOW
    assert policy.judge(Call("warehouse", {"query": "SELECT 1"})).risk is Risk.MEDIUM
    assert policy.judge(Call("warehouse", {"text": "TRUNCATE a"})).source.argument == "text"


def test_a_shell_call_under_the_builtin_policy_loads_no_heavy_library():
    script = (
        "import sys, policy, risk; policy.builtin_policy().judge(risk.Call('Bash', {'command': 'ls'}));"
        "print(*{'sqlglot', 'graphql', 'pydantic', 'cel_expr_python', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
