"""The `programs` of a policy: entries in the format of the built-in families, checked line by line."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from policy.loading.problems import PolicyError, Problem, suggest
from policy.loading.reading import Path, Reading, fold_key
from policy.loading.values import read_dialect
from risk.calls import Call
from risk.enums import Risk
from risk.findings import shorten, summarise, worst
from risk.programs import find_program, programs
from risk.programs.effects import EFFECTS
from risk.programs.entries import KEYS, Entry, Role, Trait, read_entry
from risk.shell.readers import READERS
from risk.tools import assess_call

MAX_NAME_LENGTH = 39
WARY = Entry(traits=frozenset({Trait.WARY}))


def read_programs(sections: Mapping[str, Any], reading: Reading) -> dict[str, Entry]:
    """Raises PolicyError."""
    reader = EntryReader(reading)
    described: dict[str, Any] = {}
    for names, section in sections.items():
        path = ("programs", names)
        data = reader.read_entry(section, path)
        if isinstance(data, dict) and not data.keys() & {"does", "commands", "like", "traits"}:
            reader.complain(path, "needs `does` or `commands`. A wrapper that adds nothing has `does: read`.")
        for name in names.split():
            if "/" in name and not name.startswith("@"):  # npm has names such as @shop/cli
                reader.complain(path, "is a path. Give the file's name alone, with `traits: project_script`.")
            elif len(name) > MAX_NAME_LENGTH:
                reader.complain(path, f"has a name of over {MAX_NAME_LENGTH} characters.")
            elif name in described:
                reader.complain(path, f"describes {name} a second time.")
            described[name] = data
    if reader.problems:
        raise PolicyError(reader.problems)
    return {name: read_entry(data, None if _is_alias(data) else WARY) for name, data in described.items()}


def _is_alias(data: Any) -> bool:
    return isinstance(data, dict) and "like" in data and data["like"] in programs().values()


def check_programs(
    sections: Mapping[str, Any], entries: Mapping[str, Entry], reading: Reading
) -> Iterator[Problem]:
    """What depends on this release's knowledge, and so is not asked of a stored version."""
    for names, section in sections.items():
        for name in filter(find_program, names.split()):
            message = f"Sayso knows {name} already. To handle it differently, write a rule with `command`."
            yield Problem(reading.find_line(("programs", names)), message)
        keys = section.items() if isinstance(section, dict) else ()
        examples = next((value for key, value in keys if fold_key(key) == "examples"), "")
        first = reading.find_line(("programs", names, "examples"))
        # A block of several lines starts below its key.
        for number, example in enumerate(examples.split("\n"), start="\n" in examples):
            if example.strip() and (complaint := _check_example(example.strip(), entries)):
                yield Problem(first and first + number, complaint)


def _check_example(example: str, entries: Mapping[str, Entry]) -> str | None:
    word, _, command = example.partition(": ")
    if word.lower() not in tuple(Risk):
        return f"The example {shorten(example)!r} must start with its risk, as in `low: shipit status`."
    steps = assess_call(Call("Bash", {"command": command}), programs=entries).steps
    if (risk := worst(step.risk for step in steps)) == word.lower():
        return None
    why = [each.message for each in summarise(finding for step in steps for finding in step.findings)[:1]]
    return " ".join([f"The example {shorten(command)!r} should be {word.lower()}, but is {risk}.", *why])


class EntryReader:
    """Turns what was written into what `read_entry` takes, and collects every fault with its line."""

    def __init__(self, reading: Reading) -> None:
        self.problems: list[Problem] = []
        self._reading = reading

    def complain(self, path: Path, message: str) -> None:
        self.problems.append(Problem(self._reading.find_line(path), f"{shorten(str(path[-1]))!r} {message}"))

    def read_entry(self, data: Any, path: Path) -> Any:
        if not isinstance(data, dict):
            return self._read_effect(data, path)
        entry: dict[str, Any] = {}
        for written, value in data.items():
            key, place = fold_key(written), (*path, written)
            if key not in KEYS | {"like"}:
                self.complain(place, f"is not a key of a program. {suggest(key, sorted(KEYS | {'like'}))}")
            elif key in entry:
                self.complain(place, "is given twice.")
            elif key == "examples" and len(path) > 2 and "like" not in path:
                self.complain(place, "belongs directly under the program's name.")
            else:
                entry[key] = self._read_value(key, value, place)
        if "like" in entry and (ignored := entry.keys() - {"like", "examples"}):
            self.complain((*path, min(ignored)), "cannot stand beside `like`, which copies an entry whole.")
        return entry

    def _read_value(self, key: str, value: Any, path: Path) -> Any:
        match key:
            case "does":
                return self._read_effect(value, path)
            case "commands" | "instead":
                return self._read_each(value, path, self.read_entry)
            case "when":
                return self._read_each(value, path, self._read_effect)
            case "takes":
                return self._read_each(value, path, self._read_role)
            case "stdin":
                return self._read_role(value, path)
            case "operands":
                words = self._read_words(value, path).lower().split()
                for word in words:
                    self._read_role(word.removesuffix("..."), path)
                return " ".join(words)
            case "traits":
                words = self._read_words(value, path).split()
                return " ".join(self._choose(word, list(Trait), "a trait", path) for word in words)
            case "reader":
                return self._choose(self._read_words(value, path), list(READERS), "a reader", path)
            case "dialect":
                try:
                    return read_dialect(self._read_words(value, path))
                except ValueError as error:
                    self.complain(path, str(error))
                    return None
            case "like" if isinstance(value, str):
                if value not in programs():
                    self.complain(path, f"names {shorten(value)!r}, which is not a program that Sayso knows.")
                return programs().get(value)
            case "like":
                return self.read_entry(value, path)
            case "examples" if not isinstance(value, str):
                self.complain(path, "must be `examples: |`, and then lines such as `low: shipit status`.")
                return ""
        return self._read_words(value, path)

    def _read_each(self, data: Any, path: Path, read: Callable[[Any, Path], Any]) -> dict[str, Any]:
        if not isinstance(data, dict) or not all(map(str.strip, data)):
            self.complain(path, "must be keys with values, each written `key: value`.")
            return {}
        return {key: read(value, (*path, key)) for key, value in data.items()}

    def _read_words(self, value: Any, path: Path) -> str:
        words = value if isinstance(value, list) else [value]
        if not all(isinstance(word, str) and word.strip() for word in words) or not words:
            self.complain(path, "must be one or more words. Give it a value, or remove it.")
            return ""
        return " ".join(words)

    def _read_role(self, value: Any, path: Path) -> str:
        return self._choose(self._read_words(value, path), list(Role), "a role", path)

    def _read_effect(self, value: Any, path: Path) -> str:
        word, _, sentence = " ".join(self._read_words(value, path).split()).partition(" ")
        effect = self._choose(word, list(EFFECTS), "an effect", path)
        if sentence and not (sentence[0] + sentence[-1] == "()" and len(sentence) > 2):
            self.complain(path, "takes one effect, and then perhaps a sentence in parentheses.")
        return f"{effect} {sentence}".strip()

    def _choose(self, word: str, choices: list[str], kind: str, path: Path) -> str:
        if word and fold_key(word) not in choices:
            self.complain(
                path, f"has {shorten(word)!r}, which is not {kind}. {suggest(word, map(str, choices))}"
            )
        return fold_key(word)
