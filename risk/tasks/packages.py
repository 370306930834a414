"""The scripts of `package.json`, as npm, pnpm, Yarn and Bun run them."""

import json
import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from risk import effort
from risk.paths import excerpt, normalise
from risk.tasks.plans import Command, Plan, find_line, list_above, split_options

MANIFEST = "package.json"
INSTALL_SCRIPTS = ("install", "prepare")

_FOLDER = ("--prefix", "-C", "--dir", "--cwd")
_CHOOSING = ("--workspace", "--filter", "-F", "--scope")
_EVERY = ("--workspaces", "-ws", "-r", "--recursive")
_QUIET = ("-s", "--silent", "--if-present", "--parallel", "--stream", "--no-bail", "-w", "--workspace-root")
_RUN = ("run", "run-script")
_NPM_SCRIPTS = {"t": "test", "tst": "test"} | {name: name for name in ("test", "start", "stop", "restart")}
_PLAIN_SELECTOR = re.compile(r"[\w@./*-]+")
_LISTED = re.compile(r"""^\s*-\s*['"]?([^\s'"#]+)""", re.MULTILINE)


class Package(NamedTuple):
    path: str
    text: str
    data: dict[str, Any]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def scripts(self) -> dict[str, str]:
        scripts = self.data.get("scripts")
        pairs = scripts.items() if isinstance(scripts, dict) else ()
        return {name: text for name, text in pairs if isinstance(text, str)}


def plan_script(plan: Plan, words: Sequence[str], folder: str, *, is_script: bool) -> None:
    """`is_script` says that the subcommand is none of the package manager's own."""
    program, *rest = words
    taking = (*_FOLDER, *_CHOOSING, *(["-w"] if program == "npm" else []))
    # npm reads its options wherever they stand. The others pass on what follows the script's name.
    options, operands = split_options(rest, taking, most_operands=None if program == "npm" else 1)
    while operands and operands[0] in (*_RUN, "workspace") and program != "npm":
        verb, *rest = operands
        if verb == "workspace" and rest:
            options.append(("--workspace", rest.pop(0)))
        more, operands = split_options(rest, taking, most_operands=1)
        options += more
    if program == "npm" and operands and operands[0] in _RUN:
        operands.pop(0)
    elif program == "npm" and operands and operands[0] in _NPM_SCRIPTS:
        operands[0] = _NPM_SCRIPTS[operands[0]]
    elif program == "npm":
        is_script = False
    if not is_script and operands not in ([], ["install"], ["i"], ["ci"]):
        return
    if not is_script and any(name in ("--ignore-scripts", "-g", "--global") for name, _ in options):
        return
    plan.is_whole &= is_script and all(name in (*taking, *_EVERY, *_QUIET) for name, _ in options)
    for value in (value for name, value in options if name in _FOLDER):
        folder = normalise(value, folder)
    chosen = [value for name, value in options if name in taking and name not in _FOLDER]
    if any(name in _EVERY for name, _ in options):
        chosen = chosen or ["*"]
    if chosen:
        packages = _find_members(plan, folder, chosen)
    elif program != "npm" and any(name in ("-w", "--workspace-root") for name, _ in options):
        packages = _find_root(plan, folder)[:1]
    else:
        packages = _find_nearest(plan, folder)
    if not is_script:
        _add(plan, packages, INSTALL_SCRIPTS, is_optional=True)
    elif operands:
        _add(plan, packages, operands[:1], [word for word in operands[1:] if word != "--"])


def plan_several(plan: Plan, words: Sequence[str], folder: str) -> None:
    """`run-s lint test:*` and `concurrently npm:lint npm:test`."""
    plan.is_whole = False
    patterns = [word.split(" ")[0] for word in words[1:] if not word.startswith("-")]
    if words[0] == "concurrently":
        patterns = [each.partition(":")[2] for each in patterns if re.match(r"(p?npm|yarn|bun):", each)]
    for package in _find_nearest(plan, folder) if patterns else ():
        names = [name for name in package.scripts if any(_selects(each, name) for each in patterns)]
        _add(plan, [package], names)


def plan_everywhere(plan: Plan, words: Sequence[str], folder: str) -> None:
    """`turbo run build` and `lerna run test`. What else their own settings run first is not read."""
    plan.is_whole = False
    options, operands = split_options(words[1:], _CHOOSING)
    if operands[:1] == ["run"] or (words[0] == "turbo" and operands):
        members = _find_members(
            plan, folder, [value for name, value in options if name in _CHOOSING] or ["*"]
        )
        _add(plan, members, [name for name in operands if name != "run"], is_optional=True)


def _selects(pattern: str, name: str) -> bool:
    effort.spend(effort.WORD)
    return fnmatchcase(name, pattern) and ("**" in pattern or name.count(":") == pattern.count(":"))


def _add(
    plan: Plan,
    packages: Sequence[Package],
    names: Sequence[str],
    arguments: Sequence[str] = (),
    *,
    is_optional: bool = False,
) -> None:
    for name in names:
        having = [package for package in packages if is_optional or name in package.scripts]
        if not having and not is_optional:
            plan.note_missing(f"script {excerpt(name)} in a {MANIFEST}")
        for package in having:
            scripts, start = package.scripts, max(package.text.find('"scripts"'), 0)
            for each in (each for each in (f"pre{name}", name, f"post{name}") if each in scripts):
                line = find_line(package.text, f'"{each}":', start)
                given = tuple(arguments) if each == name else ()
                plan.commands.append(Command(scripts[each], package.path, line, package.folder, given))


def _parse(plan: Plan, found: dict[str, str]) -> list[Package]:
    packages = []
    for path, text in found.items():
        effort.spend(effort.PATH, text)
        try:
            data = json.loads(text or "{}")
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict):
            plan.note_gap(f"{excerpt(path)} is not a JSON object.")
        packages.append(Package(path, text, data if isinstance(data, dict) else {}))
    return packages


def _find_nearest(plan: Plan, folder: str) -> list[Package]:
    return _parse(plan, plan.read_nearest(folder, [MANIFEST]))


def _find_root(plan: Plan, folder: str) -> list[Package]:
    """The nearest package that has workspaces, with pnpm's list of them put where npm has its own."""
    for each in (folder, *list_above(folder)):
        listed = plan.read(f"{each}/pnpm-workspace.yaml")
        found = _parse(plan, plan.read_all([f"{each}/{MANIFEST}"]))
        if listed:
            root = found[0] if found else Package(f"{each}/{MANIFEST}", "", {})
            section = re.split(r"\n(?=\w)", listed.partition("packages:")[2])[0]
            return [root._replace(data=root.data | {"workspaces": _LISTED.findall(section)})]
        if (found and "workspaces" in found[0].data) or plan.is_blind:
            return found
    return []


def _find_members(plan: Plan, folder: str, selectors: Sequence[str]) -> list[Package]:
    members: list[Package] = []
    for root in _find_root(plan, folder):
        listed = root.data.get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
        paths = [
            path
            for pattern in patterns
            if not pattern.startswith("!")
            for path in plan.glob(normalise(f"{pattern}/{MANIFEST}", root.folder))
        ]
        members = _parse(plan, plan.read_all(paths))
        if "*" not in selectors:
            members.append(root)
    if not all(_PLAIN_SELECTOR.fullmatch(each) and "..." not in each for each in selectors):
        return members  # Such as `web...`, which takes in what it depends on.
    return [member for member in members if any(_is_chosen(member, each, folder) for each in selectors)]


def _is_chosen(package: Package, selector: str, folder: str) -> bool:
    name, place = str(package.data.get("name")), normalise(selector, folder)
    is_named = fnmatchcase(name, selector) or fnmatchcase(name.rpartition("/")[2], selector)
    return is_named or fnmatchcase(f"{package.folder}/", f"{place}/*")
