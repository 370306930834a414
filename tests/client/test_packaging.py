import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build_wheel(folder):
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT / "client")
    return next(folder.glob("*.whl"))


def commit_to_git(folder):
    shutil.copytree(ROOT / "client", folder / "client", ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", "client")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Add the client")
    return f"sayso-client @ git+{folder.as_uri()}#subdirectory=client"


@pytest.mark.parametrize("publish", [build_wheel, commit_to_git])
def test_the_client_installs_alone_and_works(publish, tmp_path, environment, inbox):
    programs = tmp_path / "venv" / "bin"
    run(UV, "venv", "--python", sys.executable, programs.parent)
    pinned = ["--python", programs / "python", "--constraint", ROOT / "constraints.txt"]
    run(UV, "pip", "install", *pinned, publish(tmp_path / "published"))
    installed = run(UV, "pip", "freeze", "--python", programs / "python").lower()
    assert ("httpx" in installed, "django" in installed) == (True, False)
    assert list(programs.parent.rglob("sayso_client/py.typed"))

    def call(*arguments):
        return subprocess.run(
            [programs / "sayso-client", *arguments], env=environment, capture_output=True, text=True
        )

    assert call("exec", "--", "echo", "hello").stdout == "hello\n"
    assert inbox.outcomes() == ["succeeded"]
    assert "`mcp` extra" in call("mcp", "--", "server").stderr
