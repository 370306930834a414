"""Judging a subcommand by its words, for the ones that no entry lists."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache

from risk import effort
from risk.programs import load
from risk.programs.effects import EFFECTS, Effect

_READING_PREFIXES = ("list", "get", "describe", "show")
_LISTING = ("list", "ls", "describe", "status")
_ALSO_GROUPS = ("logs", "log", "status", "history", "version", "info", "search", "view", "stats", "watch")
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

    def names_a_program(self, option: str) -> bool:
        return not option.startswith("--no-") and self._launching_options.match(option[:80]) is not None

    def find_side_effect(self, task: str) -> str | None:
        tokens = set(_tokens(task))
        return next((" ".join(words) for words in self._side_effects if tokens.issuperset(words)), None)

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


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def _tokens(word: str) -> list[str]:
    return [token.lower() for token in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word)]


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())))
