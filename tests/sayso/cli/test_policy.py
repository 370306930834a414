import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from approvals.models import PolicyVersion
from audit.models import Entry, Payload
from policy import BUILTIN_TEXT
from sayso.cli import main
from tests.support.cast import Bot, ok, refusal
from tests.support.server import SAYSO

LENIENT = "# Café\nversion: 1\nrules:\n  - {name: tidying, match: {command: rm *.txt}, handling: allow}\n"
MISSPELT = "version: 1\nrules:\n  - name: tidying\n    match: {tool: Bash}\n    handeling: allow\n"
LS = '{"tool": "Bash", "arguments": {"command": "ls"}}'
RM = '{"tool": "Bash", "arguments": {"command": "rm café.txt"}, "label": [1]}'


@pytest.fixture
def sayso(tmp_path, monkeypatch):
    """`sayso("load a.yaml", a=text)` writes the files, and runs the command in this process."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(main, ["policy", *command.split()], catch_exceptions=False)

    return run


def handlings(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line)["handling"] for line in result.stdout.splitlines()]


def test_each_load_is_a_logged_version_that_show_prints(db, sayso):
    assert sayso("show").stdout == BUILTIN_TEXT
    assert sayso("load draft --note Tidying", draft=LENIENT).stdout == "Policy version 1 is active.\n"

    assert (sayso("show").stdout, sayso("show 0").stdout) == (LENIENT, BUILTIN_TEXT)
    assert sayso("show 2").stderr == "Error: There is no policy version 2.\n"
    entry = Entry.objects.get(type="policy.activated")
    assert entry.decoded.data == {"policy": 1, "policy_name": "default"}
    content = Payload.objects.get(seq=entry.seq).content
    assert (content["text"], content["note"]) == (LENIENT, "Tidying")


def test_each_command_takes_a_policys_name(db, sayso):
    loaded = sayso("load draft --name laptops", draft=LENIENT)
    assert loaded.stdout == "Policy laptops version 1 is active.\n"
    assert "No agent uses it yet" in loaded.stderr
    Bot("laptop", policy="laptops").ask()
    Bot("support").ask()
    calls = "\n".join(
        json.dumps(json.loads(RM) | {"agent": name}) for name in ("laptop", "support", "nobody")
    )

    assert sayso("list").stdout == "default\t0\tsupport\nlaptops\t1\tlaptop\n"
    assert (sayso("show --name laptops").stdout, sayso("show").stdout) == (LENIENT, BUILTIN_TEXT)
    assert sayso("show 0 --name laptops").stderr == "Error: There is no policy laptops version 0.\n"
    assert handlings(sayso("check calls", calls=calls)) == ["allow", "review", "review"]
    assert handlings(sayso("check calls --name laptops")) == ["allow"] * 3
    assert "3 100.0%  would have gone ahead" in sayso("replay calls --name laptops").stdout
    assert "Replayed 1 call: 0 loosened, 1 tightened." in sayso("backtest builtin --name laptops").stdout
    assert "Replayed 1 call: 1 loosened, 0 tightened." in sayso("backtest draft").stdout
    suggested = sayso("suggest --name laptops")
    assert (suggested.stdout, "laptops version 1 holds: 0." in suggested.stderr) == (LENIENT, True)

    for command in ("show", "check calls", "replay calls", "backtest draft", "suggest"):
        typo = sayso(f"{command} --name laptop")
        assert (typo.exit_code, typo.stdout) == (1, "")
        assert "There is no policy called “laptop”. Use one of: default, laptops." in typo.stderr
    assert sayso("check calls --name laptops --policy draft").exit_code == 2
    for name in ("", "Laptops", "a/b", "x" * 65):
        assert "cannot be a policy's name" in sayso(f"load draft --name={name}").stderr
    assert PolicyVersion.objects.count() == 1


def test_explain_names_each_step_and_the_rule_that_took_it(sayso):
    call = json.dumps({"tool": "Bash", "arguments": {"command": "ls; rm a.txt; git commit --no-verify"}})
    assert "steps" not in sayso("check calls --policy draft", calls=call, draft=LENIENT).stdout

    steps = json.loads(sayso("check calls --policy draft --explain").stdout)["steps"]

    assert [(step["command"], step["risk"], step["handling"], step["rule"]) for step in steps] == [
        ("ls", "low", "allow", None),
        ("rm a.txt", "medium", "allow", "tidying"),
        ("git commit --no-verify", "medium", "review", None),
        ("(skips-checks)", "medium", "review", None),
    ]
    assert (steps[1]["targets"], steps[1]["findings"][0]["code"]) == (["a.txt"], "file-delete")


def test_the_same_policy_saved_on_windows_makes_no_new_version(db, sayso):
    sayso("load draft", draft=LENIENT)
    assert sayso("load draft", draft=LENIENT.replace("\n", "\r\n").encode("utf-8-sig")).exit_code == 0
    assert PolicyVersion.objects.count() == 1


@pytest.mark.parametrize("command", ["load", "backtest"])
def test_a_bad_file_names_its_line_and_leaves_the_active_policy(agent, sayso, command):
    sayso("load draft", draft=LENIENT)

    result = sayso(f"{command} draft", draft=MISSPELT)

    assert result.exit_code == 1
    assert "Line 5" in result.stderr
    assert "handeling" in result.stderr
    assert agent.ask()["status"] == "approved"
    assert Entry.objects.filter(type="policy.activated").count() == 1


def test_a_running_server_sees_a_load_at_once(server, agent, reviewer, sayso):
    call = json.loads(LS) | {"arguments": {"command": "rm notes.txt"}}
    assert agent.ask()["status"] == "pending"

    sayso("load draft", draft=LENIENT)

    assert agent.ask()["status"] == "approved"
    assert ok(reviewer.post("/policy/check", call))["rule"] == "tidying"


def test_the_api_checks_a_call_for_people_only_and_stores_nothing(agent, auditor):
    call = {"tool": "Bash", "arguments": {"command": "rm notes.txt"}, "environment": "production"}
    entries = Entry.objects.count()

    answer = ok(auditor.post("/policy/check", call))

    assert (answer["risk"], answer["handling"], answer["rule"]) == ("high", "review", None)
    assert "production" in [finding["code"] for finding in answer["findings"]]
    assert refusal(agent.post("/policy/check", call))[0] == 403
    assert refusal(auditor.post("/policy/check", {"arguments": {}}))[0] == 400
    assert (Entry.objects.count(), agent.model.requests.count()) == (entries, 0)


def test_check_uses_the_active_policy_and_the_agents_environment(db, sayso):
    Bot("live-bot", environments=["production"])
    sayso("load draft", draft=LENIENT)
    as_agent = '{"tool": "restart_service", "agent": "live-bot"}'

    result = sayso("check calls", calls=f"{RM}\n{as_agent}\n")

    assert handlings(result) == ["allow", "review"]
    assert json.loads(result.stdout.splitlines()[1])["risk"] == "high"


@pytest.mark.sqlite_only
def test_check_with_a_file_needs_no_state(tmp_path):
    (tmp_path / "draft").write_text(LENIENT)
    env = os.environ | {"SAYSO_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "not a database"}
    command = [*SAYSO, "policy", "check", "--policy", "draft", "-"]

    done = subprocess.run(command, input=RM, env=env, cwd=tmp_path, text=True, capture_output=True)

    assert json.loads(done.stdout)["rule"] == "tidying", done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["draft"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_check_reads_calls_however_they_were_saved(sayso, encoding, line_end):
    draft = "version: 1\nrules:\n  - {name: no-cafe, match: {command: rm café.txt}, handling: deny}\n"
    calls = line_end.join([LS, " ", RM, ""]).encode(encoding)
    assert handlings(sayso("check --policy draft calls", draft=draft, calls=calls)) == ["allow", "deny"]


@pytest.mark.sqlite_only
def test_check_refuses_utf_16_that_is_cut_short(sayso):
    result = sayso("check --policy draft calls", draft=LENIENT, calls=LS.encode("utf-16")[:-1])
    assert result.exit_code == 1
    assert "starts as UTF-16, but is cut short" in result.stderr


@pytest.mark.sqlite_only
def test_check_keeps_numbers_exact(sayso):
    draft = "version: 1\nrules:\n  - {name: odd, match: {tool: get_row}, handling: deny, when: %s}\n"
    calls = "\n".join(f'{{"tool": "get_row", "arguments": {{"id": {2**53 + more}}}}}' for more in (0, 1))
    result = sayso("check --policy draft calls", draft=draft % f"arguments.id == {2**53 + 1}", calls=calls)
    assert handlings(result) == ["allow", "deny"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"tool": "Bash",', "on one line"),
        (b'[{"tool": "Bash"}]', 'an object with a "tool"'),
        (b'{"arguments": {}}', 'an object with a "tool"'),
        (b'{"tool": 7}', '"tool" must be a string'),
        (b'{"tool": "Bash", "arguments": "ls"}', '"arguments" must be an object'),
        (b'{"tool": "Bash", "tool": "Read"}', "appears twice"),
        (b'{"tool": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_check_stops_at_a_bad_line_and_names_it(sayso, line, cause):
    calls = b"\n".join([LS.encode(), b"", line, LS.encode()])

    result = sayso("check --policy draft calls", draft=LENIENT, calls=calls)

    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 1)
    assert result.stderr.startswith("Error: Line 3 of calls: ")
    assert cause in result.stderr


def test_backtest_lists_loosened_calls_first_and_as_text(agent, sayso):
    agent.ask({"command": "ls"})
    hidden = agent.ask({"command": "rm '\x1b]0;title\x07.txt'"})
    draft = "version: 1\ntiers:\n  low: {handling: deny}\n  medium: {handling: allow}\n"

    output = sayso("backtest draft", draft=draft).stdout

    assert output.index(hidden["id"]) < output.index("Tightened (1)") < output.index("allow -> deny")
    assert r"rm '\x1b]0;title\x07.txt'" in output
    assert output.endswith("Replayed 2 calls: 1 loosened, 1 tightened.\n")
    assert not PolicyVersion.objects.exists()


def test_every_command_takes_a_ready_policy_by_name(sayso, db):
    call = '{"tool": "Bash", "arguments": {"command": "pytest"}}'
    assert '"rule": "tests-and-builds"' in sayso("check --policy coding calls", calls=call).stdout
    assert "Replayed 0 calls" in sayso("backtest coding").stdout
    assert sayso("load coding").stdout == "Policy version 1 is active.\n"
    assert sayso("show").stdout.startswith("# Coding agent")
    assert "one of: builtin, coding" in sayso("load codign").stderr
    assert '"rule": null' in sayso("check --policy coding calls", coding="version: 1").stdout
