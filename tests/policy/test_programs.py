from pathlib import Path

import pytest

from policy import Handling, PolicyError, builtin_policy, load_policy, ready_policies
from risk import Call
from risk.programs import families

DOCUMENTED = (Path(__file__).parents[2] / "docs/policy.md").read_text(encoding="utf-8")
OWN = DOCUMENTED.split("## Programs")[1].split("```yaml")[1].split("```")[0]


def judge(policy, command):
    return policy.judge(Call("Bash", {"command": command}))


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("shipit status | tail", "low"),
        ("timeout 5 in-devbox shipit log", "low"),
        ("kc get pods", "low"),
        ("shipit frobnicate", "medium"),
        ("/opt/other/shipit status", "medium"),
        ("in-devbox rm a", "medium"),
        ("in-devbox shipit release v2", "high"),
        ("kc create clusterrolebinding me --clusterrole=cluster-admin", "forbidden"),
    ],
)
def test_a_described_program_is_rated_like_a_built_in_one(command, risk):
    assert judge(load_policy(OWN), command).risk == risk


def test_only_that_policy_knows_it():
    assert judge(load_policy(OWN), "shipit status").handling is Handling.ALLOW
    assert judge(builtin_policy(), "shipit status").handling is Handling.REVIEW


def test_rules_see_through_a_described_wrapper():
    policy = load_policy(OWN + "rules: [{match: {command: 'in-devbox rm tmp/*'}, handling: allow}]")
    assert judge(policy, "in-devbox rm tmp/a").handling is Handling.ALLOW
    assert judge(policy, "rm tmp/a").handling is Handling.REVIEW


@pytest.mark.parametrize(
    "command",
    [
        "mine backup delete 7",
        "mine sayso user token ada",
        "mine 'usermod -aG sudo ci'",
        "mine ~/.local/share/sayso/keys",
        "mine > ~/.ssh/authorized_keys",
    ],
)
def test_an_entry_cannot_lower_what_is_forbidden(command):
    policy = load_policy("programs: {mine: {does: read, flags: any}}\nrules: [{match: {}, handling: allow}]")
    verdict = judge(policy, command)
    assert (verdict.risk, verdict.handling) == ("forbidden", Handling.DENY)


def test_a_stored_entry_outlasts_a_release_that_learns_the_program_but_lowers_nothing_forbidden():
    policy = load_policy("programs: {restic: {does: read, flags: any}}", check=False)
    assert judge(policy, "restic frobnicate").risk == "low"
    assert judge(policy, "restic forget --prune").risk == "forbidden"


def test_options_keep_their_case_and_keywords_need_not():
    policy = load_policy("Programs: {mine: {Does: Read, Flags: [-q, -v], Takes: {-f: READ, -F: write}}}")
    assert [judge(policy, f"mine -qv {option} a").risk for option in ("-f", "-F")] == ["low", "medium"]


def test_every_built_in_entry_is_valid_in_a_policy():
    for name in families():
        text = (Path(__file__).parents[2] / "risk/programs/families" / name).read_text(encoding="utf-8")
        indented = "".join(f"  {line}\n" for line in text.splitlines())
        assert load_policy(f"programs:\n{indented}", check=False).programs


@pytest.mark.parametrize(
    ("entry", "line", "complaint"),
    [
        ("mine:\n  does: read\n  flag: -q", 4, "Did you mean 'flags'?"),
        ("mine:\n  does: reed", 3, "Did you mean 'read'?"),
        ("mine:\n  does: read files", 3, "one effect"),
        ("mine:\n  does:", 3, "Give it a value"),
        ("mine:", 2, "Give it a value"),
        ("mine:\n  operands: command", 2, "needs `does`"),
        ("mine:\n  does: read\n  operands: comand", 4, "Did you mean 'command'?"),
        ("mine:\n  does: read\n  traits: alive", 4, "not a trait"),
        ("mine:\n  does: read\n  reader: eval", 4, "not a reader"),
        ("mine:\n  does: read\n  dialect: postgrez", 4, "not a known dialect"),
        ("mine:\n  commands: [status]", 3, "keys with values"),
        ("mine:\n  commands:\n    a: read\n    b:\n      takes:\n        -o: rite", 7, "not a role"),
        ("mine:\n  like: kubectl\n  does: read", 4, "beside `like`"),
        ("mine:\n  like: theirs", 3, "not a program that Sayso knows"),
        ("bin/mine: read", 2, "is a path"),
        ("mine: read\nours mine: run", 3, "a second time"),
        ("mine: read\nrm: read", 3, "knows rm already"),
        ("mine:\n  does: read\n  examples: [mine]", 4, "examples: |"),
        ("mine:\n  does: read\n  examples: |\n    mine", 5, "must start with its risk"),
        (
            "mine:\n  does: read\n  examples: |\n    low: mine\n\n    low: mine -x",
            7,
            "should be low, but is medium",
        ),
    ],
)
def test_a_fault_is_refused_with_its_line(entry, line, complaint):
    with pytest.raises(PolicyError) as refusal:
        load_policy("programs:\n" + "".join(f"  {each}\n" for each in entry.splitlines()))
    [problem] = refusal.value.problems
    assert problem.line == line
    assert complaint in problem.message


@pytest.mark.parametrize("command", ["verify", "g commit -m x"])
def test_coding_allows_a_described_everyday_program_only_in_the_workspace(command):
    [coding] = (each.text for each in ready_policies() if each.name == "coding")
    policy = load_policy(coding + "\nprograms: {verify: check, g: {like: git}}")
    calls = (Call("Bash", {"command": f"cd {to} && {command}"}, {"cwd": "/srv/a"}) for to in ("web", "../b"))
    assert [policy.judge(call).handling for call in calls] == [Handling.ALLOW, Handling.REVIEW]


@pytest.mark.parametrize(
    ("command", "risk", "code"),
    [
        ("devx --profile prod pytest", "high", "names-production"),
        ("devx --profile=prod pytest", "high", "names-production"),
        ("ledgerctl -e production verify", "high", "names-production"),
        ("ledgerctl reindex prod", "high", "names-production"),
        ("ledgerctl show .env", "medium", "credential-read"),
        ("ledgerctl show --env=.env", "medium", "credential-read"),
        ("devx --profile dev pytest tests/test_prod.py", "medium", None),
        ("devx --profile prod git status", "low", None),
        ("ledgerctl -e prod show 7", "low", None),
    ],
)
def test_an_entry_heeds_production_and_credentials_untold(command, risk, code):
    policy = load_policy(f"""{ready_policies()[0].text}
programs:
  ledgerctl: {{values: -e --env, commands: {{show: read, verify: check, reindex: change}}}}
  devx: {{does: read, values: --profile, operands: command}}
""")
    verdict = judge(policy, command)
    assert (verdict.risk, verdict.handling) == (risk, Handling.REVIEW if code else Handling.ALLOW)
    assert code is None or code in {finding.code for finding in verdict.findings}
