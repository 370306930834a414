import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from approvals.models import PolicyVersion
from audit.models import Entry
from policy import BUILTIN_TEXT
from tests.support.cast import Bot, Person, ok, refusal

LENIENT = "# Café\nversion: 1\nrules:\n  - {name: tidying, match: {command: rm *.txt}, handling: allow}\n"
STRICT = "version: 1\ntiers:\n  medium: {team: nobody}\n"
MISSPELT = "version: 1\nrules:\n  - name: tidying\n    match: {tool: Bash}\n    handeling: allow\n"


def put(caller, text, tag=None, name="laptops", **body):
    headers = {"If-Match": tag} if tag else {}
    return caller.call("PUT", f"/policies/{name}", {"text": text, **body}, headers=headers)


def test_a_policy_is_made_read_and_replaced(admin, auditor):
    ci = admin.token("policies")
    assert refusal(ci.get("/policies/laptops")) == (404, "not_found")
    assert (put(ci, LENIENT, note="First").status_code, Bot("laptop", policy="laptops").ask()["status"]) == (
        201,
        "approved",
    )

    read = auditor.get("/policies/laptops")
    assert ok(read).items() >= {"text": LENIENT, "note": "First", "author": admin.name, "version": 1}.items()
    replaced = put(ci, STRICT, read.headers["ETag"])
    assert (replaced.status_code, replaced.headers["ETag"], ok(replaced)["changed"]) == (200, '"2"', True)
    assert [warning["line"] for warning in ok(replaced)["warnings"]] == [3]
    listed = [(each["name"], each["version"], each["agents"]) for each in ok(ci.get("/policies"))["results"]]
    assert listed == [("default", 0, []), ("laptops", 2, ["laptop"])]
    assert ok(ci.get("/policies/default"))["text"] == BUILTIN_TEXT
    entry = Entry.objects.filter(type="policy.activated").latest("seq").decoded
    assert (entry.actor, entry.data) == (admin.model.actor, {"policy": 2, "policy_name": "laptops"})


def test_no_version_is_replaced_unseen_and_a_repeat_changes_nothing(admin):
    assert refusal(put(admin, LENIENT, '"4"')) == (412, "precondition_failed")
    assert refusal(put(admin, LENIENT, "*")) == (412, "precondition_failed")
    ok(put(admin, LENIENT, '"0"'))

    assert refusal(put(admin, STRICT)) == (428, "precondition_required")
    assert refusal(put(admin, STRICT, '"0"')) == (412, "precondition_failed")
    assert refusal(put(admin, STRICT, "1")) == (400, "invalid")
    assert ok(put(admin, "\ufeff" + LENIENT.replace("\n", "\r\n"), '"0"'))["changed"] is False
    assert PolicyVersion.objects.count() == 1
    assert [ok(put(admin, *each))["version"] for each in [(STRICT, 'W/"1"'), (LENIENT, "*")]] == [2, 3]


def test_bad_input_is_explained_and_changes_nothing(admin):
    for response in (put(admin, MISSPELT), admin.post("/policies/laptops/backtest", {"text": MISSPELT})):
        assert refusal(response) == (400, "invalid_policy")
        assert [each["line"] for each in response.json()["problems"]] == [5]
    assert refusal(put(admin, "")) == (400, "invalid_policy")
    for body in (
        {"text": 5},
        {"text": "\0"},
        {"text": LENIENT, "note": "a\nb"},
        {"text": LENIENT, "n": 1},
        [],
    ):
        assert refusal(admin.call("PUT", "/policies/laptops", body)) == (400, "invalid")
    for name in ("Laptops", "a%00b", "x" * 65):
        assert refusal(put(admin, LENIENT, name=name)) == (400, "invalid")
        assert refusal(admin.get(f"/policies/{name}")) == (404, "not_found")
    assert not PolicyVersion.objects.exists()


def test_only_an_admin_with_the_scope_changes_a_policy(admin, auditor, supervisor, agent):
    for caller in (auditor, supervisor, agent, admin.token("decide", "agents")):
        assert put(caller, LENIENT).status_code == 403
        assert caller.post("/policies/default/backtest", {"text": LENIENT}).status_code == 403
        assert caller.get("/policies/default").status_code == (200 if caller is auditor else 403)
    assert not PolicyVersion.objects.exists()


def test_a_backtest_replays_only_the_policys_agents_and_lists_calls_to_those_who_may_read_them(
    admin, agent, use_policy
):
    use_policy(BUILTIN_TEXT, name="laptops")
    own, _ = Bot("laptop", policy="laptops").ask(), agent.ask()
    reader = Person("reader", "admin", "auditor")

    def backtest(caller, name="laptops"):
        return ok(caller.post(f"/policies/{name}/backtest", {"text": LENIENT}))

    result = backtest(reader)
    assert (result["version"], result["replayed"], "\n+# Café\n" in result["diff"]) == (1, 1, True)
    assert [(call["request"], call["after"]) for call in result["loosened"]["calls"]] == [
        (own["id"], "allow")
    ]
    for caller in (admin, reader.token("policies")):
        assert backtest(caller)["loosened"] == {"count": 1, "calls": []}
    assert backtest(admin, "new").items() >= {"version": None, "replayed": 0}.items()


def test_ci_compares_and_applies_a_file(server, admin, tmp_path):
    token = admin.token("policies").secret

    def step(command, content=LENIENT, secret=token):
        (tmp_path / "p.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        done = subprocess.run(
            [sys.executable, "-m", "sayso_client", "policy", *command.split(), "p.yaml", "--name=laptops"],
            env=os.environ | {"SAYSO_URL": server.url, "SAYSO_API_KEY": secret, "PYTHONIOENCODING": "ascii"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout + done.stderr

    for expected, (status, said) in [
        ((1, "+# Caf\\xe9"), step("diff")),
        ((0, "is now at version 1."), step("apply --note First")),
        ((0, "up to date, at version 1."), step("apply", LENIENT.replace("\n", "\r\n").encode("utf-16"))),
        ((0, "up to date, at version 1."), step("diff")),
        ((2, "Line 5: "), step("apply", MISSPELT)),
        ((2, "Line 1: The file is not UTF-8."), step("diff", LENIENT.encode("cp1252"))),
        ((2, "personal token"), step("diff", secret=Bot().secret)),
        ((3, "Version 1 is active"), step("apply --if-version 0", STRICT)),
        ((0, "Warning: p.yaml: Line 3: There is no team"), step("apply --if-version 1", STRICT)),
    ]:
        assert (status, expected[1] in said) == (expected[0], True), said
    assert list(PolicyVersion.objects.values_list("text", "note")) == [(STRICT, ""), (LENIENT, "First")]

    assert "Warning: No agent uses the policy laptops." in step("apply")[1]
    Bot("laptop", policy="laptops")
    assert "No agent uses" not in step("apply", STRICT)[1]

    admins = [Person(f"admin-{number}", "admin") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        racing = pool.map(lambda each: put(each, f"# {each.name}\nversion: 1\n", '"4"').status_code, admins)
    assert sorted(racing) == [200, 412, 412, 412]
