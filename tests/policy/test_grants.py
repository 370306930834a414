"""What a standing approval on one call covers. The commands are only rated."""

from pathlib import Path

import pytest

from policy import GrantScope, builtin_policy, load_policy
from risk import Call

CODING = load_policy(Path("policy/ready/coding.yaml").read_text())
UPDATE = "UPDATE jobs SET a = 1 WHERE id = 2"


def scope_of(call, policy):
    tool, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
    return policy.judge(Call(tool, arguments, {"cwd": "/home/dev/shop"})).scope


def covers(approved, later, policy=None, keep=None):
    policy = policy or builtin_policy()
    granted, asked = scope_of(approved, policy), scope_of(later, policy)
    granted = GrantScope.from_json((granted if keep is None else granted.keeping(keep)).to_json())
    return asked is not None and granted.find_covered(asked) == set(asked.steps)


def write(path, **more):
    return "Write", {"file_path": path, "content": path, **more}


def post(url, **more):
    return "http_request", {"method": "POST", "url": url, "body": {"text": url}, **more}


# The approved call, those that are like it, and those that are not.
CASES = [
    (
        "rm tmp/a.txt",
        ["rm tmp/b.txt", "rm -f ./tmp/b.txt tmp/c.txt", "cd tmp && rm b.txt", "ls && rm 'tmp/b c.txt'"],
        [
            *(
                "rm ~/.ssh/id_rsa",
                "rm .env",
                "rm ~/Documents/*",
                "rm */*/*",
                "rm $FILE",
                "rm tmp/*",
                "rm tmp/[ab]",
                "rm tmp/shop.sqlite3",
            ),
            *(
                "find . -name '*.py' | xargs rm",
                "rm src/main.py",
                "rm tmp/../a.txt",
                "rm tmp/.env",
                "rm tmp/key.pem",
            ),
            *(
                "rm tmp/b.txt ~/notes.txt",
                "cd /srv && rm tmp/a.txt",
                "cd web; rm tmp/a.txt",
                "rm tmp/{b,../c}",
            ),
            *("ssh web rm /home/dev/shop/tmp/a.txt", "sudo rm tmp/a.txt", "rm -r tmp/a", "unlink tmp/a.txt"),
        ],
    ),
    (
        "cp a b",
        ["cp c d"],
        [
            "cp ~/.ssh/id_rsa public/k",
            "cp .env b",
            "cp ~/tax.pdf b",
            "cp a ../b",
            "cp a .mcp.json",
            "cp -r a b",
        ],
    ),
    ("cp /srv/in/a b", ["cp /srv/in/c d"], ["cp b /srv/in/a"]),
    (
        "git push origin topic",
        ["git push -u origin topic"],
        [
            *(
                "git push origin main",
                "git push origin topic:main",
                "git push https://example.com/a.git topic",
            ),
            *("git push", "git push origin topic --tags", "cd ../other && git push origin topic"),
            *("git -C vendor/lib push origin topic", "git push --repo=other origin topic"),
        ],
    ),
    (
        "npm install left-pad",
        ["npm install", "npm install lodash@4 @types/node", "cd web && npm install lodash"],
        [
            *("npm install -g lodash", "npm install https://example.com/a.tgz", "npm install someone/repo"),
            *("npm install --registry example.com a", "cd ../other && npm install", "npm install $PACKAGE"),
        ],
    ),
    (
        "pytest tests/a.py",
        ["pytest -x tests/b.py -k 'a or b'", "pytest /home/dev/shop/tests"],
        ["pytest ../other", "pytest tests/*.py", "APP_ENV=staging pytest"],
    ),
    ("git add a && git commit -m 'One thing'", ["git add b c", "git commit -m Other"], ["git add .env"]),
    (
        f"psql -h staging -c '{UPDATE}'",
        ["psql -h staging -c 'UPDATE jobs SET b = 3 WHERE id = 4'"],
        [
            f"psql -h other -c '{UPDATE}'",
            f"psql -c '{UPDATE}'",
            "psql -h staging -c 'UPDATE pay SET a = 1 WHERE id = 2'",
        ],
    ),
    (f"sqlite3 a.db '{UPDATE}'", [], [f"sqlite3 /srv/app.db '{UPDATE}'"]),
    (
        ("sql", {"query": UPDATE, "database": "staging"}),
        [("sql", {"query": "update jobs set b = 2 where id = 9", "database": "staging"})],
        [("sql", {"query": UPDATE, "database": "shop"}), ("sql", {"query": UPDATE})],
    ),
    (
        "kubectl -n web rollout restart deploy/api",
        ["kubectl -n web rollout restart deploy/api"],
        [
            "kubectl -n billing rollout restart deploy/api",
            "kubectl --context eu -n web rollout restart deploy/api",
        ],
    ),
    (
        "ssh web1 'rm /tmp/a'",
        ["ssh web1 'rm /tmp/b'"],
        ["ssh web2 'rm /tmp/a'", "ssh -p 2222 web1 'rm /tmp/a'"],
    ),
    (
        "aws s3 cp a s3://reports/a",
        ["aws s3 cp b s3://reports/b"],
        [
            "aws s3 cp a s3://site/a",
            "AWS_PROFILE=b aws s3 cp a s3://reports/a",
            "export AWS_PROFILE=b; aws s3 cp a s3://reports/a",
        ],
    ),
    ("./sync.sh --dry-run", ["./sync.sh --dry-run"], ["./sync.sh", "cd web && ./sync.sh --dry-run"]),
    ("make lint", [], ["make clean"]),
    ("npm install", ["cd web && npm install"], ["npm install left-pad"]),
    (
        "tracker close 7 --reason Done",
        ["tracker close 7 --reason 'Not needed' --json"],
        ["tracker close 8 --reason Done", "tracker close 7 --all", "tracker open 7"],
    ),
    (
        "gh pr comment 7 --body 'It works'",
        ["gh pr comment 7 --body Done"],
        ["gh pr comment 7 -R a/b --body Done"],
    ),
    (
        "curl -X POST https://api.example.com/jobs/7/notes -d a",
        ["curl -X POST https://api.example.com/jobs/8/notes -d b"],
        [
            "curl -X POST https://api.example.com:8443/jobs/7/notes -d a",
            "curl -X POST https://api.example.com/jobs/$N1/notes -d a",
        ],
    ),
    (
        post("https://api.example.com/notes", headers={"Account": "a", "Idempotency-Key": "1"}),
        [post("https://api.example.com/notes", headers={"Account": "a", "Idempotency-Key": "2"})],
        [
            post("https://api.example.com/notes", headers={"Account": "b"}),
            post("https://api.example.com/notes?team=b", headers={"Account": "a"}),
            post("https://api.example.org/notes", headers={"Account": "a"}),
        ],
    ),
    (
        write("src/a.py"),
        [write("src/b.py")],
        [write("src/.env"), write("docs/a.md"), write("src/a.py", host="web")],
    ),
    (write("README.md"), [write("NEWS.md")], [write(".mcp.json"), write(".github/workflows/ci.yml")]),
]


@pytest.mark.parametrize(("approved", "like", "unlike"), CASES, ids=[str(case[0])[:40] for case in CASES])
def test_a_grant_covers_calls_like_its_own_and_no_others(approved, like, unlike):
    assert [later for later in [approved, *like] if not covers(approved, later)] == []
    assert [later for later in unlike if covers(approved, later)] == []


@pytest.mark.parametrize(
    "call",
    [
        *("cat .env", "rm .env", "rm tmp/*", "rm $FILE", "ls | xargs rm", "git push", "git push origin HEAD"),
        *(
            "python -c 'print(1)'",
            "cat list | ./sync.sh",
            "./sync.sh ~/.ssh/id_rsa",
            "docker stop $(docker ps -q)",
        ),
        ("get_secret", {"name": "a"}),
        ("archive_channel", {"channel": "*"}),
    ],
)
def test_there_is_none_for_credentials_wildcards_or_what_cannot_be_resolved(call):
    assert scope_of(call, builtin_policy()) is None


@pytest.mark.parametrize("path", [".env", ".mcp.json", ".github/workflows/ci.yml", "/srv/notes/.mcp.json"])
def test_a_grant_does_not_lead_past_a_rule(path):
    assert not covers(write("/srv/notes/a.md"), write(path), CODING)


def test_the_same_rule_must_hold_it():
    policy = load_policy("rules: [{name: ledgers, match: {target: '*.csv'}, handling: review}]")
    assert not covers("rm tmp/a.txt", "rm tmp/b.csv", policy)
    assert covers("rm tmp/a.csv", "rm tmp/b.csv", policy)


def test_a_plain_tools_arguments_stay_unless_the_reviewer_lets_them_change():
    approved = ("post_message", {"channel": "ops", "text": "One"})
    later = [{"channel": "ops", "text": "Two"}, {"channel": "all", "text": "One"}, {"text": "One"}]
    later += [approved[1] | {"as_user": "admin"}]
    assert [covers(approved, ("post_message", each), keep=["channel"]) for each in later] == [
        True,
        *[False] * 3,
    ]
    assert not any(covers(approved, ("post_message", each)) for each in later)


def test_it_says_what_it_covers():
    scope = scope_of("rm tmp/a.txt && git push origin topic", builtin_policy())
    assert (
        scope.describe() == "`rm` on files in /home/dev/shop/tmp/; `git push origin topic` in /home/dev/shop"
    )
