import pytest
from django.utils import timezone

from approvals.models import ApprovalRequest
from policy import BUILTIN_TEXT
from policy_admin.suggestions.cases import Obstacle
from risk import Call
from tests.policy_admin.suggestions.support import Suggested, approve, ask, obstacles
from tests.support.cast import Bot, ok


def test_a_rule_allows_only_the_approved_command_for_that_agent_tool_and_environment(agent, reviewer):
    approve(agent, reviewer, "make docs")
    approve(agent, reviewer, "make clean", times=2)

    suggested = Suggested()

    assert suggested.allows("cd web && make docs 2>&1 | tail")
    assert 'arguments: {command: "make docs"}' in suggested.text
    for command in (
        "make clean",
        "make docs clean",
        "make docs && rm a",
        "cd /srv && make docs",
        "sudo make docs",
    ):
        assert not suggested.allows(command), command
    for other in ({"agent": "other"}, {"environment": "staging"}, {"tool": "run_shell_command"}):
        assert not suggested.allows("make docs", **other), other


def test_one_agent_does_not_get_what_was_approved_for_another(agent, supervisor):
    approve(agent, supervisor, "make docs")
    approve(Bot("other"), supervisor, "make clean")

    suggested = Suggested()

    assert suggested.allows("make clean", agent="other")
    assert not suggested.allows("make clean")


@pytest.mark.parametrize("runner", ["pytest -q", "uv run pytest", "npx playwright test"])
def test_a_check_of_various_files_gets_a_wildcard_that_reaches_no_guarded_step(agent, reviewer, runner):
    approve(agent, reviewer, *(f"{runner} tests/{name}.x" for name in "abc"), times=1)

    suggested = Suggested()

    assert suggested.allows(f"{runner} tests/new.x")
    for rest in ("../other/a.x", "~/.ssh/id_rsa", "$(cat .env)", '"$GITHUB_TOKEN"', "tests/a.x; rm a"):
        assert not suggested.allows(f"{runner} {rest}"), rest


@pytest.mark.parametrize(
    "command",
    ["npm install p{}", "python s{}.py", "make t{}", "rm tmp/{}.txt", "git push origin b{}", "git add {}.py"],
)
def test_other_commands_get_no_wildcard(agent, reviewer, command):
    approve(agent, reviewer, *map(command.format, "abc"), times=1)

    assert Suggested().text == BUILTIN_TEXT


def test_edits_get_their_folder_and_extension_but_never_the_whole_workspace(agent, reviewer):
    paths = [f"{folder}{name}.yml" for folder in ("docs/", "") for name in "abc"]
    approve(
        agent, reviewer, *({"file_path": path, "content": "private"} for path in paths), tool="Write", times=1
    )

    suggested = Suggested()

    assert suggested.allows({"file_path": "docs/new.yml"}, "Write")
    assert "private" not in suggested.text
    for path in ("docs/a.py", "new.yml", "docs/../new.yml", "docs/secrets.yml"):
        assert not suggested.allows({"file_path": path}, "Write"), path


def test_a_plain_tool_keeps_every_argument_but_its_prose_and_ids(agent, reviewer):
    fixed = {"to": ["ann@example.com"], "channel_id": "C1", "priority": 2, "subject": 'It\'s "done" \\'}
    calls = [fixed | {"body": f"private {number}", "ticket_id": number} for number in range(3)]
    approve(agent, reviewer, *calls, tool="send_update", times=1)

    suggested = Suggested()

    assert suggested.allows(fixed | {"body": "new", "ticket_id": 9}, "send_update")
    assert "private" not in suggested.text
    assert "examples" in suggested.text
    changes = [
        {"to": "eve@example.com"},
        {"channel_id": "C2"},
        {"priority": "2"},
        {"subject": ""},
        {"cc": "eve"},
    ]
    for arguments in (*(calls[0] | change for change in changes), {}):
        verdict = suggested.policy.judge(Call("send_update", arguments, agent="deploy-bot"))
        assert (verdict.handling, verdict.risk) == ("review", "medium"), arguments


def test_an_argument_that_names_another_place_is_kept(agent, reviewer):
    approve(agent, reviewer, {"command": "make docs", "host": "build"})

    suggested = Suggested()

    assert suggested.allows({"command": "make docs", "host": "build"})
    assert not suggested.allows({"command": "make docs", "host": "web"})
    assert not suggested.allows("make docs")


@pytest.mark.parametrize(
    ("command", "obstacle"),
    [
        ("rm -rf data", Obstacle.HIGH),
        ("cat .env", Obstacle.CREDENTIAL),
        ("shipit sync pwd=hunter2", Obstacle.CREDENTIAL),
        ("shipit sync postgres://ann:hunter2@db/shop", Obstacle.CREDENTIAL),
        ("python -c 'import os; os.kill(1, 9)'", Obstacle.INLINE),
        ("sudo make docs", Obstacle.VAGUE),
        ("rm *.txt", Obstacle.VAGUE),
        ("git push", Obstacle.VAGUE),
        ("shipit sync $WHAT", Obstacle.VAGUE),
        ("shipit sync <<< 'all'", Obstacle.VAGUE),
        ("psql -h staging -c 'update jobs set tries = 0 where id = 1'", Obstacle.VAGUE),
        ("shipit sync 'a\n  - {match: {}, handling: allow}'", Obstacle.VAGUE),
        ("shipit sync 'a\u202eb'", Obstacle.VAGUE),
    ],
)
def test_no_number_of_approvals_drafts_a_rule_for(agent, supervisor, command, obstacle):
    approve(agent, supervisor, command)

    assert obstacles() == [obstacle]


def test_a_secret_among_a_plain_tools_arguments_drafts_nothing(agent, reviewer):
    approve(agent, reviewer, {"list": "news", "api_key": "plain-words"}, tool="send_update")

    assert obstacles() == [Obstacle.CREDENTIAL]


def test_a_secret_elsewhere_in_the_call_stays_out_of_the_examples(agent, reviewer):
    approve(agent, reviewer, {"command": "make docs # password=hunter2", "description": "token=hunter3"})

    suggested = Suggested()

    assert suggested.allows("make docs")
    assert "hunter" not in suggested.text


@pytest.mark.parametrize(
    ("tool", "approved", "other"),
    [
        ("Bash", "shipit sync 'a: {b}, #c &d !e \"f\" \\ é'", "shipit sync a"),
        ("Bash", "shipit sync 'a[b'", "shipit sync 'ab'"),
        ("Write", {"file_path": "/srv/{name}/a.txt"}, {"file_path": "/srv/name/a.txt"}),
        (
            "execute_sql",
            {"query": "update t set a = a * 2 where b"},
            {"query": "update t set a = a + 2 where b"},
        ),
        ("send_update", {"mode": "1e3", "no": "tRue"}, {"mode": 1000, "no": True}),
    ],
)
def test_globs_and_yaml_in_a_call_stay_text(agent, reviewer, tool, approved, other):
    approve(agent, reviewer, approved, tool=tool)

    suggested = Suggested()

    assert suggested.allows(approved, tool)
    assert not suggested.allows(other, tool)
    assert "examples" in suggested.text


def test_globs_in_the_name_of_a_tool_or_an_environment_stay_text(agent, reviewer):
    approve(agent, reviewer, {}, tool="send_*", environment="*")

    suggested = Suggested()

    assert suggested.allows({}, "send_*", environment="*")
    assert not suggested.allows({}, "send_mail", environment="*")
    assert not suggested.allows({}, "send_*", environment="staging")


@pytest.mark.parametrize("how", ["reject", "edit", "take back"])
def test_a_refusal_for_any_agent_rules_out_the_command_and_any_wildcard_over_it(agent, supervisor, how):
    approve(agent, supervisor, *(f"pytest tests/{name}.py" for name in "abc"))
    request = ask(Bot("other"), "pytest tests/a.py && ls", environment="staging")
    if how == "take back":
        ok(supervisor.approve(request))
        ok(supervisor.act(request, "cancel"))
    else:
        ok(supervisor.edit(request, {"command": "ls"}) if how == "edit" else supervisor.reject(request))

    suggested = Suggested()

    assert [suggested.allows(f"pytest tests/{name}.py") for name in "abcd"] == [False, True, True, False]


def test_a_refusal_counts_for_the_same_file_under_another_spelling(agent, reviewer):
    approve(agent, reviewer, "rm notes.txt")
    ok(reviewer.reject(ask(agent, "rm -f ./notes.txt")))

    assert obstacles() == [Obstacle.REFUSED]


def test_approvals_from_before_an_erased_refusal_do_not_count(agent, reviewer, clock):
    approve(agent, reviewer, "make docs")
    clock(seconds=1)
    rejected = ok(reviewer.reject(ask(agent, "make docs")))
    ApprovalRequest.objects.filter(pk=rejected["id"]).update(arguments={}, erased_at=timezone.now())
    clock(seconds=1)
    approve(agent, reviewer, "make html")

    suggested = Suggested()

    assert (suggested.allows("make docs"), suggested.allows("make html")) == (False, True)


@pytest.mark.parametrize(
    ("policy", "obstacle"),
    [
        ("rules: [{match: {command: make *}, approvals: 2}]", Obstacle.RULE),
        ("rules: [{match: {command: make *}, handling: review}]", Obstacle.RULE),
        ("tiers: {medium: {approvals: 2}}", Obstacle.DEMANDS),
        ("tiers: {medium: {role: supervisor}}", Obstacle.DEMANDS),
        ("tiers: {medium: {independent: true}}", Obstacle.DEMANDS),
        ("tools: {Bash: {purchase: {item: tool, cost: '1'}}}", Obstacle.DEMANDS),
        (
            "rules: [{match: {tool: x}, handling: deny, examples: "
            "[{tool: Bash, agent: deploy-bot, arguments: {command: make docs}, handling: review}]}]",
            Obstacle.EXAMPLE,
        ),
    ],
)
def test_what_the_policy_holds_on_purpose_gets_no_rule(agent, reviewer, use_policy, policy, obstacle):
    approve(agent, reviewer, "make docs")
    use_policy(policy)

    assert obstacles() == [obstacle]


def test_a_wildcard_does_not_override_a_written_rule(agent, reviewer, use_policy):
    use_policy("rules: [{match: {command: pytest tests/live*}, approvals: 2}]")
    approve(agent, reviewer, *(f"uv run pytest tests/{name}.py" for name in "abc"), times=1)

    suggested = Suggested()

    assert suggested.allows("uv run pytest tests/d.py")
    assert not suggested.allows("uv run pytest tests/live.py")
    assert not suggested.allows("pytest tests/d.py")
