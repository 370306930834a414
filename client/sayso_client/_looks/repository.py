"""Asks git about a repository, without letting the repository's settings run anything or reach the network."""

import os
import subprocess
import time
from collections.abc import Sequence

from .paths import is_within

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH109, PTH118, PTH120

_EMPTY = "SAYSO_EMPTY"
_OPTIONS = (
    "--no-pager",
    "--no-optional-locks",  # `status` would write the index, which runs a hook
    *("-c", "core.fsmonitor="),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=true"),
)
_USERS_SETTINGS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
# With no protocol allowed, a partial clone cannot fetch what it lacks.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C", _EMPTY: ""}


def find_top(folder: str) -> str | None:
    """The top of the working tree that holds a folder, whose path has no links in it."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


class Repository:
    def __init__(self, folder: str, deadline: float) -> None:
        if (top := find_top(folder)) is None:
            raise ValueError("it is in no git repository")
        self.top, self._folder, self._deadline = top, folder, deadline
        self._program = _find_git(top)

    def run(self, *arguments: str, may_fail: bool = False) -> str:
        """Git's own errors are not passed on: they may quote a remote's address, password included."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in _USERS_SETTINGS
        }
        try:
            done = subprocess.run(
                [self._program, *_OPTIONS, *arguments],
                cwd=self._folder,
                env=environment | _ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=max(0, self._deadline - time.monotonic()),
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        if done.returncode and not may_fail:
            raise ValueError("git could not tell")
        return "" if done.returncode else os.fsdecode(done.stdout)

    def list_tracked(self, pathspecs: Sequence[str]) -> set[str]:
        names = self.run("ls-files", "-z", "--full-name", "--", *pathspecs).split("\0")[:-1]
        return {f"{self.top}/{name}" for name in names}

    def list_uncommitted(self, pathspecs: Sequence[str], *, staged: bool = True) -> set[str]:
        """The tracked files that differ from the index, or with `staged` from the last commit too."""
        # To compare a file, git would pass it through its filter, and a submodule through that one's own.
        keys = self.run("config", "-z", "--name-only", "--list").split("\0")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        unset = [
            f"--config-env={name}.{key}={_EMPTY}"
            for name in filters
            for key in ("clean", "smudge", "process", "required")
        ]
        options = ["--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all"]
        lines = self.run(*unset, "status", *options, "--", *pathspecs).split("\0")[:-1]
        return {f"{self.top}/{line[3:]}" for line in lines if staged or line[1] not in " D"}

    def ignores(self, path: str) -> bool:
        """Git ignores no folder that holds a tracked file."""
        return bool(self.run("check-ignore", "--", path, may_fail=True))

    def find_commit(self, revision: str) -> str | None:
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.run("rev-parse", *arguments, may_fail=True).strip() or None

    def read_setting(self, key: str) -> str:
        return self.run("config", "--get", "--", key, may_fail=True).strip()


def _find_git(top: str) -> str:
    """A project may put a folder of its own on the PATH. The project may be more than this repository."""
    while top != "/" and (above := find_top(os.path.dirname(top))):
        top = above
    projects = {top, os.getcwd()} - {"/"}
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, "git")
        is_projects = any(is_within(os.path.realpath(folder), project) for project in projects)
        if os.access(program, os.X_OK) and not is_projects:
            return program
    raise ValueError("git is not installed")
