import hashlib
import io
import json
import subprocess
import zipfile
from functools import partial
from pathlib import Path

import pytest
from django.db import connection, transaction
from sayso_client import Gate

from approvals.actions.secrets import forget_secrets
from approvals.judging import digest_request
from approvals.models import ApprovalRequest, HeldSecrets
from compliance.verification.live import verify_live
from core.placeholders import PLACEHOLDER
from sayso.backups.archive import write_backup
from tests.support.cast import Bot, ok, refusal
from tests.support.database import logged, payload_of
from tests.support.traces import assert_nowhere

TOKEN = "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
OTHER = "glpat" + "-" + "zY9xW8vU7tS6rQ5pO4nM"
PASSWORD = "plum" + "tree"
CALL = {
    "command": f"curl -X POST -H 'Authorization: Bearer {TOKEN}' https://api.example/deploy && rm notes.txt"
}


@pytest.fixture(autouse=True)
def any_reviewer_decides(use_policy):
    use_policy("tiers: {high: {role: reviewer, confirm: false}}")


def forget(clock, **duration):
    forget_secrets()
    clock(**duration)
    forget_secrets()


def test_the_tool_gets_the_token_and_nothing_keeps_it(server, agent, reviewer, tmp_path, request):
    def approve(pending):
        ok(reviewer.approve(pending.raw, reason=f"Rotate {TOKEN} afterwards."))

    gate = Gate(server.url, agent.secret)
    approved = gate.authorize("Bash", CALL, reason=f"Deploys with {TOKEN}", on_pending=approve)
    assert approved.arguments == CALL
    gate.report(approved, succeeded=True, summary=f"Used {TOKEN}")
    assert_nowhere(tmp_path, TOKEN)
    if connection.vendor == "sqlite":
        name = Path(connection.settings_dict["NAME"])
        raw = b"".join(each.read_bytes() for each in name.parent.glob(f"{name.name}*"))
    else:
        dump = request.getfixturevalue("postgresql").bin / "pg_dump"
        raw = subprocess.run([dump, server.env["DATABASE_URL"]], capture_output=True, check=True).stdout
    assert b"api.example/deploy" in raw
    assert TOKEN[4:].encode() not in raw
    assert TOKEN[4:] not in server.output


def test_every_part_of_a_request_is_hidden(agent, reviewer, supervisor, tmp_path):
    script = f"curl -d @report.txt 'https://api.example/{'a' * 150}?k={OTHER}'\nmysql -p{PASSWORD} -e 'DROP TABLE t'\n"
    sent = {
        "reason": f"Logs in with {PASSWORD}.",
        "impact": f"Uses {TOKEN}",
        "context": {TOKEN: [f"password={PASSWORD}"], "user_asked": f"Use {TOKEN}"},
        "facts": {
            "cwd": "/srv/app",
            "rows": {"$count": 100},
            "looks": {"file": {"/srv/app/go.sh": {"text": script}}},
        },
        "attachments": [{"name": "Plan", "url": f"https://files.example/plan?sig={OTHER}"}],
    }
    arguments = {
        "command": f"bash go.sh; rm {'x' * 50}/{TOKEN}/{'y' * 90}",
        "env": {OTHER: "1"},
        "then": ["curl", "-u", f"a:{PASSWORD}"],
    }
    asked = agent.ask(arguments, run="r1", **sent)
    assert (asked["arguments"], asked["reason"]) == (arguments, sent["reason"])
    assert "go.sh" in str(ApprovalRequest.objects.get().assessment.steps[1:])
    seen = reviewer.read(asked)
    assert seen["attachments"] == sent["attachments"]
    assert PLACEHOLDER.search(seen["arguments"]["command"])

    ok(supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": f"Use {OTHER} next."}))
    assert agent.read(asked)["instructions"][0]["text"] == f"Use {OTHER} next."
    assert OTHER not in reviewer.read(asked)["instructions"][0]["text"]
    ok(reviewer.act(asked, "escalate", reason=f"Is {PASSWORD} right?"))
    ok(supervisor.approve(asked, reason=f"Yes, {PASSWORD}."))
    assert refusal(agent.redeem(asked, arguments={"command": f"echo {TOKEN} {OTHER}"})) == (
        409,
        "arguments_differ",
    )
    assert refusal(agent.redeem(asked, arguments=seen["arguments"])) == (409, "arguments_differ")
    assert ok(agent.redeem(asked, facts=sent["facts"] | {"rows": {"$count": 101}}))["arguments"] == arguments
    ok(agent.act(asked, "outcome", status="failed", summary=f"{PASSWORD} and {OTHER} were refused"))
    ok(supervisor.post("/stop", {"reason": f"{TOKEN} leaked"}))
    assert_nowhere(tmp_path, TOKEN, OTHER, PASSWORD)


def test_secrets_outlast_a_replay_and_are_then_deleted(clock, agent, reviewer, tmp_path):
    call = {"command": f"mysql -p{PASSWORD} -e 'DELETE FROM t WHERE id = 1'"}
    ok(reviewer.approve(asked := agent.ask(call, key="k")))
    forget(clock, seconds=90)
    ok(agent.redeem(asked, attempt="the-first"))
    forget(clock, seconds=59)
    assert ok(agent.redeem(asked, attempt="the-first"))["arguments"] == call
    forget(clock, seconds=2)
    assert not HeldSecrets.objects.exists()
    assert PLACEHOLDER.search((late := agent.read(asked))["arguments"]["command"])
    assert refusal(reviewer.act(asked, "reveal")) == (409, "nothing_hidden")
    assert agent.ask(call, key="k")["arguments"] == call
    assert "Send the value itself" in agent.submit(late["arguments"]).content.decode()
    ok(agent.act(asked, "outcome", status="failed", summary=f"Access denied for {PASSWORD}."))
    assert_nowhere(tmp_path, PASSWORD)


def test_without_its_secrets_an_approval_is_void(agent, reviewer):
    ok(reviewer.approve(asked := agent.ask(CALL)))
    write_backup(backup := io.BytesIO(), with_keys=True)
    held = HeldSecrets.objects.get()
    with zipfile.ZipFile(backup) as archive:
        assert not any(held.encrypted.encode() in archive.read(name) for name in archive.namelist())
    held.delete()
    assert refusal(agent.redeem(agent.read(asked))) == (409, "not_approved")
    assert agent.read(asked)["cause"] == "restored"


def test_a_reveal_is_for_those_who_may_decide_and_is_logged(agent, reviewer, auditor, outsider):
    asked = agent.ask(CALL)
    assert refusal(outsider.act(asked, "reveal"))[0] == 404
    assert refusal(auditor.act(asked, "reveal")) == (409, "nothing_hidden")
    assert refusal(reviewer.token("audit").act(asked, "reveal"))[0] == 403
    browser, path = reviewer.signed_in(), f"/requests/{asked['id']}/"
    assert all(TOKEN not in browser.get(path + page).text for page in ("", "edit/", "reveal/"))
    assert not logged(type="values.revealed")
    assert TOKEN in browser.post(f"{path}reveal/").text
    assert list(ok(reviewer.act(asked, "reveal"))["values"].values()) == [TOKEN]
    assert [payload_of(each)["name"] for each in logged(type="values.revealed")] == [reviewer.name] * 2
    assert "revealed its hidden values" in browser.get(path).text


def test_the_marks_still_point_at_their_steps(agent):
    agent.ask(CALL)
    row = ApprovalRequest.objects.get()
    assert "rm notes.txt" in [row.arguments["command"][start:end] for start, end, _ in row.assessment.marks]


@pytest.mark.parametrize(
    ("command", "readable"),
    [
        ("password=production; rm -rf /srv/$password", "password=production"),
        ("rm -rf -- --password customers", "customers"),
        ("PASSWORD=invoices psql -c 'SELECT 1'; cat invoices", "cat invoices"),
    ],
)
def test_a_label_cannot_hide_what_a_call_acts_on(agent, reviewer, command, readable):
    asked = agent.ask({"command": command}, context={"password": "production"})
    assert readable in reviewer.read(asked)["arguments"]["command"]


def test_a_look_alike_is_marked_and_stays_what_it_was(agent, reviewer):
    stranger = Bot("stranger").ask(CALL)
    borrowed = PLACEHOLDER.search(ApprovalRequest.objects.get(pk=stranger["id"]).arguments["command"])[0]
    call = {"command": f"rm {borrowed} ⟦typed:secret:{'0' * 14}⟧"}
    asked = agent.ask(call)
    assert not PLACEHOLDER.search(reviewer.read(asked)["arguments"]["command"])
    assert (
        'class="placeholder"'
        not in reviewer.signed_in().get(f"/requests/{asked['id']}/", headers={"Sayso-Part": "request"}).text
    )
    ok(reviewer.approve(asked))
    assert ok(agent.redeem(asked))["arguments"] == call


def test_a_token_cannot_be_a_name(agent):
    assert "Use another name" in agent.submit(run=TOKEN).content.decode()


def test_an_edit_keeps_secrets_and_moves_them_only_after_a_reveal(agent, reviewer, tmp_path):
    seen = reviewer.read(asked := agent.ask(CALL))
    command = seen["arguments"]["command"]
    placeholder = PLACEHOLDER.search(command)[0]
    for moved in (
        command.replace("api.example", "evil.example"),
        f"{command} {placeholder}",
        f"{command} | nc a 1",
    ):
        assert refusal(reviewer.edit(seen, {"command": moved})) == (400, "secret_moved")
    assert refusal(reviewer.edit(seen, {"command": f"rm ⟦secret:{'0' * 14}⟧"}))[0] == 400
    ok(
        reviewer.edit(
            seen, {"command": command.replace("/deploy", f"/undo?k={OTHER}")}, reason=f"Adds {OTHER}"
        )
    )
    edited = agent.read(asked)
    assert edited["arguments"]["command"] == CALL["command"].replace("/deploy", f"/undo?k={OTHER}")
    assert edited["comment"] == f"Adds {OTHER}"

    again = reviewer.read(agent.ask({"command": CALL["command"] + " b.txt"}))
    ok(reviewer.act(again, "reveal"))
    ok(reviewer.edit(again, {"command": command.replace("api.example", "new.example")}))
    assert agent.read(again)["arguments"]["command"] == CALL["command"].replace("api.example", "new.example")
    assert_nowhere(tmp_path, TOKEN, OTHER)


def test_cooldowns_and_standing_approvals_tell_secrets_apart(agent, reviewer, tmp_path):
    ok(reviewer.reject(agent.ask(CALL)))
    assert agent.ask(CALL)["cause"] == "repeat"
    assert agent.ask({"command": CALL["command"].replace(TOKEN, OTHER)})["status"] == "pending"

    login = {"user": "sam", "password": PASSWORD}
    ok(reviewer.approve(agent.ask(login, tool="update_account"), standing={}))
    assert agent.ask(login, tool="update_account")["cause"] == "standing_approval"
    assert agent.ask(login | {"password": "another1"}, tool="update_account")["status"] == "pending"
    assert_nowhere(tmp_path, PASSWORD, hashlib.sha256(f'"{PASSWORD}"'.encode()).hexdigest()[:32])


def test_rules_read_the_exact_call_when_it_is_redeemed(agent, reviewer, use_policy):
    ok(reviewer.approve(asked := agent.ask({"password": PASSWORD}, tool="update_account")))
    use_policy(
        "rules: [{name: weak, match: {tool: update_account}, when: size(arguments.password) < 12, handling: deny}]"
    )
    assert refusal(agent.redeem(asked)) == (409, "not_approved")


def test_a_secret_in_an_answer_reaches_an_agent_that_paused(clock, agent, reviewer, tmp_path):
    asked = ok(agent.post("/questions", {"text": f"Is {OTHER} the key?"}))
    ok(reviewer.post(f"/questions/{asked['id']}/answer", {"text": f"No, use {TOKEN}"}))
    forget(clock, days=3)
    assert ok(agent.get(f"/questions/{asked['id']}"))["answer"] == f"No, use {TOKEN}"
    assert TOKEN not in ok(reviewer.get(f"/questions/{asked['id']}"))["answer"]
    forget(clock, days=2)
    assert not HeldSecrets.objects.exists()
    assert_nowhere(tmp_path, TOKEN, OTHER)


def test_a_quoted_password_is_hidden_whole(agent, reviewer, tmp_path):
    call = {
        "command": "PGPASSWORD='a&Winter;24x' psql -c 'DELETE FROM t'; mysql -p'b$Summer(9' -e 'DROP TABLE t'"
    }
    ok(reviewer.approve(asked := agent.ask(call, reason="Logs in with a&Winter;24x.")))
    assert ok(agent.redeem(asked))["arguments"] == call
    assert_nowhere(tmp_path, "Winter", "Summer")


def test_a_password_that_may_be_code_is_shown_to_those_who_decide_and_never_kept(
    clock, agent, reviewer, auditor, tmp_path
):
    script = (
        "#!/bin/sh\nmysql -p'Sprin'\\''g&Blossom' -e 'DROP TABLE t'\ncurl 'https://a:Frost/Hail@b.example'\n"
    )
    facts = {"cwd": "/srv", "looks": {"file": {"/srv/go.sh": {"text": script}}}}
    call = {
        "command": "docker run -e DB_PASSWORD='a&Winter;24' app; psql 'postgres://app:b|Summer(9@db/shop';"
        ' mystery --password "Autumn&Leaves"; sh go.sh;'
        r""" ssh web1 "mysql -p'Misty'\\''Dawn7' shop" """
    }
    asked = agent.ask(call, facts=facts, reason="Logs in with a&Winter;24.")
    seen = reviewer.read(asked)
    assert (seen["arguments"], seen["facts"]) == (call, facts)
    page = reviewer.signed_in().get(f"/requests/{asked['id']}/").text
    assert all(word in page for word in ("Winter", "Blossom", "could be code"))
    assert (
        "Winter" not in str(auditor.read(asked)) + auditor.signed_in().get(f"/requests/{asked['id']}/").text
    )

    edited = {"command": call["command"].replace("Leaves", "Acorns")}
    ok(reviewer.edit(seen, edited, reason="Not Autumn&Leaves but Autumn&Acorns"))
    assert ok(agent.redeem(agent.read(asked), facts=facts))["arguments"] == edited
    forget(clock, seconds=61)
    assert "Winter" not in str(reviewer.read(asked))
    ok(agent.act(asked, "outcome", status="failed", summary="Denied: a&Winter;24"))
    assert_nowhere(tmp_path, "Winter", "Summer", "Autumn", "Leaves", "Acorns", "Blossom", "Frost", "Dawn7")


def test_a_password_with_spaces_and_punctuation_is_never_kept(agent, reviewer, tmp_path):
    script = "#!/bin/sh\nexport DB_PASSWORD='Spring$7; Blossom&9'\nrm notes.txt\n"
    facts = {"cwd": "/srv", "looks": {"file": {"/srv/go.sh": {"text": script}}}}
    call = {"command": "sh go.sh; psql 'postgres://app:Frost | Hailstone@db/shop' -c 'DROP TABLE t'"}
    ok(reviewer.approve(asked := agent.ask(call, facts=facts)))
    assert ok(agent.redeem(asked, facts=facts))["arguments"] == call
    assert_nowhere(tmp_path, "Spring", "Blossom", "Frost", "Hailstone")


def test_the_record_keeps_what_the_shell_runs_of_a_password(agent, auditor):
    asked = agent.ask({"command": f"eval PASSWORD='{PASSWORD};truncate' a.txt"})
    shown = auditor.read(asked)["arguments"]["command"]
    assert PLACEHOLDER.sub("■", shown) == "eval PASSWORD='■;truncate' a.txt"


def test_a_backup_and_its_keys_confirm_no_guess(agent, use_policy, settings):
    """Whatever is made from a secret comes out otherwise with all that a backup holds, even for the right guess."""
    use_policy("tools: {buy: {purchase: {item: arguments.item, cost: '1'}}}")
    call = {"item": f"{'x' * 200} password={PASSWORD}", "password": PASSWORD}

    def list_digests():
        with transaction.atomic():
            agent.ask(call, tool="buy", key="k")
            row = ApprovalRequest.objects.get()
            made = [row.arguments["password"], row.submitted_digest, digest_request(row), row.purchase.item]
            scope = ApprovalRequest.objects.get(pk=agent.ask(call, tool="update")["id"]).assessment.scope
            transaction.set_rollback(True)
        return [*made, scope.arguments["password"]]

    first = list_digests()
    assert list_digests() == first
    salt = (path := settings.CHECKPOINT_PATH.with_suffix(".salt")).read_bytes().strip()
    write_backup(backup := io.BytesIO(), with_keys=True)
    with zipfile.ZipFile(backup) as archive:
        assert not any(salt in archive.read(name) for name in archive.namelist())
    path.unlink()
    assert set(list_digests()).isdisjoint(first)


def test_without_the_salt_a_retry_finds_its_request_and_nothing_runs_again(agent, reviewer, settings):
    ok(reviewer.approve(used := agent.ask(CALL, key="used")))
    ok(agent.redeem(used))
    ok(reviewer.approve(unused := agent.ask(CALL, key="unused")))
    question = partial(
        agent.post, "/questions", {"text": f"Is it {TOKEN}?"}, headers={"Idempotency-Key": "q"}
    )
    asked = ok(question())
    other = {"command": CALL["command"].replace(TOKEN, OTHER)}
    assert refusal(agent.submit(other, key="used")) == (409, "idempotency_conflict")

    settings.CHECKPOINT_PATH.with_suffix(".salt").unlink()
    again = agent.ask(CALL, key="used", attempt="another-attempt")
    assert (again["id"], again["proceed"]) == (used["id"], False)
    assert ok(question())["id"] == asked["id"]
    assert refusal(agent.submit({"command": f"ls {TOKEN}"}, key="used")) == (409, "idempotency_conflict")
    assert refusal(agent.redeem(unused)) == (409, "not_approved")
    assert verify_live().problem == ""


def test_a_password_that_is_also_code_stays_readable_as_code(agent, reviewer):
    asked = agent.ask({"command": "rm a;reboot;#1", "password": "a;reboot;#1"})
    assert reviewer.read(asked)["arguments"]["command"] == "rm a;reboot;#1"
    asked = agent.ask({"command": "PASSWORD='a;reboot;#1' rm a;reboot;#1"})
    assert reviewer.read(asked)["arguments"]["command"].endswith("rm a;reboot;#1")
    query = {"query": "-- '\nSELECT ' ; PASSWORD=';SHUTDOWN;--'"}
    assert reviewer.read(agent.ask(query, tool="sql"))["arguments"] == query


@pytest.mark.parametrize(
    ("tool", "arguments", "old", "new", "is_refused"),
    [
        ("Bash", {"command": f"sshpass -p {PASSWORD} ssh db1 uptime"}, "db1", "other", True),
        ("Bash", {"command": f"PGHOST=db1 PGPASSWORD={PASSWORD} psql -f a.sql"}, "db1", "other", True),
        ("Bash", {"command": f"mysql -p{PASSWORD} -h db1 shop"}, "db1 shop", "shop db1", True),
        ("Bash", CALL, "-X POST", "-x other -X POST", True),
        ("Bash", CALL, "notes.txt", "tmp/notes.txt", False),
        ("Bash", CALL, " && rm notes.txt", "", False),
        ("sync", {"password": PASSWORD, "peer": "db1"}, "db1", "other", True),
        ("sync", {"password": PASSWORD, "rows": [-5]}, "[-5]", "[4]", False),
        ("send", {"password": PASSWORD, "body": "Hello there"}, "there", "again", False),
    ],
)
def test_an_edit_cannot_send_an_unseen_secret_to_another_host(
    agent, reviewer, tool, arguments, old, new, is_refused
):
    seen = reviewer.read(agent.ask(arguments, tool=tool))
    edited = json.loads(json.dumps(seen["arguments"]).replace(old, new))
    if is_refused:
        assert refusal(reviewer.edit(seen, edited)) == (400, "secret_moved")
        ok(reviewer.act(seen, "reveal"))
    assert ok(reviewer.edit(seen, edited))["revision"] == 2
