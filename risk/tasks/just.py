"""The recipes of a justfile."""

import posixpath
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from risk import effort
from risk.paths import excerpt, normalise
from risk.tasks.plans import Command, Plan, split_options, unknown

NAMES = ("justfile", "Justfile", ".justfile")
DEEPEST = 30
LONGEST_VALUE = 20_000

_FILE, _FOLDER = ("-f", "--justfile"), ("-d", "--working-directory")
_RUNS_NOTHING = ("-l", "--list", "--summary", "-n", "--dry-run", "-s", "--show", "--dump", "--fmt", "--help")
_STRING = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`"""
_TOKEN = re.compile(rf"{_STRING}|[\w-]++|\S")
_GROUP = rf"\((?:{_STRING}|[^()]|\([^()]*+\))*+\)"
_PARAMETER = re.compile(rf"([+*]?)(\$?)([\w-]++)(?:\s*+=\s*+({_STRING}|{_GROUP}|[\w-]++))?")
_HEADER = re.compile(rf"@?([\w-]++)((?:{_STRING}|{_GROUP}|[^:'\"`(])*+):(?!=)([^#]*+).*")
_DEPENDENCY = re.compile(rf"{_GROUP}|[\w:-]++")
_ASSIGNMENT = re.compile(r"(export\s++|alias\s++|set\s++)?([\w-]++)\s*+:=\s*+(.*)", re.DOTALL)
_INTERPOLATION = re.compile(r"\{\{\{\{|\{\{((?:[^{}]|\{[^{}]*+\})*+)\}\}")
_PLAIN_SETTINGS = ("positional-arguments", "quiet", "ignore-comments", "unstable", "windows-shell")
_PLAIN_ATTRIBUTE = re.compile(
    r"private|no-cd|no-exit-message|no-quiet|group|doc|confirm|linux|macos|unix|windows"
)
_FOLDER_FUNCTIONS = ("justfile_directory", "justfile_dir", "source_directory", "source_dir")


@dataclass(slots=True)
class Recipe:
    path: str
    parameters: list[tuple[str, str, str, str]]
    dependencies: list[str]
    attributes: str
    body: list[tuple[int, str]] = field(default_factory=list)


def plan_just(plan: Plan, words: Sequence[str], folder: str) -> None:
    options, operands = split_options(words[1:], (*_FILE, *_FOLDER), most_operands=1)
    if any(name in _RUNS_NOTHING for name, _ in options):
        return
    named = [normalise(value, folder) for name, value in options if name in _FILE]
    if not (found := plan.read_all(named) if named else plan.read_nearest(folder, NAMES)):
        plan.note_missing(f"justfile in {excerpt(folder)}")
        return
    plan.is_whole &= all(name in (*_FILE, *_FOLDER, "-q", "--quiet") for name, _ in options)
    path, text = next(iter(found.items()))
    moved = [normalise(value, folder) for name, value in options if name in _FOLDER]
    justfile = Justfile(plan, path, moved[-1] if moved else posixpath.dirname(path), folder)
    justfile.parse(path, text)
    justfile.run(operands)


class Justfile:
    def __init__(self, plan: Plan, path: str, folder: str, invoked_in: str) -> None:
        self._plan, self._path, self._folder, self._invoked_in = plan, path, folder, invoked_in
        self._recipes: dict[str, list[Recipe]] = {}
        self._aliases: dict[str, str] = {}
        self._expressions: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._exported: list[str] = []
        self._places: dict[str, tuple[str, int]] = {}
        self._done: set[tuple[str, ...]] = set()
        self._place = path, 0

    def parse(self, path: str, text: str) -> None:
        self._done.add((path,))
        recipe, variable, attributes = None, None, ""
        lines = enumerate(text.split("\n"), 1)
        for number, line in lines:
            while line.endswith("\\") and line[0] not in " \t#":
                line = line[:-1] + next(lines, (0, ""))[1]
                effort.spend(effort.WORD, line)
            effort.spend(effort.WORD, line)
            self._place = path, number
            if not line.strip() or line.startswith("#"):
                continue
            if line[0] in " \t" and recipe:
                recipe.body.append((number, line))
            elif line[0] in " \t})'\"" and variable:
                self._expressions[variable] += f"\n{line}"
            elif line.startswith("["):
                attributes += line
            else:
                recipe, variable = self._read_item(line.strip(), attributes)
                attributes = ""

    def run(self, words: Sequence[str]) -> None:
        words = list(words)
        while words and "=" in words[0]:
            name, _, value = words.pop(0).partition("=")
            self._values[name] = value
        # Every variable is worked out first, with the commands in its backticks.
        for name in self._expressions:
            value = self._look_up(name, {}, 0)
            if name in self._exported:
                self._plan.export(name, value, *self._places[name], self._folder)
        words = words or list(self._recipes)[:1]
        while words:
            name, *words = words
            parameters = next((each.parameters for each in self._find(name)), [])
            count = len(words) if any(each[0] for each in parameters) else len(parameters)
            self._run(name, words[:count], 0)
            words = words[count:]

    def _read_item(self, line: str, attributes: str) -> tuple[Recipe | None, str | None]:
        """The recipe or the variable that further lines would belong to."""
        word, rest = [*line.split(None, 1), ""][:2]
        assignment = _ASSIGNMENT.fullmatch(line)
        if word == "set" and not _HEADER.fullmatch(line):
            self._set(*([assignment[2], assignment[3]] if assignment else [rest, "true"]))
        elif assignment and word == "alias":
            self._aliases[assignment[2]] = "".join(assignment[3].split()[:1])
        elif assignment:
            self._expressions[assignment[2]], self._places[assignment[2]] = assignment[3], self._place
            self._exported += [assignment[2]] if word == "export" else []
            return None, assignment[2]
        elif header := _HEADER.fullmatch(line):
            needed = _DEPENDENCY.findall(header[3])
            recipe = Recipe(self._place[0], _PARAMETER.findall(header[2]), needed, attributes)
            self._recipes.setdefault(header[1], []).append(recipe)
            return recipe, None
        elif word in ("import", "import?"):
            path = normalise(self._evaluate(rest, {}, 0), posixpath.dirname(self._place[0]))
            if (path,) not in self._done and (text := self._plan.read(path)) is not None:
                self.parse(path, text)
        elif word not in ("mod", "mod?"):
            self._note_gap(excerpt(line, 40))
        return None, None

    def _set(self, name: str, value: str) -> None:
        if name == "working-directory":
            self._folder = normalise(self._evaluate(value, {}, 0), self._folder)
        elif name == "shell" and not re.fullmatch(
            r"""\[["'](ba|z)?sh["'](,\s*["'](-\w+|pipefail)["'])*\]""", value
        ):
            self._note_gap("what its shell is")
        elif name != "shell":
            self._plan.is_whole &= name in _PLAIN_SETTINGS or value == "false"

    def _find(self, name: str) -> list[Recipe]:
        return self._recipes.get(self._aliases.get(name, name), [])

    def _run(self, name: str, given: Sequence[str], depth: int) -> None:
        if (name, *given) in self._done:
            return
        self._done.add((name, *given))
        if not self._find(name) or depth > DEEPEST:
            self._plan.note_missing(f"recipe {excerpt(name)} in {excerpt(self._path)}")
            return
        for recipe in self._find(name):
            local: dict[str, str] = {}
            for index, (many, exported, parameter, default) in enumerate(recipe.parameters):
                values = given[index:] if many else given[index : index + 1]
                local[parameter] = " ".join(values) if values else self._evaluate(default, local, 0)
                self._plan.is_whole &= not exported
            for dependency in recipe.dependencies:
                is_call = dependency.startswith("(") and dependency[1:-1].strip()
                needed, *tokens = _TOKEN.findall(dependency[1:-1]) if is_call else [dependency]
                self._run(needed, [self._evaluate(each, local, 0) for each in tokens], depth + 1)
            self._run_body(recipe, local, given)

    def _run_body(self, recipe: Recipe, local: Mapping[str, str], given: Sequence[str]) -> None:
        folder = self._invoked_in if "no-cd" in recipe.attributes else self._folder
        if moved := re.search(rf"working-directory\s*[(:]\s*({_STRING})", recipe.attributes):
            folder = normalise(moved[1][1:-1], folder)
        names = re.findall(r"[\w-]+", re.sub(_STRING, "", recipe.attributes))
        self._plan.is_whole &= all(map(_PLAIN_ATTRIBUTE.fullmatch, names))
        is_script = "script" in names or "".join(text for _, text in recipe.body[:1]).lstrip().startswith(
            "#!"
        )
        lines: list[tuple[int, str]] = []
        for number, text in recipe.body:
            if lines and (is_script or lines[-1][1].endswith("\\")):
                breaks = "\n" * max(1, number - lines[-1][0] - lines[-1][1].count("\n"))
                lines[-1] = lines[-1][0], lines[-1][1] + breaks + text
            else:
                lines.append((number, text))
        for number, text in lines:
            self._place = recipe.path, number
            text = _INTERPOLATION.sub(
                lambda found: "{{" if found[1] is None else self._evaluate(found[1], local, 0),
                textwrap.dedent(text) if is_script else text.lstrip().lstrip("@-"),
            )
            # With `positional-arguments`, the words of the call are the shell's own.
            self._plan.is_whole &= not (given and re.search(r"\$\{?[\d@*]", text))
            self._add(text, folder)

    def _look_up(self, name: str, local: Mapping[str, str], depth: int) -> str:
        if name in local:
            return local[name]
        if name not in self._values and name in self._expressions:
            self._values[name] = unknown(name)
            place, self._place = self._place, self._places[name]
            self._values[name] = self._evaluate(self._expressions[name], {}, depth + 1)
            self._place = place
        return self._values.get(name, unknown(name))

    def _evaluate(self, expression: str, local: Mapping[str, str], depth: int) -> str:
        """Texts, variables, `+`, `/` and a few functions."""
        tokens = _TOKEN.findall(expression)
        effort.spend(effort.WORD * len(tokens))
        tokens = tokens[: tokens.index("#")] if "#" in tokens else tokens
        for token in (token for token in tokens if token.startswith("`") and len(token) > 2):
            self._add(token[1:-1], self._folder)
        parts = []
        while tokens and depth <= DEEPEST:
            match tokens:
                case [name, "(", ")", *tokens] if name in _FOLDER_FUNCTIONS:
                    parts.append(posixpath.dirname(self._path))
                case ["home_directory" | "home_dir", "(", ")", *tokens]:
                    parts.append("~")
                case ["just_executable", "(", ")", *tokens]:
                    parts.append("just")
                case ["env" | "env_var", "(", name, ")", *tokens]:
                    parts.append(unknown(name[1:-1]))
                case ["env" | "env_var_or_default", "(", _, ",", default, ")", *tokens]:
                    parts.append(self._evaluate(default, local, depth + 1))
                case ["+" | "/" | "(" | ")" as mark, *tokens]:
                    parts.append("/" if mark == "/" else "")
                case [text, *tokens] if text[0] in "'\"`" and len(text) > 1:
                    parts.append(unknown("output") if text[0] == "`" else text[1:-1].replace('\\"', '"'))
                case [name, *rest] if name != "if" and rest[:1] != ["("] and name[0].isidentifier():
                    parts.append(self._look_up(name, local, depth))
                    tokens = rest
                case _:
                    break
        if tokens or sum(map(len, parts)) > LONGEST_VALUE:
            self._note_gap(excerpt(expression.strip(), 40))
            return unknown("expression")
        return "".join(parts)

    def _add(self, text: str, folder: str) -> None:
        effort.spend(effort.WORD, text)
        self._plan.commands.append(Command(text, *self._place, folder))

    def _note_gap(self, what: str) -> None:
        self._plan.note_gap(f"In {excerpt(self._place[0])}, Sayso cannot work out {what}.")
