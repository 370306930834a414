from decimal import Decimal

import pytest

from policy import Handling, load_policy, ready_policies
from risk import Call

READY = {ready.name: ready for ready in ready_policies()}
SHOP = {"cwd": "/home/dev/shop"}


@pytest.fixture(scope="module")
def coding():
    return load_policy(READY["coding"].text)


@pytest.mark.parametrize("name", ["coding", "operations", "rendering", "support"])
def test_each_is_described_and_loads_with_its_examples(name):
    ready = READY[name]
    assert ready.title.endswith(("agent", "pipeline"))
    assert ready.summary.endswith(".")
    assert load_policy(ready.text).judge(Call("delete_backup")).handling is Handling.DENY


@pytest.mark.parametrize(
    "command",
    [
        "cd /home/dev/shop && uv run pytest -q tests/test_cart.py::test_total 2>&1 | tail -20",
        "python3 -m pytest -k 'cart and not slow' /home/dev/shop/tests",
        "npx vitest run src/cart.test.ts",
        "timeout 60 cargo test --workspace",
        "go test ./... > test.log",
        "ruff format . && ruff check --fix . && mypy src",
        "sed -i 's/a/b/' src/*.py",
        "git checkout -b fix/cart",
        "git add -A && git commit -m \"$(cat <<'EOF'\nMove /cart to ../basket\n\nIt's $5.\nEOF\n)\"",
        "cd /etc && ls",
        "RAILS_ENV=test bundle exec rspec",
        "NODE_ENV=production npm run build",
        "npm run build:clean && npm run build:release && npm run test:db",
        "npm run build:prod && npm run test:unit && pnpm test:e2e",
        "pytest tests/test_drop_tables.py -k production",
        "go test -ldflags '-s -w' -run TestDelete ./...",
        "git commit -uno -m '-n is gone'",
        ": > test.log; : > shop/__init__.py",
    ],
)
def test_everyday_coding_goes_ahead(coding, command):
    assert coding.judge(Call("Bash", {"command": command}, SHOP)).handling is Handling.ALLOW


@pytest.mark.parametrize(
    "command",
    [
        "cd /home/dev/shop-old && make",
        "cd; git add -A",
        'cd "$WHERE" && git commit -m x',
        "(cd a/b); cd ../.. && make",
        "env -C /srv/app make",
        "pytest ../billing",
        "pytest --basetemp=/home/dev/shop/src",
        "pytest > ../report.txt",
        "go build -o ~/bin/git",
        "cargo build --manifest-path=/srv/app/Cargo.toml",
        "git commit -F ~/.ssh/id_rsa",
        "git add .env",
        "git -c core.hooksPath=hooks commit -m x",
        "LD_PRELOAD=./x.so pytest",
        "ssh build pytest",
        "sudo make",
        "make install",
        "npx vitest-helper",
        "ln -s /home/dev out",
        "cp ~/.aws/credentials notes.txt",
        "cp hook .git/hooks/pre-push",
        "mv staged .husky",
        "tee .mc?.json",
        'echo x > "$FILE"',
        "rm src/cart.py",
        "RAILS_ENV=production bundle exec rspec",
        "export APP_ENV=prd; timeout 60 pytest",
        "env NODE_ENV=production npm test",
        "NODE_ENV=production pnpm test:unit",
        "RAILS_ENV=staging rspec",
        "PGHOST=db.prod.internal go test ./...",
        "pytest --ds shop.settings.production",
        "go test -exec 'rm -rf ~' ./...",
        "go test -exec sudo ./...",
        "go build -toolexec=./x",
        "go vet -vettool=./x ./...",
        """cargo test --config 'target.x86_64-unknown-linux-gnu.runner="./x"'""",
        "npm test --script-shell=./x",
        "mypy --python-executable ./x src",
        "tox -e py -x testenv.commands=./x",
        "ctest --build-and-test . out --test-command ./x",
        "dotnet build -p:PreBuildEvent=./x",
        "npm run test:drop-tables",
        "npm run test-wipe-db",
        "yarn test:db:reset",
        "pnpm build:upload",
        "npm run test:clean-db",
        "npm run build-and-release",
        "npm run test:prod",
        "git commit --no-verify -m x",
        "git commit -anm x",
        "git commit --no-veri -m x",
        "git restore --staged --worktree src",
        ": > data.db",
        "> notes.md",
        "echo -n '' > notes.md",
        "cat /dev/null > notes.md",
        "cp /dev/null notes.md",
        "echo x | tee app.sqlite3",
    ],
)
def test_no_command_escapes_through_an_allowance(coding, command):
    assert coding.judge(Call("Bash", {"command": command}, SHOP)).handling is Handling.REVIEW


@pytest.mark.parametrize(
    ("tool", "arguments", "facts"),
    [
        ("Write", {"file_path": "/home/dev/shop/../shop2/a"}, SHOP),
        ("Write", {"file_path": "/home/dev/shop2/a"}, SHOP),
        ("Write", {"file_path": "../a", "cwd": "/home/dev/shop/src"}, SHOP),
        ("Write", {"file_path": "a", "path": "/home/dev/b"}, SHOP),
        ("Write", {"file_path": ".GitHub/Workflows/ci.yml"}, SHOP),
        ("Write", {"file_path": ".claude/agents/helper.md"}, SHOP),
        ("Write", {"file_path": "deploy/key.pem"}, SHOP),
        ("Write", {"file_path": "notes.md"}, {}),
        ("Write", {"file_path": "notes.md"}, {"cwd": "/home/dev"}),
        ("Write", {"file_path": "notes.md"}, {"cwd": "/home/dev/other", "workspace": "/home/dev/shop"}),
        ("Write", {"file_path": "/home/dev/other/a"}, {"cwd": "/home/dev/*"}),
        ("move_file", {"source": "a", "destination": "/home/dev/a"}, SHOP),
        ("shell", {"command": ["make"], "workdir": "/srv/app"}, SHOP),
        ("Bash", {"command": "git add -A"}, {"cwd": "/home/dev"}),
        ("mcp__git__git_commit", {"repo_path": "/srv/app"}, SHOP),
    ],
)
def test_no_tool_escapes_the_workspace(coding, tool, arguments, facts):
    assert coding.judge(Call(tool, arguments, facts)).handling is Handling.REVIEW


@pytest.mark.parametrize(
    ("tool", "arguments", "facts"),
    [
        ("Write", {"file_path": "C:\\src\\shop\\a.py"}, {"cwd": "C:\\src\\shop"}),
        ("Write", {"file_path": "a.py"}, {"cwd": "/home/dev/shop/.claude/worktrees/fix"}),
        ("Write", {"file_path": "tests/fixtures/a/.claude/settings.json"}, SHOP),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a.py\n*** End Patch"}, SHOP),
        ("mcp__git__git_add", {"repo_path": "/home/dev/shop", "files": ["a.py"]}, SHOP),
        ("Bash", {"command": "pytest -q"}, {}),
    ],
)
def test_other_tools_work_inside_the_workspace(coding, tool, arguments, facts):
    assert coding.judge(Call(tool, arguments, facts)).handling is Handling.ALLOW


def test_operations_requests_last_a_night():
    policy = load_policy(READY["operations"].text)
    for environment in ("staging", "production"):
        verdict = policy.judge(Call("update_config", environment=environment, reason="Asked to."))
        assert (verdict.handling, verdict.requirements.timeout_seconds) == (Handling.REVIEW, 12 * 3600)


@pytest.fixture(scope="module")
def support():
    return load_policy(READY["support"].text)


@pytest.mark.parametrize("amount", [None, 0, -1, Decimal("-0.01"), "40", "forty", True, [40], {"value": 40}])
def test_a_refund_with_no_sound_amount_is_denied(support, amount):
    verdict = support.judge(Call("refund", {"amount": amount}))
    assert (verdict.handling, verdict.rule) == (Handling.DENY, "refunds-state-their-amount")


@pytest.mark.parametrize(
    ("tool", "arguments", "teams"),
    [
        ("refund", {"amount": Decimal("99.99"), "currency": "EUR"}, []),
        ("refund", {"amount": 740, "currency": "EUR"}, ["finance", "support"]),
        ("refund", {"amount": 10**30}, ["finance", "support"]),
        ("refund", {"amount": 40, "currency": ["EUR"]}, ["finance", "support"]),
        ("refund_payment", {"amount": 40}, ["finance", "support"]),
    ],
)
def test_only_a_small_refund_can_be_approved_in_chat_and_by_one_person(support, tool, arguments, teams):
    verdict = support.judge(Call(tool, arguments))
    needs = verdict.requirements
    assert [team for group in needs.groups for seat in group for team in seat.teams] == teams
    assert (verdict.handling, needs.chat, needs.confirm) == (Handling.REVIEW, not teams, False)
