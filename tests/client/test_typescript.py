"""The TypeScript client. Its own tests are in client-typescript/tests, and get their server from here."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from drf_spectacular.generators import SchemaGenerator

from tests.client.support.stubs import serve
from tests.support.processes import need, skip
from tests.support.wire_types import WIRE_TYPES, write_types

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "client-typescript"
GET_NODE = "Node 20 or later, from nodejs.org"


def run(*command, cwd=PACKAGE, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def node():
    program = need("node", install=GET_NODE)
    need("npm", install=GET_NODE)
    if int(run(program, "--print", "parseInt(process.versions.node)")) < 20:
        skip(f"The TypeScript client needs {GET_NODE}.")
    run(ROOT / "scripts" / "setup-typescript")
    run("npm", "run", "build")
    return program


def test_the_wire_types_are_those_of_the_api():
    description = SchemaGenerator().get_schema(public=True)
    assert WIRE_TYPES.read_text() == write_types(description), "The API changed. Run scripts/make-wire-types."


def test_the_lock_file_names_no_place_to_download_from():
    packages = json.loads((PACKAGE / "package-lock.json").read_text())["packages"]
    del packages[""]
    for name, entry in packages.items():
        assert "integrity" in entry, name
        assert "://" not in json.dumps(entry | {"funding": None, "deprecated": None}), name


def test_it_passes_the_linter(node):
    linted = subprocess.run(["npm", "run", "lint"], cwd=PACKAGE, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_it_passes_its_own_tests(node, sayso, inbox, environment, dead_url):
    def restart(_):
        sayso.restart()
        return 200, {}, b""

    with serve(restart) as restarter:
        environment |= {
            "PATH": os.environ["PATH"],
            "TEST_AGENT": inbox.agent,
            "TEST_PERSON_TOKEN": inbox.token,
            "TEST_DEAD_URL": dead_url,
            "TEST_RESTART_URL": restarter.url,
        }
        report = run(node, "--test-force-exit", "--test-reporter=spec", "build/all.js", env=environment)
    assert re.search(r"pass [1-9]", report), report


def test_it_installs_alone_and_gates_a_tool(node, tmp_path, environment, inbox, background):
    archive = run("npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", tmp_path).strip()
    (project := tmp_path / "project").mkdir()
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", tmp_path / archive, cwd=project)
    assert [path.name for path in project.glob("node_modules/[!.]*")] == ["sayso-client"]

    page = (ROOT / "docs" / "integrations" / "typescript.md").read_text()
    example = re.search(r"```ts\n(.*?)```", page, re.DOTALL)[1]
    tool = "async function sendRefund(args: { order: string; amount: number }) { console.log(args.amount); }"
    (project / "agent.ts").write_text(example + tool)
    tools = PACKAGE / "node_modules"
    options = ["--strict", "--module", "nodenext", "--types", "node", "--typeRoots", tools / "@types"]
    run(tools / ".bin" / "tsc", *options, "agent.ts", cwd=project)
    running = background(lambda: run(node, "agent.js", cwd=project, env=environment))
    inbox.edit({"order": "1042", "amount": 15})
    assert running.result() == "15\n"
    assert inbox.outcomes() == ["succeeded"]
