"""A scratch repository, and the policy and the client's looks joined as the hook joins them, with no server."""

import os
import stat
import subprocess
from functools import cache
from pathlib import Path

from sayso_client._looks import KINDS, Looks

from policy import load_policy
from risk import Call
from tests.support.workspaces import look_and_judge

CODING = (Path(__file__).parents[3] / "policy" / "ready" / "coding.yaml").read_text()
_load = cache(load_policy)


class Workspace:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-b", "main")

    def __truediv__(self, name):
        return self.path / name

    def write(self, *names, text="text\n"):
        for name in names:
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_text(text)

    def git(self, *arguments):
        person = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        environment = {"PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(
            ["git", *person, *arguments], cwd=self.path, env=environment, check=True, capture_output=True
        )

    def commit(self, *names, message="Add files"):
        self.write(*names, text=f"{message}\n")
        self.git("add", "-A")
        self.git("commit", "-m", message)

    def run(self, command):
        """Only for commands that stay in the scratch folder."""
        subprocess.run(["bash", "-c", command], cwd=self.path, check=True)

    def judge(self, command, *, tool="Bash", policy=CODING, **call):
        arguments = {"command": command} if isinstance(command, str) else command
        facts = {"cwd": str(self.path), "workspace": str(self.path)}
        verdict, facts = look_and_judge(_load(policy), Call(tool, arguments, facts, **call), KINDS)
        self.looks = Looks()
        self.looks.answers = facts.get("looks", {})
        return verdict

    def tell(self, command, code="reach", **options):
        return " ".join(each.message for each in self.judge(command, **options).findings if each.code == code)

    def snapshot(self):
        found = {}
        for folder, folders, files in os.walk(self.path):
            folders[:] = set(folders) - {".git"}
            for path in (Path(folder, name) for name in (*folders, *files)):
                mode = path.lstat().st_mode
                content = stat.S_ISREG(mode) and path.read_bytes()
                found[path] = mode, path.readlink() if path.is_symlink() else content
        return found
