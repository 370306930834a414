"""The tasks of mise: those in its settings, and those that are files."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from risk import effort
from risk.paths import excerpt, normalise
from risk.tasks.plans import Command, Plan, find_line, split_options, unknown

NAMES = (
    *("mise.local.toml", ".mise.local.toml", "mise.toml", ".mise.toml"),
    *("mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml"),
)
TASK_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")

_TEMPLATE = re.compile(r"\{\{([^{}]*+)\}\}|\{%[^%]*+%\}")
_FILE_NEEDS = re.compile(r"^# ?\[?MISE\]? depends(?:_post)?\s*=(.*)", re.MULTILINE)
_PLAIN_KEYS = {
    "run",
    "depends",
    "depends_post",
    "dir",
    "description",
    "alias",
    "hide",
    "quiet",
    "sources",
    "outputs",
}


class Task(NamedTuple):
    path: str
    line: int
    table: dict[str, Any]


def plan_mise(plan: Plan, words: Sequence[str], folder: str) -> None:
    """`folder` is the one after any `-C`."""
    options, operands = split_options(
        words[1:], ("-C", "--cd", "-j", "--jobs", "-E", "--env"), most_operands=1
    )
    while operands[:1] in (["tasks"], ["run"], ["r"]):
        more, operands = split_options(operands[1:], ("-j", "--jobs"), most_operands=1)
        options += more
    plan.is_whole &= all(name in ("-C", "--cd", "-q", "--quiet", "-j", "--jobs") for name, _ in options)
    project = Project(plan, folder)
    for group in " ".join(map(shlex.quote, operands)).split(" ::: "):
        name, *arguments = shlex.split(group) or ["default"]
        project.run(name, [word for word in arguments if word != "--"])


class Project:
    def __init__(self, plan: Plan, folder: str) -> None:
        self._plan, self._root = plan, folder
        self._tasks: dict[str, Task] = {}
        self._variables: dict[str, Any] = {}
        self._done: set[str] = set()
        for path, text in reversed(plan.read_nearest(folder, NAMES).items()):
            self._root = normalise(path.removesuffix(max(filter(path.endswith, NAMES), key=len)))
            self._parse(path, text)

    def run(self, pattern: str, arguments: Sequence[str] = ()) -> None:
        effort.spend(effort.WORD * len(self._tasks))
        if pattern in self._done:
            return
        self._done.add(pattern)
        tasks = [
            task
            for name, task in self._tasks.items()
            if fnmatchcase(name, pattern) or pattern in _as_list(task.table.get("alias"))
        ]
        for task in tasks:
            self._run_task(task, arguments)
        if not tasks:
            self._run_file(pattern, arguments)

    def _parse(self, path: str, text: str) -> None:
        effort.spend(len(text) // 4)
        try:
            settings = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            self._plan.note_gap(f"{excerpt(path)} is not TOML.")
            return
        self._plan.is_whole &= settings.keys() <= {"tasks", "tools", "vars", "min_version"}
        self._variables |= _as_table(settings.get("vars"))
        self._export(settings.get("env"), path, find_line(text, "[env]"))
        for name, table in _as_table(settings.get("tasks")).items():
            effort.spend(effort.WORD, text)
            heading = re.search(rf"""^(\[tasks\.)?["']?{re.escape(name)}["']?\s*[\]=]""", text, re.MULTILINE)
            line = text.count("\n", 0, heading.start()) + 1 if heading else 0
            self._tasks[name] = Task(path, line, table if isinstance(table, dict) else {"run": table})

    def _run_task(self, task: Task, arguments: Sequence[str]) -> None:
        table = task.table
        self._plan.is_whole &= table.keys() <= _PLAIN_KEYS
        folder = normalise(self._fill(str(table.get("dir", ".")), task), self._root)
        self._export(table.get("env"), task.path, task.line)
        for needed in (*_as_list(table.get("depends")), *_as_list(table.get("depends_post"))):
            self._run_named(needed)
        scripts = [*_as_list(table.get("run")), *(f"./{each}" for each in _as_list(table.get("file")))]
        for index, script in enumerate(scripts, 1):
            if isinstance(script, str):
                given = tuple(arguments) if index == len(scripts) else ()
                self._plan.commands.append(
                    Command(self._fill(script, task), task.path, task.line, folder, given)
                )
            else:
                self._run_named(script)

    def _run_named(self, entry: object) -> None:
        table = _as_table(entry)
        self._plan.is_whole &= table.keys() <= {"task", "tasks"}
        for each in _as_list(table.get("task") or table.get("tasks") or entry):
            name, *arguments = str(each).split() or [""]
            self.run(name, arguments)

    def _run_file(self, name: str, arguments: Sequence[str]) -> None:
        paths = (posixpath.join(self._root, folder, name.replace(":", "/")) for folder in TASK_FOLDERS)
        if not (found := self._plan.read_all(paths) if re.fullmatch(r"[\w:-]+", name) else {}):
            self._plan.note_missing(f"mise task {excerpt(name)} in {excerpt(self._root)}")
        for path, text in found.items():
            for needed in re.findall(r'"([^"]+)"', " ".join(_FILE_NEEDS.findall(text))):
                self._run_named(needed)
            self._plan.is_whole &= not re.search(r"MISE\]? (dir|env)", text)
            self._plan.commands.append(Command(shlex.quote(path), path, 0, self._root, tuple(arguments)))

    def _export(self, variables: object, path: str, line: int) -> None:
        for name, value in _as_table(variables).items():
            if isinstance(value, str):
                self._plan.export(name, value, path, line, self._root)

    def _fill(self, text: str, task: Task) -> str:
        def fill(template: re.Match[str]) -> str:
            name = (template[1] or "").strip()
            value = self._variables.get(name.removeprefix("vars.")) if name.startswith("vars.") else None
            if name == "config_root":
                return self._root
            if isinstance(value, str) and "{" not in value:
                effort.spend(effort.WORD, value)
                return value
            if not name.startswith("env."):
                self._plan.note_gap(
                    f"In {excerpt(task.path)}, Sayso cannot work out {excerpt(template[0], 40)}."
                )
            return unknown(name.removeprefix("env.")) if name else ""

        return _TEMPLATE.sub(fill, text)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
