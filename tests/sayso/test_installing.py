"""The server, installed outside the checkout as a user would."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import Windows
from tests.support.cast import HIGH, PASSWORD, Caller, ok
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
PACKAGES = ("sayso", "accounts", "approvals", "audit", "notifications", "policy")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def source_files(*folders):
    """What a commit made now would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders, cwd=ROOT)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


def copy(names, folder):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def build_wheel(folder):
    # From only what the image's build is given, and by way of the source distribution, to check those too.
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    copy(source_files(*(line[1:] for line in lines if line.startswith("!"))), folder)
    run(UV, "build", "--python", sys.executable, folder)
    return next(folder.glob("dist/*.whl"))


def commit_to_git(folder):
    copy(source_files(), folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Add the server")
    return f"git+{folder.as_uri()}"


@pytest.fixture(params=[build_wheel, commit_to_git])
def installed(request, tmp_path):
    venv = tmp_path / "venv"
    run(UV, "venv", "--python", sys.executable, venv)
    pinned = ["--python", venv / "bin" / "python", "--constraint", ROOT / "constraints.txt"]
    run(UV, "pip", "install", *pinned, request.param(tmp_path / "published"))
    return venv


def test_an_installed_server_runs_a_call_from_submit_to_redeem(installed, tmp_path, browser):
    site = next(installed.glob("lib/*/site-packages"))
    wanted = source_files(*PACKAGES) + [f"sayso/{name}" for name in source_files("templates", "static")]
    assert [name for name in wanted if not (site / name).is_file()] == []

    env = {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    server = Server(tmp_path, program=[installed / "bin" / "sayso"], env=env)
    server.run("user", "add", "sam", "--role=supervisor", "--password-stdin", input=PASSWORD)
    server.run("policy", "load", "coding", "--name=ops")
    server.run("policy", "load", "builtin", "--name=ops")
    agent = Caller(server.add_agent("deploy-bot", "--policy=ops"))
    agent.url = server.url
    with server, ThreadPoolExecutor(1) as pool:
        windows = Windows(browser, server.url)
        page, assets = windows(None, "/accounts/login/"), {}
        page.on("response", lambda got: "/static/" in got.url and assets.update({got.url: got.status}))
        page.fill("[name=login]", "sam")
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url(f"{server.url}/")

        call = {"tool": "Bash", "arguments": HIGH}
        request = ok(agent.post("/requests", call))
        assert "recursive-delete" in [finding["code"] for finding in request["findings"]]
        poll = pool.submit(agent.read, request, "?wait=60")
        expect(page.get_by_text("data/imports").first).to_be_visible()  # Only a script can have put it there.
        page.goto(request["url"])
        assert page.evaluate("[...document.styleSheets].every(sheet => sheet.cssRules.length > 0)")
        page.fill("#confirm", "CONFIRM")
        page.click("#approve")
        assert poll.result()["status"] == "approved"
        assert ok(agent.act(request, "redeem", **call, attempt="first-attempt"))["proceed"] is True
        assert agent.act(request, "redeem", **call, attempt="other-attempt").status_code == 409
        windows.close()
    assert {".css", ".js"} <= {Path(url).suffix for url in assets}
    assert set(assets.values()) <= {200, 304}
    assert "Traceback" not in server.output
