"""The recipes that GNU Make would run for some goals, if every target were out of date."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from risk import effort
from risk.paths import excerpt, normalise
from risk.tasks.make_variables import Expander, Variable, find_marks, is_known, match_pattern, split_arguments
from risk.tasks.plans import Command, Plan, split_options

NAMES = ("GNUmakefile", "makefile", "Makefile")
LONGEST_CHAIN = 40

_FOLDER, _FILE = ("-C", "--directory"), ("-f", "--file", "--makefile")
_PLAIN_OPTION = re.compile(r"-[skBw]*(j\d*)?|--(jobs|silent|quiet|keep-going|always-make|no-print-directory)")
_ONLY_PRINTS = ("-n", "--dry-run", "--just-print", "-q", "--question")
_ASSIGNMENT = re.compile(
    r"((?:(?:export|override|private)\s++)*+)([^\s:=]+?)\s*+(:{1,3}=|[?+!]?=)\s*+(.*)", re.DOTALL
)
_DEFINE = re.compile(r"((?:(?:export|override)\s++)*+)define\s++([^\s:=?+]++)\s*+([:?+]*=)?")
_CONDITION = re.compile(r"(ifn?eq|ifn?def)\b\s*+(.*)", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)#.*", re.DOTALL)
_LOGICAL_LINE = re.compile(r"((?>(?:[^\n\\]+|\\.?)*))\n?", re.DOTALL)
# Make's own marks, and a variable such as `$(Q)` that is usually empty or `@`.
_PREFIX = re.compile(r"^(?:[\s@+-]|\$\{\w+\}(?=[a-z]))++")
_SHELLS = re.compile(r"(.*[/ ])?(ba|da|z)?sh( .*)?")


@dataclass(slots=True)
class Rule:
    targets: list[str]
    prerequisites: list[str]
    path: str
    stem: str = ""
    recipe: list[tuple[int, str]] = field(default_factory=list)


def plan_make(plan: Plan, words: Sequence[str], folder: str) -> None:
    options, operands = split_options(words[1:], (*_FOLDER, *_FILE, "-I", "-o", "-W"))
    for value in (value for name, value in options if name in _FOLDER):
        folder = normalise(value, folder)
    if named := [normalise(value, folder) for name, value in options if name in _FILE]:
        files = plan.read_all(named)
    else:
        found = plan.read_all(normalise(name, folder) for name in NAMES)
        # Where case is ignored, both spellings find the one file.
        path = normalise(NAMES[-1], folder)
        files = (
            {path: found[path]}
            if len({*found.values()}) == 1 and path in found
            else dict([*found.items()][:1])
        )
    if not files:
        plan.note_missing(f"Makefile in {excerpt(folder)}")
        return
    settings = list(filter(None, map(_ASSIGNMENT.fullmatch, operands)))
    goals = [word for word in operands if not (word.isdigit() or _ASSIGNMENT.fullmatch(word))]
    # A variable on the command line also reaches every program that a recipe runs.
    plan.is_whole &= not settings and all(
        name in (*_FOLDER, *_FILE) or _PLAIN_OPTION.fullmatch(name) for name, _ in options
    )
    for guess in (False, True):
        makefile = Makefile(plan, folder, {each[2]: each[4] for each in settings}, goals, guess=guess)
        for path, text in files.items():
            makefile.parse(path, text)
        if not any(name in _ONLY_PRINTS for name, _ in options):
            makefile.make(goals)
        if not makefile.has_guessed:
            break


class Makefile:
    """Read once with every condition that the text does not decide taken as false, and once as true."""

    def __init__(
        self, plan: Plan, folder: str, settings: Mapping[str, str], goals: Sequence[str], *, guess: bool
    ) -> None:
        self.has_guessed = False
        self._plan, self._folder, self._settings, self._guessed = plan, folder, settings, guess
        self._expander = Expander(folder, run=self._run, note_gap=self._note_gap, guess=self._guess)
        self._variables = self._expander.variables
        self._variables["MAKECMDGOALS"] = Variable(" ".join(goals))
        self._variables |= {name: Variable(text, is_expanded=False) for name, text in settings.items()}
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._patterns: list[Rule] = []
        self._of_targets: dict[str, list[re.Match[str]]] = defaultdict(list)
        self._exported: dict[str, tuple[str, int]] = {}
        self._files: list[str] = []
        self._made: set[str] = set()
        self._place = ("", 0)

    def parse(self, path: str, text: str) -> None:
        if path in self._files:
            return
        self._files.append(path)
        self._variables["MAKEFILE_LIST"] = Variable(" ".join(self._files))
        # For each open conditional: whether this branch is taken, and whether one has been.
        branches: list[tuple[bool, bool]] = []
        rules: list[Rule] = []
        lines = _split_lines(text)
        for number, raw in lines:
            self._place = path, number
            is_taken = not branches or branches[-1][0]
            if raw.startswith("\t") and rules:
                for rule in rules if is_taken else ():
                    rule.recipe.append((number, raw[1:].replace("\\\n\t", "\\\n")))
                continue
            line = _COMMENT.sub("", re.sub(r"\\\n\s*", " ", raw)).strip()
            if define := _DEFINE.match(line):
                body = "\n".join(_read_definition(lines))
                if is_taken:
                    self._assign(self._variables, define[1], define[2], define[3] or "=", body)
            elif line and not self._branch(line, branches) and is_taken:
                rules = self._read_statement(line, path, number)

    def make(self, goals: Sequence[str]) -> None:
        if ".RECIPEPREFIX" in self._variables or ".SECONDEXPANSION" in self._rules:
            self._note_gap(".RECIPEPREFIX or .SECONDEXPANSION")
        if "SHELL" in self._variables and not _SHELLS.fullmatch(self._expander.expand("$(SHELL)").strip()):
            self._note_gap("what its SHELL is")
        if flags := self._variables.get(".SHELLFLAGS"):
            self._plan.is_whole &= (
                re.fullmatch(r"(-[a-z]+|pipefail|errexit|nounset|\s)+", flags.text[:80]) is not None
            )
        for name, place in self._exported.items():
            self._place = place
            self._export(name, {})
        # Make first brings its own files up to date.
        for path in self._files:
            if (name := posixpath.relpath(path, self._folder)) in self._rules:
                self._make(name, {}, 0)
        default = self._variables.get(".DEFAULT_GOAL")
        first = next((name for name in self._rules if not name.startswith(".") or "/" in name), "")
        for goal in goals or [self._expander.expand(default.text).strip() if default else first]:
            if not self._make(goal, {}, 0):
                self._plan.note_missing(
                    f"rule for {excerpt(goal) or 'anything'} in {excerpt(self._files[0])}"
                )

    def _branch(self, line: str, branches: list[tuple[bool, bool]]) -> bool:
        """Whether the line is part of a conditional."""
        word, rest = [*line.split(None, 1), ""][:2]
        if condition := _CONDITION.fullmatch(line):
            is_reached = not branches or branches[-1][0]
            holds = is_reached and self._holds(*condition.groups())
            branches.append((holds, holds or not is_reached))
        elif word == "else" and branches:
            condition, is_done = _CONDITION.fullmatch(rest), branches[-1][1]
            holds = not is_done and (condition is None or self._holds(*condition.groups()))
            branches[-1] = holds, holds or is_done
        elif word == "endif" and branches:
            branches.pop()
        else:
            return False
        return True

    def _holds(self, kind: str, text: str) -> bool:
        if kind.endswith("def"):
            variable = self._variables.get(self._expander.expand(text).strip())
            holds = self._guess() if variable is None else bool(variable.text)
        else:
            is_bracketed = text.startswith("(")
            sides = split_arguments(text[1:-1], 2) if is_bracketed else re.findall(r"""["'](.*?)["']""", text)
            values = [self._expander.test(side) for side in sides]
            if None in values or len(values) != 2:
                return self._guess()
            holds = values[0] == values[1]
        return holds != kind.startswith("ifn")

    def _read_statement(self, line: str, path: str, number: int) -> list[Rule]:
        """The rules that a recipe on the next line would belong to."""
        word, rest = [*line.split(None, 1), ""][:2]
        if assignment := _ASSIGNMENT.fullmatch(line):
            self._assign(self._variables, *assignment.groups())
        elif word in ("include", "-include", "sinclude"):
            self._include(self._expander.expand(rest).split(), is_needed=word == "include")
        elif word == "export":
            self._exported |= dict.fromkeys(rest.split(), self._place)
            self._plan.is_whole &= bool(rest)
        elif (colon := next(find_marks(line, ":"), None)) is not None:
            return self._read_rule(line[:colon], line[colon + 1 :].removeprefix(":"), path, number)
        elif word not in ("unexport", "vpath", "undefine") and self._expander.expand(line).strip():
            self._note_gap(excerpt(line, 40))
        return []

    def _read_rule(self, left: str, right: str, path: str, number: int) -> list[Rule]:
        targets = [name.removeprefix("./") for name in self._expander.expand(left.removesuffix("&")).split()]
        effort.spend(effort.WORD * len(targets))
        end = next(find_marks(right, ";"), len(right))
        if _ASSIGNMENT.fullmatch(right[:end].strip()) and (
            assignment := _ASSIGNMENT.fullmatch(right.strip())
        ):
            for target in targets:
                self._of_targets[target].append(assignment)
            return []
        pattern, is_static, names = self._expander.expand(right[:end]).rpartition(":")
        needed = [name.removeprefix("./") for name in names.replace("|", " ").split()]
        rules = [Rule(targets, needed, path)]
        if is_static:
            effort.spend(effort.LINE * len(targets) * len(needed))
            stems = {target: match_pattern(pattern.strip(), target) or "" for target in targets}
            rules = [
                Rule([target], [name.replace("%", stem) for name in needed], path, stem)
                for target, stem in stems.items()
            ]
        for rule in rules:
            rule.recipe += [(number, right[end + 1 :])] if right[end + 1 :].strip() else []
            if any("%" in target for target in rule.targets):
                self._patterns.append(rule)
            for target in (target for target in rule.targets if "%" not in target):
                self._rules[target].append(rule)
        return rules

    def _assign(
        self, variables: dict[str, Variable], words: str, name: str, operator: str, text: str
    ) -> None:
        name = self._expander.expand(name)
        if "export" in words:
            self._exported[name] = self._place
        if name in self._settings and "override" not in words:
            return
        old = variables.get(name) or self._variables.get(name)
        if operator == "!=":
            variables[name] = Variable(self._expander.expand(f"$(shell {text})"))
        elif operator == "+=" and old:
            added = self._expander.expand(text) if old.is_expanded else text
            effort.spend(effort.WORD, old.text)
            variables[name] = old._replace(text=f"{old.text} {added}")
        elif operator.startswith(":"):
            variables[name] = Variable(self._expander.expand(text))
        elif operator != "?=" or not old:
            variables[name] = Variable(text, is_expanded=False)

    def _include(self, names: Sequence[str], *, is_needed: bool) -> None:
        for name in names:
            path = normalise(name, self._folder)
            if not is_known(name):
                self._note_gap("which file is included")
            elif name.endswith((".d", ".Po", ".Plo")):
                self._plan.is_whole = False  # A compiler's lists of headers, of which there may be thousands.
            elif found := self._plan.read_all(self._plan.glob(path) if "*" in name else [path]):
                for each, text in found.items():
                    self.parse(each, text)
            elif is_needed and "*" not in name:
                self._plan.note_missing(excerpt(path))

    def _make(self, target: str, inherited: Mapping[str, Variable], depth: int) -> bool:
        """Whether there is a rule for it."""
        effort.spend(effort.WORD + len(self._patterns))
        if target in self._made:
            return True
        self._made.add(target)
        if depth > LONGEST_CHAIN or not is_known(target):
            self._note_gap("all the prerequisites")
            return True
        local = dict(inherited)
        for assignment in self._of_targets.get(target, ()):
            self._assign(local, *assignment.groups())
            if "export" in assignment[1]:
                self._export(assignment[2], local)
        rules = self._rules.get(target, [])
        if not any(rule.recipe for rule in rules):
            rules = [*self._match_patterns(target, is_goal=depth == 0), *rules]
        needed = [
            name for rule in sorted(rules, key=lambda rule: not rule.recipe) for name in rule.prerequisites
        ]
        for name in needed:
            self._make(name, local, depth + 1)
        for rule in rules:
            automatic = {"@": target, "<": "".join(needed[:1]), "*": rule.stem} | dict.fromkeys(
                "^+?", " ".join(needed)
            )
            automatic |= {"@D": posixpath.dirname(target) or ".", "@F": posixpath.basename(target)}
            self._run_recipe(rule, local | {name: Variable(text) for name, text in automatic.items()})
        return bool(rules)

    def _match_patterns(self, target: str, *, is_goal: bool) -> Iterator[Rule]:
        """Which applies depends on the files that exist, so each is taken."""
        for rule in self._patterns:
            for pattern in rule.targets:
                is_chained = pattern == "%" and not is_goal and rule.prerequisites
                if (stem := match_pattern(pattern, target)) and not is_chained:
                    needed = [name.replace("%", stem) for name in rule.prerequisites]
                    yield Rule([target], needed, rule.path, stem, rule.recipe)
        if is_goal and target not in self._rules:
            yield from self._rules.get(".DEFAULT", ())

    def _run_recipe(self, rule: Rule, local: Mapping[str, Variable]) -> None:
        recipe = rule.recipe
        if ".ONESHELL" in self._rules and recipe:
            recipe = [(recipe[0][0], "\n".join(text for _, text in recipe))]
        for number, text in recipe:
            self._place = rule.path, number
            lines = [_PREFIX.sub("", line) for _, line in _split_lines(self._expander.expand(text, local))]
            for line in ["\n".join(lines)] if ".ONESHELL" in self._rules else lines:
                self._run(line)

    def _export(self, name: str, local: Mapping[str, Variable]) -> None:
        if name in local or name in self._variables:
            self._plan.export(name, self._expander.expand(f"$({name})", local), *self._place, self._folder)

    def _run(self, text: str) -> None:
        if text.strip():
            self._plan.commands.append(Command(text, *self._place, self._folder))

    def _guess(self) -> bool:
        self.has_guessed, self._plan.is_whole = True, False
        return self._guessed

    def _note_gap(self, what: str) -> None:
        self._plan.note_gap(f"In {excerpt(self._place[0])}, Sayso cannot work out {what}.")


def _split_lines(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for found in _LOGICAL_LINE.finditer(text):
        effort.spend(effort.WORD, found[1])
        yield number, found[1]
        number += found[0].count("\n")


def _read_definition(lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    depth = 1
    for _, line in lines:
        depth += bool(_DEFINE.match(line)) - (line.split()[:1] == ["endef"])
        if depth == 0:
            return
        yield line
