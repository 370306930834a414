"""Make's variables and functions. What only running it would tell is left as a shell variable."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from risk import effort
from risk.paths import normalise
from risk.tasks.plans import unknown

LONGEST_VALUE = 20_000
DEEPEST = 30
DEFAULTS = {"RM": "rm -f", "CC": "cc", "CXX": "g++", "CPP": "cc -E", "AR": "ar", "MAKE": "make"}

_FUNCTION = re.compile(r"([a-z-]+)[ \t]+(.*)", re.DOTALL)
_MARKS = re.compile(r"[(){},:=;]")


class Variable(NamedTuple):
    text: str
    is_expanded: bool = True


def match_pattern(pattern: str, word: str) -> str | None:
    """What `%` stands for, if the word matches."""
    before, percent, after = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(before) + len(after) and word.startswith(before) and word.endswith(after)
    return word[len(before) : len(word) - len(after)] if fits else None


def find_marks(text: str, marks: str) -> Iterator[int]:
    """Where these stand outside all brackets."""
    depth = 0
    for found in _MARKS.finditer(text):
        effort.spend(effort.LINE)
        if depth == 0 and found[0] in marks:
            yield found.start()
        depth = max(0, depth + (found[0] in "({") - (found[0] in ")}"))


def split_arguments(text: str, most: int = 100) -> list[str]:
    commas = list(find_marks(text, ","))[: most - 1]
    return [text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True)]


def is_known(text: str) -> bool:
    return "${" not in text


def _replace_pattern(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, match_pattern(pattern.strip(), word)) for word in text.split())
    return " ".join(word if stem is None else replacement.replace("%", stem, 1) for word, stem in stems)


def _filter(patterns: str, text: str, *, keep: bool) -> str:
    effort.spend(len(patterns.split()) * len(text.split()))
    return " ".join(
        word
        for word in text.split()
        if any(match_pattern(p, word) is not None for p in patterns.split()) == keep
    )


def _each(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(map(change, text.split()))


# Each with the number of its arguments. These keep what is unknown in them unknown.
_REWRITING: dict[str, tuple[int, Callable[..., str]]] = {
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text),
    "patsubst": (3, _replace_pattern),
    "strip": (1, lambda text: " ".join(text.split())),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "addprefix": (2, lambda prefix, text: " ".join(prefix.strip() + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix.strip() for word in text.split())),
    # A pattern stands for the files that it finds, as it does in a shell.
    "wildcard": (1, lambda text: text),
}
_SELECTING: dict[str, tuple[int, Callable[..., str]]] = {
    "filter": (2, lambda patterns, text: _filter(patterns, text, keep=True)),
    "filter-out": (2, lambda patterns, text: _filter(patterns, text, keep=False)),
    "findstring": (2, lambda part, text: part if part in text else ""),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "dir": (1, _each(lambda word: word[: word.rfind("/") + 1] or "./")),
    "notdir": (1, _each(posixpath.basename)),
    "basename": (1, _each(lambda word: posixpath.splitext(word)[0])),
    "suffix": (1, _each(lambda word: posixpath.splitext(word)[1])),
}


class Expander:
    def __init__(
        self,
        folder: str,
        *,
        run: Callable[[str], None],
        note_gap: Callable[[str], None],
        guess: Callable[[], bool],
    ) -> None:
        """`run` gets what `$(shell)` runs, and `guess` decides a condition that the text does not."""
        self.variables = {name: Variable(text) for name, text in DEFAULTS.items()}
        self.variables |= {"CURDIR": Variable(folder), "PWD": Variable(folder)}
        self._folder, self._run, self._note_gap, self._guess = folder, run, note_gap, guess
        self._depth = 0
        self._wildcards = 0

    def expand(self, text: str, local: Mapping[str, Variable] | None = None) -> str:
        if "$" not in text:
            return text
        if self._depth > DEEPEST:
            self._note_gap("a variable that is defined by itself")
            return unknown("nested")
        outer = self.variables
        self.variables = outer | dict(local) if local else outer
        effort.spend(effort.WORD + (len(outer) // 20 if local else 0), text)
        self._depth += 1
        try:
            expanded = "".join(self._expand_parts(text))
        finally:
            self._depth -= 1
            self.variables = outer
        if len(expanded) > LONGEST_VALUE:
            self._note_gap("a very long value")
            return unknown("long")
        return expanded

    def test(self, text: str) -> str | None:
        """The value of a condition, or None if it depends on the environment, a command or which files exist."""
        wildcards = self._wildcards
        value = self.expand(text).strip()
        return value if is_known(value) and wildcards == self._wildcards else None

    def _expand_parts(self, text: str) -> Iterator[str]:
        position = 0
        while 0 <= (start := text.find("$", position)) < len(text) - 1:
            yield text[position:start]
            opener, position = text[start + 1], start + 2
            if opener in "({":
                end = _find_end(text, position, opener)
                part, position = self._reference(text[position:end]), end + 1
            else:
                part = "$" if opener == "$" else self._look_up(opener)
            effort.spend(effort.WORD, part)
            yield part
        yield text[position:]

    def _reference(self, inside: str) -> str:
        if function := _FUNCTION.fullmatch(inside):
            return self._call(*function.groups())
        name, colon, change = self.expand(inside).partition(":")
        old, equals, new = change.partition("=")
        if not (colon and equals):
            return self._look_up(name)
        return _replace_pattern(*((old, new) if "%" in old else (f"%{old}", f"%{new}")), self._look_up(name))

    def _look_up(self, name: str) -> str:
        if (variable := self.variables.get(name)) is None:
            return "" if name.isdigit() else unknown(name)
        return variable.text if variable.is_expanded else self.expand(variable.text)

    def _call(self, name: str, text: str) -> str:
        self._wildcards += name == "wildcard"
        if found := _REWRITING.get(name) or _SELECTING.get(name):
            arguments = [self.expand(each) for each in split_arguments(text, found[0])]
            is_usable = len(arguments) == found[0] and (name in _REWRITING or all(map(is_known, arguments)))
            effort.spend(len(arguments[-1]) * (1 + len(arguments[len(arguments) > 2])) // 200)
            return found[1](*arguments) if is_usable else unknown(name)
        match name, split_arguments(text, 100 if name in ("call", "or") else 3):
            case "shell", _:
                self._run(command := self.expand(text))
                return self._folder if command.strip() == "pwd" else unknown("shell")
            case "abspath" | "realpath", _:
                return " ".join(normalise(word, self._folder) for word in self.expand(text).split())
            case "if", [condition, then, *otherwise]:
                holds = self._guess() if (value := self.test(condition)) is None else value
                return self.expand(then if holds else "".join(otherwise))
            case "or", choices:
                return next(filter(None, (self.expand(each).strip() for each in choices)), "")
            case "foreach", [variable, words, body]:
                each = ({variable.strip(): Variable(word)} for word in self.expand(words).split())
                return " ".join(self.expand(body, local) for local in each)
            case "call", [function, *given] if body_of := self.variables.get(self.expand(function).strip()):
                local = {str(number): Variable(self.expand(each)) for number, each in enumerate(given, 1)}
                return self.expand(body_of.text, local)
            case "info" | "warning" | "error", _:
                self.expand(text)
                return ""
            case "eval" | "file" | "guile" | "call", _:
                self._note_gap(f"$({name} …)")
                return "" if name in ("eval", "file") else unknown(name)
        self.expand(text)
        return unknown(name)


def _find_end(text: str, start: int, opener: str) -> int:
    depth = 1
    for found in re.compile(r"[()]" if opener == "(" else r"[{}]").finditer(text, start):
        effort.spend(effort.LINE)
        if (depth := depth + (1 if found[0] == opener else -1)) == 0:
            return found.start()
    return len(text)
