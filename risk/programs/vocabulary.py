"""Judging a subcommand by its words, for the ones that no entry lists."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache

from risk import effort
from risk.enums import Purpose
from risk.environments import is_production
from risk.programs import load
from risk.programs.effects import EFFECTS, Effect

_READING_PREFIXES = ("list", "get", "describe", "show")
_LISTING = ("list", "ls", "describe", "status")
_ALSO_GROUPS = ("logs", "log", "status", "history", "version", "info", "search", "view", "stats", "watch")
_VERSION = re.compile(r"(?<=.)(@|==|>=)(latest|[\^~]?\d[\d.]*)$")
_SHARED = frozenset({"staging", "stage", "remote", "real"})
_TEST_FILE = re.compile(r"(^|/)(tests?|spec)[/_].*\.\w+(::.*)?$|[._](test|spec)\.\w+$")
_NOT_A_LOSS = ("restore", "reset")


class Vocabulary:
    def __init__(self) -> None:
        data = load("words.yaml")
        self.verbs = {verb: kind for kind, verbs in data["verbs"].items() for verb in verbs.split()}
        self.nouns = {noun: kind for kind, nouns in data["nouns"].items() for noun in nouns.split()}
        self.mongo_methods = {kind: set(names.split()) for kind, names in data["mongo_methods"].items()}
        self.presentation_options = frozenset(data["presentation_options"].split())
        self.harmless_variables = _any_of(data["harmless_variables"])
        self.harmless_git_settings = _any_of(data["harmless_git_settings"])
        self.harmless_ssh_options = _any_of(data["harmless_ssh_options"])
        self.steering_variables = _any_of(data["steering_variables"])
        self.prompting_subcommands = frozenset(data["prompting_subcommands"].split())
        self._launching_options = _any_of(data["launching_options"])
        self._side_effects = [each.split("+") for each in data["side_effects"].split()]
        self.check_tasks = frozenset(data["check_tasks"].split())
        self._build_tasks = frozenset(data["build_tasks"].split())
        self._lone_tasks = frozenset(data["lone_tasks"].split())
        self._task_verbs = frozenset(data["task_verbs"].split())
        self.outward_options = _any_of(data["outward_options"])
        self.global_options = _any_of(data["global_options"])
        self.output_folders = _any_of(data["output_folders"])
        self.made_files = _any_of(data["made_files"])
        self.manifests = _any_of(data["manifests"])
        self._npm_tools = frozenset(data["npm_tools"].split())
        self._python_tools = frozenset(data["python_tools"].split())
        self._other_tools = _any_of(data["other_tools"])
        self.project_path_variables = frozenset(data["project_path_variables"].split())
        self.project_settings = re.compile("|".join(data["project_settings"]))
        self.naming_verbs = frozenset(data["naming_verbs"].split())
        self.ordinary_words = frozenset(data["ordinary_words"].split())

    def names_a_program(self, option: str) -> bool:
        return not option.startswith("--no-") and self._launching_options.match(option[:80]) is not None

    def find_side_effect(self, task: str) -> str | None:
        """Words may be run together, as in `testdrop` and `test:dropdb`."""
        tokens = _tokens(task[:200])

        def has(word: str) -> bool:
            return any(token.startswith(word) or token.endswith(word) for token in tokens)

        return next((" ".join(words) for words in self._side_effects if all(map(has, words))), None)

    def find_switched_on(self, variable: str) -> str | None:
        """`PUSH=1` asks for a side effect. `SKIP_PUSH=1` does not, and `SEED=1` is for random numbers."""
        tokens = _tokens(variable[:200])
        return None if {"no", "skip", "seed"}.intersection(tokens) else self.find_side_effect(variable)

    def find_purpose(self, task: str) -> Purpose | None:
        """For a task that is named for a check or a build, and for nothing besides."""
        tokens = _tokens(task[:200])
        if not tokens or "and" in tokens or len(task) > 200 or self.find_side_effect(task):
            return None
        if task in self._lone_tasks:
            return Purpose.BUILD
        verbs = self._find_verbs(tokens)
        if not self.check_tasks.isdisjoint([task, *tokens]):
            is_shared = is_production(task) or tokens[0] == "db" or not _SHARED.isdisjoint(tokens)
            return None if verbs or is_shared else Purpose.CHECKS
        if tokens[0] in self._build_tasks:
            verbs.discard("release")  # a kind of build
        return None if verbs or self._build_tasks.isdisjoint(tokens) else Purpose.BUILD

    def names_an_action(self, argument: str) -> bool:
        """For a task's argument. A test file may be named for what it tests."""
        if _TEST_FILE.search(argument[:200]):
            return False
        return bool(self.find_side_effect(argument) or self._find_verbs(_tokens(argument[:200])))

    def _find_verbs(self, tokens: list[str]) -> set[str]:
        effort.spend(effort.WORD)
        return {token for token in tokens if self.verbs.get(token, "read") != "read"} - self._task_verbs

    def is_npm_tool(self, package: str) -> bool:
        return drop_version(package) in self._npm_tools

    def is_python_tool(self, package: str) -> bool:
        return drop_version(package) in self._python_tools

    def is_tool(self, name: str) -> bool:
        """Whether projects keep a copy of their own."""
        return self.is_npm_tool(name) or self.is_python_tool(name) or bool(self._other_tools.match(name))

    def drop_operands(self, words: list[str]) -> list[str]:
        """What follows `show` or `add` is a mere name, unless it is a verb itself, as in `logs delete`."""
        for index, word in enumerate(words):
            if word in self.naming_verbs or self.verbs.get(word) == "read":
                names = words[index + 1 :]
                return [
                    *words[: index + 1],
                    *(name for name in names if name in self.verbs or name in self.nouns),
                ]
        return words

    def judge(self, words: Sequence[str], *, skip: int = 0) -> tuple[Effect, int] | None:
        """The effect of the first verb after `skip` words, and how many words lead up to and include it."""
        for index in range(skip, len(words)):
            if (verb := self._verb(words[index])) and not self._names_a_group(words[index : index + 2]):
                # `delete snapshot` has its noun after the verb; `snapshots delete x` has a mere name there.
                about = words[: index + 1] if index else words[:2]
                tokens = {token for word in about for token in _tokens(word)}
                return EFFECTS[self._kind(verb, tokens)], index + 1
        return None

    def hint(self, words: Sequence[str]) -> Effect | None:
        """The worst that any verb among these words suggests."""
        judged = (self.judge(words, skip=skip) for skip in range(len(words)))
        return max((found[0] for found in judged if found), key=lambda e: e.risk.rank, default=None)

    def _names_a_group(self, words: Sequence[str]) -> bool:
        """In `logs delete` the first word only looks like a reading verb."""
        return words[0] in _ALSO_GROUPS and any(
            self.verbs.get(self._verb(w) or "", "read") != "read" for w in words[1:]
        )

    def _verb(self, word: str) -> str | None:
        effort.spend(effort.WORD)
        last = word.rpartition(":")[2]
        if self.verbs.get(last) == "read":
            return last
        if (prefix := word.partition("-")[0]) in _READING_PREFIXES:
            return prefix
        verbs = [token for token in _tokens(word) if self.verbs.get(token, "read") != "read"]
        # `batch-delete-image` deletes, but `private-link-service` links nothing.
        verbs = [verb for verb in verbs if self.verbs[verb] != "change" or last.startswith(verb)]
        return max(verbs, key=lambda verb: EFFECTS[self.verbs[verb]].risk.rank, default=None)

    def _kind(self, verb: str, tokens: set[str]) -> str:
        kind = self.verbs[verb]
        about = {self.nouns.get(token) for token in tokens}
        if kind == "read":
            return "secret" if "revealing" in about or ("secrets" in about and verb not in _LISTING) else kind
        if kind == "destroy" and "backups" in about and verb not in _NOT_A_LOSS:
            return "delete_backups"
        return "permit" if "permissions" in about else kind


def drop_version(package: str) -> str:
    return _VERSION.sub("", package) if len(package) < 200 else package


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def _tokens(word: str) -> list[str]:
    return [token.lower() for token in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word)]


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())))
