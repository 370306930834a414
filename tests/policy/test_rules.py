import pytest

from policy import Approver, Choice, Handling, Requirements, builtin_policy, load_policy
from risk import Call, Finding, Risk

UPDATE = "UPDATE a SET n = 1 WHERE id = 2"


def rules(*lines):
    return load_policy("rules:\n" + "".join(f"  - {line}\n" for line in lines))


def sql(text, **rest):
    return Call("sql", {"query": text}, **rest)


def test_the_first_matching_rule_decides():
    policy = rules(
        "{name: a, match: {tool: sq*}, handling: notify}", "{name: b, match: {}, handling: review}"
    )
    verdict = policy.judge(sql(UPDATE))
    assert (verdict.handling, verdict.rule, verdict.held) == (Handling.NOTIFY, "a", ())


@pytest.mark.parametrize("denial", ["handling: deny", "risk: forbidden"])
def test_a_denial_wins_wherever_it_stands_and_says_why(denial):
    policy = rules(
        "{match: {}, handling: allow}", f"{{name: no-a, match: {{target: A}}, {denial}, message: Use b.}}"
    )
    verdict = policy.judge(sql(UPDATE))
    assert (verdict.handling, verdict.rule, verdict.message) == (Handling.DENY, "no-a", "Use b.")
    assert any("no-a" in finding.message for finding in verdict.findings)


@pytest.mark.parametrize(("tool", "environment"), [("sql ", "live"), ("sql", "\xa0live\n")])
@pytest.mark.parametrize(
    "test",
    ["match: {tool: sql, environment: live}", """match: {}, when: "tool + environment == 'sqllive'" """],
)
def test_space_around_a_name_does_not_get_past_a_rule(test, tool, environment):
    verdict = rules(f"{{{test}, handling: deny}}").judge(
        Call(tool, {"query": UPDATE}, environment=environment)
    )
    assert verdict.handling is Handling.DENY


def test_a_tier_that_denies_says_so():
    verdict = load_policy("tiers: {high: {handling: deny}}").judge(sql("DROP TABLE a"))
    assert (verdict.handling, verdict.findings[-1].code) == (Handling.DENY, "tier")


def test_an_allowed_step_does_not_carry_the_others():
    verdict = rules("{match: {command: 'UPDATE *'}, handling: allow}").judge(sql(f"{UPDATE}; DROP TABLE a"))
    assert verdict.handling is Handling.REVIEW
    assert [step.command for step in verdict.held] == ["DROP TABLE a"]


def test_words_that_were_not_understood_satisfy_no_allowance():
    verdict = rules("{match: {command: 'UPDATE *'}, handling: allow}").judge(sql("UPDATE a WHERE ((("))
    assert verdict.handling is Handling.REVIEW


def test_requirements_add_up():
    policy = rules(
        "{match: {target: a}, team: Finance, approvals: 2, timeout: 2h, escalate_to: cfo}",
        "{match: {target: b}, team: data, independent: true, browser_only: true, timeout: 5m,"
        " decisions: approve}",
    )
    assert policy.judge(sql(f"{UPDATE}; DROP TABLE b")).requirements == Requirements(
        role=Approver.SUPERVISOR,
        teams=("finance", "data"),
        approvals=2,
        independent=True,
        confirm=True,
        browser_only=True,
        decisions=(Choice.APPROVE, Choice.REJECT),
        escalate_to=("cfo", "data"),
        timeout_seconds=300,
        escalate_after_seconds=None,
    )


@pytest.mark.parametrize(
    ("match", "risk"),
    [("tool: sql", Risk.HIGH), ("risk: high", Risk.LOW), ("finding: sql-drop", Risk.LOW)],
)
def test_risk_is_lowered_only_by_a_rule_that_names_a_risk_or_finding(match, risk):
    assert rules(f"{{match: {{{match}}}, risk: low}}").judge(sql("DROP TABLE a")).risk is risk


@pytest.mark.parametrize("match", ["tool: sql", "risk: forbidden", "finding: '*'"])
def test_a_forbidden_step_stays_so_unless_its_finding_is_named(match):
    verdict = rules(f"{{match: {{{match}}}, risk: low, handling: allow}}").judge(sql("GRANT ALL ON a TO b"))
    assert (verdict.risk, verdict.handling, verdict.rule) == (Risk.FORBIDDEN, Handling.DENY, None)


def test_naming_the_finding_opens_a_forbidden_step_to_review():
    policy = rules("{match: {finding: permission-change}, handling: review}")
    verdict = policy.judge(sql("GRANT ALL ON a TO b"))
    assert (verdict.risk, verdict.handling, verdict.requirements.confirm) == (
        Risk.HIGH,
        Handling.REVIEW,
        True,
    )
    assert policy.judge(Call("delete_backup_permissions")).handling is Handling.DENY


def test_an_allowance_needs_every_target_and_a_restriction_only_one():
    both = sql("INSERT INTO a SELECT * FROM b")
    assert rules("{match: {target: a}, handling: allow}").judge(both).handling is Handling.REVIEW
    assert rules("{match: {target: [a, b]}, handling: allow}").judge(both).handling is Handling.ALLOW
    assert rules("{match: {target: b}, handling: deny}").judge(both).handling is Handling.DENY
    assert rules("{match: {target: '*'}, handling: allow}").judge(Call("ping")).handling is Handling.REVIEW


@pytest.mark.parametrize(
    ("url", "handling"),
    [
        ("https://api.example.com/v1/x", Handling.ALLOW),
        ("https://other.test/.example.com/v1/x", Handling.REVIEW),
        ("https://api.example.com@other.test/v1/x", Handling.REVIEW),
        ("https://api.example.com/v1/../x", Handling.REVIEW),
    ],
)
def test_a_url_glob_keeps_to_its_hosts_and_paths(url, handling):
    policy = rules("{match: {target: 'https://*.example.com/v1/*'}, handling: allow}")
    assert policy.judge(Call("http_request", {"method": "POST", "url": url})).handling is handling


@pytest.mark.parametrize(
    ("environment", "risk"),
    [("prod", Risk.HIGH), ("Production-EU", Risk.HIGH), ("products", Risk.MEDIUM), ("staging", Risk.MEDIUM)],
)
def test_a_medium_step_is_high_in_production(environment, risk):
    assert builtin_policy().judge(sql(UPDATE, environment=environment)).risk is risk
    assert builtin_policy().judge(sql("SELECT 1", environment=environment)).risk is Risk.LOW


def test_the_policy_says_what_is_production():
    policy = load_policy("production: live")
    assert [policy.judge(sql(UPDATE, environment=name)).risk for name in ("live", "prod")] == [
        Risk.HIGH,
        Risk.MEDIUM,
    ]


def test_a_declared_risk_raises_and_never_lowers():
    policy = rules("{match: {}, handling: allow}")
    raised = policy.judge(sql("SELECT 1", declared_risk=Risk.HIGH))
    assert (raised.handling, raised.requirements.confirm) == (Handling.REVIEW, True)
    assert [step.risk for step in raised.held] == [Risk.HIGH]
    assert policy.judge(sql("SELECT 1", declared_risk=Risk.FORBIDDEN)).handling is Handling.DENY
    assert builtin_policy().judge(sql("DROP TABLE a", declared_risk=Risk.LOW)).risk is Risk.HIGH


def test_a_call_without_a_required_reason_is_denied_and_told_to_give_one():
    policy = rules("{name: why, match: {}, handling: allow, require_reason: true}")
    verdict = policy.judge(sql(UPDATE, reason=" "))
    assert (verdict.handling, verdict.rule) == (Handling.DENY, "why")
    assert "needs a reason" in verdict.message
    assert policy.judge(sql(UPDATE, reason="Asked to.")).handling is Handling.ALLOW


def test_a_tier_keeps_the_builtin_values_that_it_leaves_unset():
    requirements = load_policy("tiers: {high: {timeout: 1h 30m}}").judge(sql("DROP TABLE a")).requirements
    assert requirements == Requirements(role=Approver.SUPERVISOR, confirm=True, timeout_seconds=5400)


def test_an_allowed_call_has_its_rules_time_to_redeem():
    verdict = rules("{match: {target: a}, handling: allow, redeem_within: 1h}").judge(
        sql(f"SELECT 1; {UPDATE}")
    )
    assert verdict.requirements.redeem_within_seconds == 3600


def test_holding_an_allowed_call_brings_a_review_with_what_its_rule_sets():
    policy = load_policy(
        "{tiers: {medium: {timeout: 1h}}, rules: [{match: {}, handling: allow, team: studio}]}"
    )
    finding = Finding("over-budget", Risk.MEDIUM, "Too much.")
    held = policy.hold(policy.judge(sql("SELECT 1")), finding, role=Approver.SUPERVISOR)
    assert (held.handling, held.risk, held.findings, held.held) == (
        Handling.REVIEW,
        Risk.MEDIUM,
        (finding,),
        held.steps,
    )
    assert held.requirements == Requirements(
        role=Approver.SUPERVISOR, teams=("studio",), timeout_seconds=3600, escalate_after_seconds=600
    )


def test_holding_never_softens():
    policy = builtin_policy()
    for verdict in (policy.judge(Call("delete_backup")), policy.judge(sql("DROP TABLE a"))):
        assert policy.hold(verdict, role=Approver.REVIEWER) == verdict


def test_findings_are_few_worst_first_and_of_every_kind():
    text = "".join(f"DROP TABLE t{number};" for number in range(200)) + f"{UPDATE}; GRANT ALL ON a TO b"
    codes = [finding.code for finding in builtin_policy().judge(sql(text)).findings]
    assert (len(codes), codes[0], codes[-2:]) == (20, "permission-change", ["sql-write", "more"])


def test_a_fault_in_judging_denies():
    verdict = builtin_policy().judge(Call("sql", None))
    assert (verdict.handling, verdict.findings[0].code) == (Handling.DENY, "policy-failed")
