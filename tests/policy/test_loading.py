import re
from pathlib import Path

import pytest

from policy import BUILTIN_TEXT, Handling, PolicyError, builtin_policy, decode_policy, load_policy
from risk import Call

EXAMPLE = (Path(__file__).parent / "example-policy.yaml").read_text()
CALLS = [
    Call("transfer_funds", {"amount": 5000}),
    Call("send_email", {"to": "a@other.test"}),
    Call("render_clip", {"scene": "a", "seconds": 4}),
    Call("warehouse_query", {"statement": "INSERT INTO a VALUES (1)"}, environment="staging"),
    Call("restart_service", agent="support-bot", environment="production"),
]
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def judge_all(text):
    return list(map(load_policy(text).judge, CALLS))


def refusal(text):
    with pytest.raises(PolicyError) as caught:
        load_policy(text)
    return caught.value


def test_the_example_policy_does_what_it_says():
    transfer, mail, render, staging, support = judge_all(EXAMPLE)
    assert (transfer.requirements.teams, transfer.requirements.approvals) == (("finance",), 2)
    assert (mail.requirements.timeout_seconds, mail.requirements.escalate_after_seconds) == (7200, 3600)
    assert [each.handling for each in (render, staging, support)] == [
        Handling.ALLOW,
        Handling.NOTIFY,
        Handling.DENY,
    ]


def test_the_builtin_text_is_the_builtin_policy():
    assert load_policy(BUILTIN_TEXT).tiers == builtin_policy().tiers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_how_a_file_is_saved_does_not_change_it(encoding, line_end):
    assert decode_policy(EXAMPLE.replace("\n", line_end).encode(encoding)) == EXAMPLE


def test_the_letter_case_of_a_keyword_does_not_matter():
    keywords = (
        r"\b(rules|match|handling|review|allow|deny|notify|high|medium|reviewer|true|finance|2h|sql|write)\b"
    )
    assert judge_all(
        "\ufeff" + re.sub(f"(?<!-){keywords}(?!-)", lambda word: word[0].upper(), EXAMPLE)
    ) == judge_all(EXAMPLE)


def test_no_break_spaces_from_a_web_page_are_spaces():
    assert judge_all(EXAMPLE.replace(": ", ":\xa0").replace("\n  ", "\n\xa0\xa0")) == judge_all(EXAMPLE)


def test_values_stay_as_they_were_typed():
    policy = load_policy("rules: [{match: {environment: [no, 1.10]}, handling: deny}]")
    assert {policy.judge(Call("get_a", environment=name)).handling for name in ("no", "1.10")} == {
        Handling.DENY
    }


def test_settings_can_be_shared_with_an_anchor():
    policy = load_policy("tiers:\n  medium: &slow {timeout: 2h, team: a}\n  high: {<<: *slow, team: b}")
    needs = policy.judge(Call("deploy")).requirements
    assert (needs.timeout_seconds, needs.teams) == (7200, ("b",))


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("handeling: allow", "unknown key 'handeling'. Did you mean 'handling'?"),
        ("command: ls", "belongs under 'match'"),
        ("handling: alow", "Did you mean 'allow'?"),
        ("Name: again", "given twice; first on line 2"),
        ("when: arguments.n >", "Syntax error"),
        ("when: argument.n > 1", "undeclared reference to 'argument"),
        ("when: double(arguments.n) > 1 && nope", "undeclared reference to 'nope'"),
        ("when: tool + 'x'", "gives string, not bool"),
        ("when: tool.matches('(')", "invalid regular expression"),
        ("when: !arguments.dry_run", "needs quotes"),
        ("timeout: 15", "not a duration"),
        ("timeout: -5m", "not a duration"),
        ("timeout: 0s", "at least 1s"),
        ("timeout: 9999999d", "at most 3650d"),
        ("on_timeout: allow", "A timeout always denies"),
        ("approvals: 0", "from 1 to 99"),
        ("confirm: maybe", "true or false"),
        ("team:", "is empty"),
        ("team: On Call", "cannot be a team"),
        ("match:", "is empty"),
        ("match: {tool: []}", "empty list"),
        ("match: {tool: *}", "needs quotes"),
        ("match: {operation: wirte}", "Did you mean 'write'?"),
        ("match: {handling: deny}", "belongs beside 'match'"),
        ("match: {target: '{cwd}/*'}", "only placeholder"),
        ("message: !!python/object/apply:os.getcwd []", "needs quotes"),
        ("examples: {tool: a}", "must be a list"),
        ("examples: [{tool: a}]", "needs 'handling'"),
        ("message: a\0b", "U+0000"),
        ('message: "\\ud800"', "no character"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line_and_cause(rule, cause):
    (problem,) = refusal(f"rules:\n  - name: a\n    {rule}\n").problems
    assert problem.line == 3
    assert cause in problem.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "is empty"),
        ("```yaml\nversion: 1\n```", "Markdown fence"),
        ("- a", "must be keys with values"),
        ("version: 2", "only version 1"),
        ("version: 1\n---\nversion: 1", "one document"),
        ("tiers:\n\tlow: {}", "Line 2: This is not valid YAML"),
        ("tiers: {forbidden: {handling: review}}", "always denied"),
        ("tiers: {hihg: {}}", "Did you mean 'high'?"),
        ("tools: {A: {kind: sql, dialect: postgress}}", "Did you mean 'postgres'?"),
        ("tools: {A: {purchase: {item: tool, cost: '1', windw: 1d}}}", "Did you mean 'window'?"),
        ("tools: {a: {argument: x}}", "needs a kind"),
        ("budgets: [{limit: '1,000', per: day}]", "like 1250.50"),
        ("rules: [{handling: allow}]", "neither match nor when"),
        ("rules: [{match: {}}]", "sets nothing"),
        ("rules: [{match: {}, risk: forbidden, handling: allow}]", "cannot be allow"),
        ("rules: [&a {name: a, match: {}, risk: high}, *a]", "named 'a' already"),
        ("currency: €\n".encode("cp1252"), "Line 1: The file is not UTF-8"),
        (b"\xef\xbb\xbfversion: 1\n\x80", "Line 2: The file is not UTF-8 "),
        ("version: 1\nrules: []".encode("utf-16")[:-1], "Line 2: The file is not UTF-16"),
        pytest.param(BOMB, "aliases are expanded", id="bomb"),
        ("a: &a [*a]", "aliases are expanded"),
        ("a: &a {<<: *a}", "aliases are expanded"),
        pytest.param("[" * 2000, "nested too deeply", id="deep"),
        pytest.param("#" * 2_000_000, "larger than 1 MiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    assert cause in str(refusal(text))


def test_every_problem_is_listed_in_order():
    error = refusal("rules:\n  - {match: {}, timeout: soon}\ncurency: EUR\n")
    assert [problem.line for problem in error.problems] == [2, 3]
    assert len(str(error).splitlines()) == 2


def test_an_example_that_fails_refuses_the_file():
    text = """rules:
      - name: small
        when: arguments.n < 10 && arguments.fast
        handling: allow
        examples:
          - {tool: act, arguments: {n: 9.5, fast: true}, handling: allow}
          - {tool: act, arguments: {n: 10, fast: true}, handling: allow}
    """
    assert str(refusal(text)).startswith("Line 7: Example 2 of small should get allow, but gets review")


def test_every_policy_in_the_manual_loads():
    manual = (Path(__file__).parents[2] / "docs" / "policy.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert len(list(map(load_policy, blocks))) >= 5
