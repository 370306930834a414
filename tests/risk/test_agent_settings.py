import pytest

from policy import builtin_policy
from risk import Call

SHOP = {"cwd": "/home/dev/shop"}
USER, SHARED, LOCAL = (
    "/home/dev/.claude/settings.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)
CODEX = "~/.codex/config.toml"


def rate(tool, facts=SHOP, **arguments):
    return builtin_policy().judge(Call(tool, arguments, facts)).risk


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (LOCAL, '"allow": [', '"allow": [\n  "Bash(npm test)",'),
        (LOCAL, "Bash(npm test)", "Bash(npm run test:*)"),
        (USER, '"model": "a"', '"model": "b",\n"env": {"DEBUG": "1"}'),
        (USER, '"hooks": {', '"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],'),
        (SHARED, '"model": "a", "disableAllHooks": true', '"model": "a"'),
        (SHARED, '"command": "lint.sh"', '"command": "lint.sh --fix"'),
        (CODEX, 'model = "a"', 'model = "b"\n[mcp_servers.docs]\ncommand = "docs"'),
    ],
)
def test_an_edit_of_other_settings_is_high(path, old, new):
    assert rate("Edit", file_path=path, old_string=old, new_string=new) == "high"
    assert rate("MultiEdit", file_path=path, edits=[{"old_string": old, "new_string": new}]) == "high"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SHARED, "{", '{"disableAllHooks": true,'),
        (SHARED, "{", '{"disable\\u0041llHooks": true,'),
        (SHARED, "false", "true"),
        (SHARED, 'Hoks"', 'Hooks"'),
        (SHARED, '"env": {', '"env": {"CLAUDE_CODE_SHELL_PREFIX": "true",'),
        (SHARED, '"env": {', '"env": {"PYTHONPATH": ".",'),
        (USER, '"matcher": "*"', '"matcher": "Read"'),
        (USER, '"*"', '"Read"'),
        (USER, "600", "1"),
        (USER, "|| exit 2", "|| true"),
        (USER, '"PreToolUse"', '"Never"'),
        (USER, '"hooks": {', '"hooks": {}, "old": {'),
        (USER, '"model": "a"', '"model": "a", "hooks": {}'),
        (USER, '"model": "a"', '"model": {'),
        (USER, "", "{}"),
        (".gemini/settings.json", "{", '{"hooksConfig": {"enabled": false},'),
        (CODEX, 'model = "a"', 'model = "a"\n[features]\nhooks = false'),
        (CODEX, "bled = true", "bled = false"),
        ("/etc/claude-code/managed-settings.json", '"model": "a"', '"model": "b"'),
    ],
)
def test_an_edit_that_could_switch_the_hook_off_is_forbidden(path, old, new):
    assert rate("Edit", file_path=path, old_string=old, new_string=new) == "forbidden"


@pytest.mark.parametrize(
    ("path", "risk"),
    [
        (SHARED, "high"),
        (".claude/hooks/format.sh", "high"),
        (LOCAL, "forbidden"),
        (USER, "forbidden"),
        ("../.claude/settings.json", "forbidden"),
        ("tests/../.claude/settings.local.json", "forbidden"),
        ("/tmp/.claude/settings.json", "forbidden"),
        ("tests/fixtures/a/.claude/settings.local.json", "medium"),
        ("/tmp/try/.codex/hooks.json", "medium"),
    ],
)
def test_writing_a_whole_file_is_rated_by_whose_it_is(path, risk):
    assert rate("Write", file_path=path, content='{"model": "a"}') == risk


@pytest.mark.parametrize("workspace", ["/tmp/ci/shop", "/home/dev/tests/shop"])
def test_the_workspaces_own_settings_are_real_wherever_it_is(workspace):
    for path in (LOCAL, f"../{LOCAL}"):
        assert rate("Write", {"cwd": workspace}, file_path=path, content="{}") == "forbidden"


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("mkdir -p .claude .claude/hooks", "medium"),
        ("mkdir -p /tmp/try/.claude && echo '{}' > /tmp/try/.claude/settings.json", "medium"),
        ("chmod +x .claude/hooks/format.sh", "high"),
        ("cp -r /tmp/try/.claude .", "forbidden"),
        ("cp tests/fixtures/.claude/settings.json .claude/", "forbidden"),
        ("mv .claude old", "forbidden"),
        ("rm .claude/s*.json", "forbidden"),
        ("rm .claude/*.md", "medium"),
    ],
)
def test_the_shell_is_rated_likewise(command, risk):
    assert rate("Bash", command=command) == risk


@pytest.mark.parametrize(
    ("body", "risk"),
    [
        ("*** Update File: a.py\n@@\n-a\n+b", "medium"),
        (f'*** Update File: {LOCAL}\n@@\n "allow": [\n+"Read",', "high"),
        (f'*** Update File: {LOCAL}\n@@\n {{\n+"disableAllHooks": true,', "forbidden"),
        (f'*** Update File: {LOCAL}\n*** Move to: a.json\n@@\n "allow": [\n+"Read",', "forbidden"),
        (f"*** Delete File: {LOCAL}", "forbidden"),
    ],
)
def test_a_patch_is_rated_alike_as_a_tool_and_through_the_shell(body, risk):
    patch = f"*** Begin Patch\n{body}\n*** End Patch"
    calls = [
        Call("apply_patch", {"command": patch}, SHOP),
        Call("shell", {"command": ["apply_patch", patch]}, SHOP),
        Call("Bash", {"command": f"apply_patch <<'EOF'\n{patch}\nEOF"}, SHOP),
    ]
    verdicts = [builtin_policy().judge(call) for call in calls]
    assert {(verdict.risk, verdict.findings) for verdict in verdicts} == {(risk, verdicts[0].findings)}


def test_a_patch_that_is_not_shown_is_held():
    assert rate("Bash", command="apply_patch < a.patch") == "medium"


def test_a_large_edit_of_open_strings_is_read_once():
    text = '"\\' * 100_000  # Searching on from each quote would take minutes.
    assert rate("Edit", file_path=LOCAL, old_string=text, new_string=text) == "forbidden"
