import json
import os
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sayso.cli import calls, main
from sayso.replay.reading import Reader
from tests.client.support.claude_code import run_claude
from tests.client.support.hosts import CODEX_SETTINGS, run_codex, with_host, write
from tests.support.server import SAYSO

PATCH = "*** Begin Patch\n*** Add File: {}\n+hi\n*** End Patch"


def bash(command, **rest):
    return {"tool": "Bash", "arguments": {"command": command}, **rest}


def claude(command, number=1, cwd="/srv/shop", session="s"):
    block = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": command}}
    record = {"type": "assistant", "uuid": f"u{number}", "sessionId": session, "cwd": cwd}
    return record | {"message": {"content": [{"type": "text", "text": "Next."}, block]}}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def save(path, *records):
    write(path, "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records))
    return path


def replay(*arguments):
    return CliRunner().invoke(main, ["policy", "replay", *map(str, arguments)], catch_exceptions=False)


def lines(result):
    assert result.exit_code == 0, result.output
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def read(path):
    return [(call.tool, call.arguments, call.facts) for call in Reader().read([path])]


@pytest.fixture
def host(tmp_path):
    """A home in which both hosts log what they send to a hook, and `sent()`, which lists that."""
    home, shop, log = tmp_path / "home", tmp_path / "shop", tmp_path / "events"
    (shop / "web").mkdir(parents=True)
    script = f"import sys; print(sys.stdin.read().strip(), file=open({str(log)!r}, 'a'))"
    hook = {"type": "command", "command": shlex.join([sys.executable, "-Sc", script])}
    for name in (".claude/settings.json", ".codex/hooks.json"):
        write(home / name, {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    write(home / ".codex/config.toml", CODEX_SETTINGS)

    def sent():
        events = map(json.loads, log.read_text().splitlines())
        return [(e["tool_name"], e["tool_input"], {"workspace": str(shop), "cwd": e["cwd"]}) for e in events]

    return home, shop, sent


def test_a_claude_code_transcript_gives_the_calls_that_its_hook_got(host):
    home, shop, sent = host
    turns = ["cd web", ("Write", {"file_path": f"{shop}/a.txt", "content": "hi"}), "ls"]
    options = ["--tools", "Bash,Write", "--allowedTools", "Bash,Write"]
    run_claude(turns, environment={"HOME": str(home), "PATH": os.defpath}, cwd=shop, options=options)

    assert [facts["cwd"] for _, _, facts in sent()] == [str(shop), f"{shop}/web", f"{shop}/web"]
    assert read(home / ".claude") == sent()


def test_a_codex_transcript_gives_the_calls_that_its_hook_got(host):
    home, shop, sent = host
    script = "for (const cmd of ['ls', 'pwd']) await tools.exec_command({cmd, workdir: 'web'});"
    script += f"await tools.apply_patch({json.dumps(PATCH.format(shop / 'a'))})"
    turns = [
        {"cmd": "ls", "workdir": "web"},
        {"cmd": f"apply_patch <<'END'\n{PATCH.format(shop / 'b')}\nEND"},
        {"type": "custom_tool_call", "name": "apply_patch", "input": PATCH.format("c")},
        {"type": "function_call", "name": "write_stdin", "arguments": '{"session_id": 1}'},
        {"type": "function_call", "namespace": "goals", "name": "get_goal", "arguments": "{}"},
        {"type": "custom_tool_call", "name": "exec", "input": script},
    ]
    environment = with_host("codex", {"HOME": str(home)})
    options = ["--dangerously-bypass-hook-trust", "--model", "gpt-5.5", "--enable", "code_mode"]
    run_codex(turns, environment=environment, cwd=shop, options=options)

    assert len(sent()) == 8
    assert read(home / ".codex/sessions") == sent()


def test_the_shares_add_up_by_cause_with_no_data_folder(tmp_path):
    commands = ["ls", "pytest -q", "rm a", "rm b; ls", "rm a; rm -r data", "sayso user token ada", "ls", "ls"]
    file = save(tmp_path / "calls.jsonl", *(bash(each, facts={"cwd": "/srv/shop"}) for each in commands))
    environment = {"HOME": str(tmp_path), "SAYSO_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "none"}

    done = subprocess.run([*SAYSO, "policy", "replay", file], env=environment, capture_output=True, text=True)

    assert [" ".join(line.split()) for line in done.stdout.splitlines() if line] == [
        "Would have waited, by cause:",
        "2 25.0% file-delete (medium)",
        "2 like rm a",
        "1 12.5% recursive-delete (high)",
        "1 like rm -r data",
        "Would have been denied, by cause:",
        "1 12.5% self-approval (forbidden)",
        "1 like sayso user token ada",
        "Policy: the ready policy coding, since none was named with --policy.",
        "Replayed 8 calls from 1 file of calls:",
        "4 50.0% would have gone ahead",
        "3 37.5% would have waited for a person",
        "2 25.0% of them in the terminal, where that can ask",
        "1 12.5% would have been denied",
    ]
    assert list(tmp_path.iterdir()) == [file]


def test_a_replay_of_transcripts_says_what_only_the_hook_can_do(tmp_path):
    assert "saves no copies" in lines(replay(save(tmp_path / "a.jsonl", claude("rm notes.txt"))))[-1]


def test_a_named_policy_sees_the_agent_and_environment(tmp_path):
    file = save(tmp_path / "a.jsonl", claude("ls"))
    policy = save(
        tmp_path / "p", "rules: [{name: all, match: {agent: bot, environment: eu}, handling: review}]"
    )
    assert "1 100.0% would have gone ahead" in lines(replay(file, "--policy", policy, "--agent", "bot"))
    assert "1 100.0% rule all (low)" in lines(
        replay(file, "--policy", policy, "--agent=bot", "--environment=eu")
    )
    assert "Policy: the ready policy builtin." in lines(replay(file, "--policy", "builtin"))
    assert "one of: builtin, coding" in replay(file, "--policy", "codin").stderr


def test_held_calls_are_printed_as_check_reads_them(tmp_path):
    result = replay(save(tmp_path / "a.jsonl", claude("ls"), claude("rm a", 2)), "--held")
    facts = {"workspace": "/srv/shop", "cwd": "/srv/shop"}
    assert calls.read_call(result.stdout) == bash("rm a", facts=facts, environment="default")


def test_a_subagent_has_its_sessions_workspace_and_a_fork_repeats_nothing(tmp_path):
    save(tmp_path / "s.jsonl", claude("cd web"))
    save(tmp_path / "s/subagents/agent-1.jsonl", claude("ls", 2, cwd="/srv/shop/web"))
    save(tmp_path / "t.jsonl", claude("cd web", session="t"), claude("cd web", 3, session="t"))
    alone = save(tmp_path / "z/-srv-my-shop/x/agent-2.jsonl", claude("ls", 4, "/srv/my.shop/web", "x"))

    assert [facts["workspace"] for _, _, facts in read(tmp_path)] == [*["/srv/shop"] * 3, "/srv/my.shop"]
    assert read(alone)[0][2] == {"workspace": "/srv/my.shop", "cwd": "/srv/my.shop/web"}


@pytest.mark.parametrize(
    ("item", "tool", "arguments"),
    [
        (
            {"name": "shell", "arguments": '{"command": ["bash", "-lc", "ls | wc"]}'},
            "Bash",
            {"command": "ls | wc"},
        ),
        ({"name": "shell", "arguments": '{"command": ["rm", "a b"]}'}, "Bash", {"command": "rm 'a b'"}),
        (
            {"name": "shell", "arguments": '{"command": ["apply_patch", "P"]}'},
            "apply_patch",
            {"command": "P"},
        ),
        ({"name": "shell_command", "arguments": '{"command": "ls"}'}, "Bash", {"command": "ls"}),
        ({"type": "local_shell_call", "action": {"command": ["ls"]}}, "Bash", {"command": "ls"}),
        ({"namespace": "mcp__notes", "name": "wait", "arguments": '{"n": 1}'}, "mcp__notes__wait", {"n": 1}),
    ],
)
def test_other_codex_tools_have_their_hook_names(tmp_path, item, tool, arguments):
    records = codex("session_meta", cwd="/a"), codex("response_item", **{"type": "function_call", **item})
    assert read(save(tmp_path / "a.jsonl", *records)) == [(tool, arguments, {"workspace": "/a", "cwd": "/a"})]


def test_scripts_whose_calls_are_not_recorded_are_not_passed_over_in_silence(tmp_path):
    script = codex("response_item", type="custom_tool_call", name="exec", input="await tools.a()")
    assert (
        "does not record the calls that its scripts made (1)" in replay(save(tmp_path / "a", script)).stderr
    )


def test_damage_and_other_records_cost_only_their_own_lines(tmp_path, monkeypatch):
    for module in ("sayso.cli.calls", "sayso.replay.reading"):
        monkeypatch.setattr(f"{module}.MAX_LINE_LENGTH", 5000)
    others = [{"type": "summary"}, {"type": "assistant", "message": {"content": [1, {"type": "tool_use"}]}}]
    others += [{"type": [], "payload": 1, "cwd": 2}, codex("event_msg", type="item_completed", item=[])]
    damaged = ["[" * 4000, "7", claude("x" * 12_000), {"arguments": {}}, json.dumps(claude("rm b"))[:50]]
    file = save(tmp_path / "a.jsonl", claude("ls"), *others, *damaged[:4], claude("rm a", 2), damaged[4])
    (tmp_path / "b.jsonl").write_bytes(b"\xff\xfe{")

    result = replay(tmp_path, file)

    assert "Replayed 2 calls from 1 Claude Code transcript:" in lines(result)
    assert f"Skipped 5 lines of {file}. Line 6: It is cut short" in result.stderr
    assert "b.jsonl starts as UTF-16" in result.stderr


def test_finding_no_call_is_an_error(tmp_path):
    result = replay(save(tmp_path / "a.jsonl", {"type": "summary"}))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Found no tool calls" in result.stderr


@pytest.mark.parametrize("options", [[], ["--held"]])
def test_a_transcript_cannot_act_on_the_terminal(tmp_path, options):
    hostile = "\x1b]0;x\x07\x9b2J\r\u202e\nforged"
    records = claude(f"rm '{hostile}\ud800'"), {"tool": hostile, "arguments": {"path": hostile}}, "torn"
    save(tmp_path / f"{hostile}.jsonl", *records)

    output = replay(tmp_path, *options).output

    assert "Replayed 2 calls" in output
    assert all(line.isprintable() and not line.startswith("forged") for line in output.split("\n"))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("ls; find . -name old -exec rm -rf {} +", "find . -name old -exec rm -rf {} +"),
        ("ls | xargs rm -r", "xargs rm -r"),
        ('for d in $(ls); do rm -rf "./$d/old"; done', 'rm -rf "./$d/old"'),
        ("ls; bash -c 'cd a && rm -r b'", "rm -r b"),
    ],
)
def test_an_example_is_what_the_agent_sent(tmp_path, command, shown):
    assert f"1 like {shown}" in lines(replay(save(tmp_path / "calls.jsonl", bash(command))))
