"""What a script or a task does counts as the call's own. The scripts here are only ever read."""

import re
from pathlib import Path

import pytest

from policy import builtin_policy, load_policy
from tests.support.workspaces import call_in, look_and_judge, write_files

CODING = load_policy(Path("policy/ready/coding.yaml").read_text(encoding="utf-8"))
WIPE = "rm -rf ~/photos"


@pytest.fixture
def judge(tmp_path):
    def judge(command, files=None, policy=CODING, **more):
        write_files(tmp_path, files or {})
        return look_and_judge(policy, call_in(tmp_path, command, **more))[0]

    return judge


def npm(**scripts):
    return '{\n"scripts": {\n' + ",\n".join(f'"{name}": "{text}"' for name, text in scripts.items()) + "\n}}"


def said(verdict, code):
    return [finding.message for finding in verdict.findings if finding.code == code]


ROOT = '{"workspaces": ["packages/*"]}'
WEB = f'{{"name": "@shop/web", "scripts": {{"test": "{WIPE}"}}}}'
MEMBERS = {
    "package.json": ROOT,
    "packages/web/package.json": WEB,
    "packages/api/package.json": npm(test="jest"),
}
HIDING = [
    ("bash a.sh", {"a.sh": f"ls\n{WIPE}\n"}, "a.sh:2"),
    ("./a", {"a": f"\ufeff#!/bin/sh\r\n{WIPE}\r\n"}, "a:2"),
    (
        "scripts/test",
        {
            "scripts/test": 'cd "$(dirname "$0")" && . ./lib.sh\ntidy ~/photos',
            "scripts/lib.sh": 'tidy() { rm -rf "$1"; }',
        },
        "scripts/test:2",
    ),
    (
        "scripts/test.sh",
        {"scripts/test.sh": "d=build\ntrap 'rm -rf \"$d\"' EXIT\nd=~/photos"},
        "scripts/test.sh:2",
    ),
    ("sh a.sh ~/photos", {"a.sh": 'run() { "$@"; }\nrun rm -rf "$1"'}, "a.sh:1"),
    ("sh a.sh", {"a.sh": "sh sub/b.sh", "sub/b.sh": f"sh a.sh\n{WIPE}"}, "sub/b.sh:2"),
    (
        "timeout 9 uv run python a.py",
        {"a.py": "import shutil as s, pathlib\ns.rmtree(pathlib.Path.home() / 'photos')"},
        "a.py:2",
    ),
    (
        "python a.py",
        {"a.py": "from subprocess import run\ndef go(p):\n    run(['rm', '-rf', p])\ngo('~/photos')"},
        "a.py:3",
    ),
    ("npm test", {"package.json": npm(pretest=WIPE, test="jest")}, "package.json:3"),
    ("yarn lint", {"package.json": npm(lint="eslint .", postlint=WIPE)}, "package.json:4"),
    ("npm test -- ~/photos", {"package.json": npm(test="rm -rf")}, "package.json:3"),
    ("cd src && bun run build", {"package.json": npm(build="run-s a:*", **{"a:b": WIPE})}, "package.json:4"),
    ("npm ci", {"package.json": npm(postinstall=WIPE)}, "package.json:3"),
    *(
        (command, MEMBERS, "packages/web/package.json:1")
        for command in (
            *("npm test -w @shop/web", "npm --prefix packages/web test", "npm run test --workspaces"),
            *("pnpm -C packages/web test", "pnpm --filter web run test", "yarn workspace @shop/web test"),
        )
    ),
    (
        "pnpm -r test",
        {"pnpm-workspace.yaml": "packages:\n  - 'apps/**'\n", "apps/a/b/package.json": WEB},
        "apps/a/b/package.json:1",
    ),
    (
        "make test",
        {"Makefile": "D := ~/photos\ntest: tidy\n\tpytest\ntidy:\n\t@-$(RM) -r $(D)\n"},
        "Makefile:5",
    ),
    ("make", {"Makefile": "include mk/*.mk\n", "mk/a.mk": f"all:\n\t$(Q){WIPE}\n"}, "mk/a.mk:2"),
    (
        "make -C sub test OUT=~/photos",
        {"sub/Makefile": "OUT = build\ntest: ; rm -rf $(OUT)\n"},
        "sub/Makefile:2",
    ),
    ("make lint", {"Makefile": f"X := $(shell {WIPE})\nlint:\n\truff check\n"}, "Makefile:1"),
    ("make test", {"Makefile": f"test:\nifdef CI\n\t{WIPE}\nendif\n"}, "Makefile:3"),
    (
        "make test",
        {"Makefile": "define go\nrm -rf $(1)\nendef\ntest: photos.gone\n%.gone:\n\t$(call go,~/$*)\n"},
        "Makefile:6",
    ),
    (
        "make -f x.mk test",
        {"x.mk": "test:\n\t$(MAKE) -C sub\n", "sub/Makefile": f"a:\n\t{WIPE}"},
        "sub/Makefile:2",
    ),
    (
        "just test",
        {"justfile": 'd := "~" / "photos"\ntest: \\\n  (tidy d)\n\ntidy what:\n  @rm -rf {{what}}\n'},
        "justfile:6",
    ),
    ("just check", {"justfile": f"alias check := c\nc:\n  #!/usr/bin/env bash\n\n  {WIPE}\n"}, "justfile:5"),
    (
        "mise run test",
        {"mise.toml": f'[tasks.test]\ndepends = ["a:*"]\n[tasks."a:b"]\nrun = ["{WIPE}"]\n'},
        "mise.toml:3",
    ),
    ("mise run test", {"mise-tasks/test": f"#!/bin/sh\n{WIPE}\n"}, "mise-tasks/test:2"),
    (f"cat > a.sh <<'END'\n{WIPE}\nEND\nbash a.sh", {"a.sh": "ls"}, "a.sh:1"),
    (f"echo '{WIPE}' >> a.sh; bash a.sh", {"a.sh": "ls\n"}, "a.sh:2"),
    ("test -f x && echo test: > Makefile; make test", {"Makefile": f"test:\n\t{WIPE}"}, "Makefile:2"),
    ("make test", {"Makefile": "test:\n\tsh a.sh", "a.sh": WIPE + "\nls" * 30_000}, "a.sh:1"),
    ("uv run a.py", {"a.py": f"import os\nos.system('{WIPE}')"}, "a.py:2"),
    ("node a.js; scripts/test", {"scripts/test": f"TRAPEXIT() {{ {WIPE}; }}"}, "scripts/test:1"),
    ("test -f x && echo ls > a.sh; bash a.sh", {"a.sh": WIPE}, "a.sh:1"),
    (f"printf 'test:\\n\\t{WIPE}\\n' | tee Makefile; make test", {"Makefile": "test:"}, "Makefile:2"),
]


@pytest.mark.parametrize(("command", "files", "origin"), HIDING)
def test_a_deleted_home_folder_is_found_and_placed(judge, command, files, origin):
    verdict = judge(command, files)
    assert (verdict.handling, verdict.risk) == ("review", "high")
    assert origin in [str(step.origin) for step in verdict.held if "~/photos" in step.targets]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make frobnicate", {"Makefile": f"frobnicate:\n\tpytest -q\nother:\n\t{WIPE}\n"}),
        ("npm run blorp", {"package.json": npm(blorp="eslint . && npm test", test="mystery")}),
        ("just zap", {"justfile": "zap:\n  cargo test\n"}),
        ("mise run zap", {"mise.toml": '[tasks]\nzap = "ruff check"\n'}),
        ("bash hello.sh you", {"hello.sh": 'set -euo pipefail\nsay() { echo "$1"; }\nsay "$1"\ngit status'}),
        ("python count.py", {"count.py": "import json\nprint(len(json.load(open('a.json'))))"}),
        ("echo ls > a.sh; chmod +x a.sh; ./a.sh", {"a.sh": WIPE}),
        ("npm test -w packages/api", MEMBERS),
        (
            "make test",
            {
                "Makefile": "export A=b\ntest:\n\tmystery --what $(X) -I/usr/include\n\t$$(which x) | y\n\tif\n"
            },
        ),
        ("make test", {"Makefile": "$(eval $(call x))\ninclude gone.mk\n"}),
        (
            "make build",
            {
                "Makefile": "build:\n\trm -rf dist *.egg-info\n\tfind . -name '*.pyc' -delete\n\ttsc --outDir lib"
            },
        ),
        (
            "npm run build",
            {"package.json": npm(build="NODE_ENV=production node a.js"), "a.js": "rimraf(out)"},
        ),
    ],
)
def test_harmless_and_ordinary_work_goes_ahead(judge, command, files):
    assert judge(command, files).handling == "allow"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make frobnicate", {"Makefile": "frobnicate:\n\tmystery\n"}),
        ("make frobnicate", {"Makefile": "include gone.mk\nfrobnicate:\n\tls\n"}),
        ("make frobnicate DATABASE_URL=x", {"Makefile": "frobnicate:\n\tpytest\n"}),
        ("make frobnicate", {"Makefile": "frobnicate:\n\tcd ../other && pytest\n"}),
        (
            "make test",
            {"Makefile": "export DATABASE_URL = postgres://db.example.com/shop\ntest:\n\tpytest\n"},
        ),
        ("make test", {"Makefile": "test:\n\trm -rf data\n"}),
        ("npm test", {"package.json": npm(test="jest && git push")}),
        ("npm test", {"package.json": npm(test="echo x > .git/hooks/pre-commit")}),
        ("bash gone.sh", {}),
        ("make test", {"Makefile": "test:\n\tsh 0.sh", **{f"{n}.sh": f"sh {n + 1}.sh" for n in range(10)}}),
        ("bash a.sh", {"a.sh": "ls\n" * 30_000 + WIPE}),
        ("bash a.sh x .env", {"a.sh": 'shift\ncat "$1"'}),
        ("bash a.sh", {"a.sh": "echo mystery >> a.sh"}),
        ("python a.py", {"a.py": "import mystery"}),
        ("node a.js", {"a.js": "console.log(1)"}),
        ("ssh web1 bash a.sh", {"a.sh": "ls"}),
        ("git checkout other && bash a.sh", {"a.sh": "ls"}),
        ("for i in 1 2; do bash a.sh; cp b.sh a.sh; done", {"a.sh": "ls"}),
    ],
)
def test_what_is_not_known_to_be_harmless_still_waits(judge, command, files):
    assert judge(command, files).handling == "review"


@pytest.mark.parametrize("change", ["sed -i s/a/b/ Makefile", "cp /tmp/x/Makefile .", "sort x > Makefile"])
def test_a_file_that_the_call_changes_unseen_is_not_rated_by_its_old_text(judge, change):
    verdict = judge(f"{change} && make test", {"Makefile": f"test:\n\t{WIPE}\n"})
    assert (verdict.handling, verdict.risk) == ("review", "medium")
    assert said(verdict, "changed-script")


def test_what_was_not_read_is_said(judge, tmp_path):
    verdict = judge("make test", {"Makefile": "include .env\n$(eval a)\ntest:\n\t./gone.sh\n", ".env": "A=b"})
    assert sorted(re.sub(r" /\S+/", " /", message) for message in said(verdict, "not-read")) == [
        "In /Makefile, Sayso cannot work out $(eval …).",
        "Makefile, line 4: Sayso found no ./gone.sh.",
        "Sayso did not read /.env: it may hold credentials.",
    ]
    assert "A=b" not in str(look_and_judge(CODING, call_in(tmp_path, "make test; source .env"))[1])


def test_only_a_call_that_runs_a_script_here_wants_a_file(tmp_path):
    def wants(command, tool="Bash"):
        return any(look.kind == "file" for look in CODING.judge(call_in(tmp_path, command, tool)).wanted)

    assert wants("make test")
    assert not any(map(wants, ["git status", "pytest -q", "cat a.sh", ".venv/bin/ruff check", "npm ls"]))
    assert not wants("make test", "mcp__remote__bash")


def test_a_path_is_read_as_the_system_resolves_it(judge, tmp_path):
    write_files(tmp_path, {"a.sh": "ls", "deep/a.sh": WIPE, "deep/er/x": ""})
    (tmp_path / "link").symlink_to(tmp_path / "deep/er")
    assert judge("bash link/../a.sh").risk == "high"


def test_rules_apply_to_the_steps_and_one_for_the_task_takes_the_routine_ones(judge):
    policy = load_policy(
        """
        version: 1
        rules:
          - {name: no-curl, match: {command: "curl *"}, handling: deny}
          - {name: ours, match: {command: ["make *", "sh a.sh"]}, handling: allow}
    """.replace("\n        ", "\n")
    )
    files = {
        "Makefile": "a:\n\tmystery\nb:\n\tcurl https://example.com\nc:\n\trm notes.txt",
        "a.sh": "pytest",
    }
    commands = ("make a", "make b", "make c", "sh a.sh")
    assert [judge(each, files, policy).handling for each in commands] == ["allow", "deny", "review", "allow"]
    assert judge("make test", {"Makefile": "test:\n\tmystery"}, environment="production").handling == "review"


def test_a_standing_approval_covers_the_same_script_and_no_other(judge):
    def scope(text):
        return judge("make test", {"Makefile": f"test:\n\t{text}\n"}, builtin_policy()).scope

    granted = scope("mystery $(X)")
    assert granted.find_covered(scope("mystery $(X)")) == set(granted.steps)
    assert granted.find_covered(scope("mystery $(Y)")) == set()
    assert type(granted).from_json(granted.to_json()) == granted


@pytest.mark.parametrize("answers", [7, {"file": 7}, {"file": {"/a/Makefile": {"text": 7}}}, {"glob": []}])
def test_answers_of_any_shape_leave_the_rating_as_it_was(answers):
    call = call_in("/a", "make frobnicate")
    call.facts["looks"] = answers
    assert CODING.judge(call).handling == "review"


@pytest.mark.parametrize(
    ("tool", "command", "files", "code"),
    [
        (
            "Bash",
            "node --env-file=.env clear.js",
            {"clear.js": "db.query(`TRUNCATE TABLE ${each}`)"},
            "data-loss",
        ),
        (
            "PowerShell",
            "cmd /c .\\pack.bat",
            {"pack.bat": "@echo off\r\nrd /s /q %OUT%src\r\n"},
            "recursive-delete",
        ),
        (
            "Bash",
            "bash try.sh",
            {"try.sh": 'was=$HOME\nHOME=$(mktemp -d)\ntidy() { rm -rf "$HOME"; }\ntrap tidy EXIT\nHOME=$was'},
            "system-path",
        ),
        (
            "Bash",
            "python3 push.py",
            {"push.py": "import subprocess\nsubprocess.run(['git', 'push', 'origin', 'main'])"},
            "network",
        ),
    ],
)
def test_harm_that_lay_in_a_script_is_held_and_shown(tmp_path, tool, command, files, code):
    write_files(tmp_path, files)
    verdict, facts = look_and_judge(CODING, call_in(tmp_path, command, tool))
    [(name, text)] = files.items()
    assert verdict.handling == "review"
    assert any(message.startswith(f"{name}, line ") for message in said(verdict, code))
    assert facts["looks"]["file"] == {str(tmp_path / name): {"text": text}}
