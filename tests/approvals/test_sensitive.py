import pytest

from approvals.actions.secrets import forget_secrets
from approvals.models import ApprovalRequest
from compliance.actions.erasure import apply_retention
from core.errors import LogError
from notifications.descriptions import describe_call
from policy import PolicyError, load_policy
from policy_admin.backtest import run_backtest
from sayso.backups.archive import write_backup
from tests.support.cast import Bot, Caller, Person, ok, refusal
from tests.support.database import logged
from tests.support.exports import Zip, make_export
from tests.support.server import Server
from tests.support.traces import assert_nowhere

IBAN, EMAIL, PHONE = "DE02120300000000202051", "Ada.Lovelace@example.org", 4915112345678
REFUND = {"amount": 40, "iban": IBAN, "customer": [{"email": EMAIL, "phone": PHONE, "tier": "gold"}]}
POLICY = """
tiers: {high: {role: reviewer, confirm: false}}
tools:
  refund:
    title: "Refund {amount} to {iban}"
    show: [amount, iban]
    sensitive: [iban, customer.email, customer.phone]
"""


@pytest.fixture
def refund(agent, use_policy):
    use_policy(POLICY)
    return agent.ask(REFUND, tool="refund", reason=f"{EMAIL.lower()} wants it on {IBAN}.")


def page(person, request, rest=""):
    return person.signed_in().get(f"/requests/{request['id']}/{rest}").text


def test_they_are_shown_only_to_those_who_may_decide(refund, agent, reviewer, auditor, tmp_path):
    elsewhere = Person("elsewhere", "supervisor", teams=["sales"])
    for reader in (agent, reviewer):
        seen = reader.read(refund)
        assert (seen["arguments"], seen["reason"]) == (REFUND, f"{EMAIL.lower()} wants it on {IBAN}.")
        assert IBAN in seen["title"]
    assert all(IBAN in page(reviewer, refund, rest) for rest in ("", "edit/"))
    for other in (elsewhere, auditor):
        shown = page(other, refund) + str(other.read(refund)) + other.get("/requests").text
        assert "gold" in shown
        assert not any(value.lower() in shown.lower() for value in (IBAN, EMAIL, str(PHONE)))
    assert refusal(elsewhere.act(refund, "reveal"))[0] == 403
    assert {IBAN, EMAIL, PHONE} <= set(ok(auditor.act(refund, "reveal"))["values"].values())
    assert [entry.actor for entry in logged(type="values.revealed")] == [auditor.model.actor]

    card = describe_call(ApprovalRequest.objects.get()).card
    assert (str(card.arguments[1][1]), card.is_complete) == ("“•••”", False)
    ok(reviewer.approve(refund, reason=f"Checked {IBAN}"))
    assert ok(agent.redeem(refund))["arguments"] == REFUND
    ok(agent.act(refund, "outcome", status="succeeded", summary=f"Paid to {IBAN}"))
    assert_nowhere(tmp_path, IBAN, EMAIL[:12], str(PHONE))


def test_an_edit_hides_new_values_and_erasure_removes_all(
    clock, refund, agent, reviewer, auditor, admin, tmp_path
):
    changed = REFUND | {"iban": "FR7630006000011234567890189"}
    ok(reviewer.edit(refund, changed, reason=f"Use {changed['iban']}"))
    assert ok(agent.redeem(refund, arguments=changed))["proceed"]
    clock(days=5)
    forget_secrets()
    assert all(iban in page(reviewer, refund) for iban in (IBAN, changed["iban"]))
    assert_nowhere(tmp_path, IBAN, changed["iban"])
    ok(admin.act(refund, "erase", reason="Asked to"))
    assert ApprovalRequest.objects.get().sensitive == ""
    assert refusal(auditor.act(refund, "reveal")) == (409, "nothing_hidden")
    assert_nowhere(tmp_path, IBAN)


def test_an_export_has_them_only_if_asked_and_says_so(refund, auditor, tmp_path):
    export = Zip(
        b"".join(auditor.get("/audit/export?with_sensitive=true").streaming_content), tmp_path / "e.zip"
    )
    assert [name for name, content in export.files.items() if IBAN.encode() in content] == ["sensitive.jsonl"]
    assert any("sensitive.jsonl" in doubt for doubt in export.verify().unchecked)
    plain = make_export(tmp_path)
    assert [entry.decoded.data.get("sensitive") for entry in logged(type="log.exported")] == [True, None]
    plain.files["sensitive.jsonl"] = export.files["sensitive.jsonl"]
    with pytest.raises(LogError, match="extra file"):
        plain.verify()
    assert refusal(auditor.get("/audit/export?with_sensitive=1&without_content=1"))[0] == 400


@pytest.mark.exhaustive
def test_they_survive_a_backup_and_a_restore(refund, reviewer, tmp_path, monkeypatch):
    with (tmp_path / "backup.zip").open("wb") as file:
        write_backup(file, with_keys=True)
    (restored := Server(tmp_path)).run("restore", tmp_path / "backup.zip")
    with restored:
        monkeypatch.setattr(Caller, "url", restored.url)
        assert reviewer.read(refund)["arguments"] == REFUND


def test_conditions_and_backtests_read_the_real_values(refund):
    draft = (
        POLICY
        + "rules: [{name: german, match: {tool: refund}, when: arguments.iban.startsWith('DE'), handling: deny}]"
    )
    report = run_backtest(load_policy(draft))
    assert "german" in repr(report)
    assert IBAN not in repr(report)


@pytest.mark.parametrize(
    ("tool", "arguments", "private"),
    [
        (
            "run_sql",
            {"query": "DELETE  FROM patients WHERE name = 'Lovelace'; DROP TABLE visits"},
            "Lovelace",
        ),
        (
            "http_request",
            {"method": "DELETE", "url": "https://api.example/people/Lovelace?all=1"},
            "Lovelace",
        ),
        ("delete_file", {"path": "/srv/./people/Lovelace.pdf"}, "Lovelace"),
    ],
)
def test_what_rating_takes_from_them_is_hidden_too(
    agent, supervisor, use_policy, tmp_path, tool, arguments, private
):
    use_policy("tools: {'*': {sensitive: [query, url, path]}}")
    asked = agent.ask(arguments, tool=tool)
    assert private in page(supervisor, asked)
    assert_nowhere(tmp_path, private)


def test_a_policy_sets_its_own_retention(clock, agent, use_policy, settings):
    settings.RETENTION_DAYS = 30
    use_policy("retention: 7d", name="short")
    use_policy("retention: 90d", name="long")
    for bot in (Bot("short", policy="short"), agent, Bot("long", policy="long")):
        bot.ask({"command": "ls"}, attempt="the-first")
    kept = []
    for days in (6, 2, 30, 60):
        clock(days=days)
        apply_retention()
        kept.append(
            sorted(ApprovalRequest.objects.filter(erased_at=None).values_list("policy_name", flat=True))
        )
    assert kept == [["default", "long", "short"], ["default", "long"], ["long"], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("retention: 5m", "shortest is 1d"), ("tools: {a: {sensitive: ['a[0]']}}", "does not name")],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(PolicyError, match=cause):
        load_policy(text)


@pytest.mark.parametrize("grouped_in_call", [False, True])
def test_a_number_is_hidden_however_it_is_grouped(agent, reviewer, use_policy, tmp_path, grouped_in_call):
    use_policy(POLICY)
    grouped = "DE02 1203 0000 0000 2020 51"
    sent, said = (grouped, IBAN) if grouped_in_call else (IBAN, grouped)
    reason = f"Pay {said} and ring +49 151-1234 5678."
    asked = agent.ask(REFUND | {"iban": sent}, tool="refund", reason=reason)
    assert reviewer.read(asked)["reason"] == reason
    ok(reviewer.approve(asked, reason=f"Checked {said}"))
    ok(agent.redeem(asked))
    ok(agent.act(asked, "outcome", status="succeeded", summary=f"Paid to {said}"))
    assert_nowhere(tmp_path, IBAN, grouped, "1234 5678")


def test_a_hidden_requester_still_cannot_approve(agent, reviewer, use_policy, tmp_path):
    use_policy(POLICY.replace("confirm: false", "confirm: false, independent: true"))
    asked = agent.ask(REFUND | {"customer": {"email": "Lovelace"}}, tool="refund", on_behalf_of="LoveLace")
    assert reviewer.read(asked)["on_behalf_of"] == "lovelace"
    assert_nowhere(tmp_path, "Lovelace", "LoveLace", "lovelace")
    assert refusal(Person("lovelace", "reviewer", teams=reviewer.model.team_names).approve(asked)) == (
        403,
        "not_eligible",
    )
    ok(reviewer.approve(asked))
