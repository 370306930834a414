"""Sorting a command's arguments into subcommand, options and operands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from risk import effort
from risk.programs.entries import Condition, Entry, Role, Trait
from risk.shell.values import Value

LONGEST_SUBCOMMAND = 8

_NUMBER = re.compile(r"-\d+(\.\d+)?")
_TRAILING = (Role.COMMAND, Role.LINE, Role.SCRIPT)


@dataclass(slots=True)
class Arguments:
    options: list[tuple[str, Value | None]] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    """Where each operand stood."""
    unlisted: list[tuple[int, str]] = field(default_factory=list)
    """The options that the entry does not name, and where each stood."""
    unsure: set[str] = field(default_factory=set)
    """Options that may be none: an unlisted option may take them, or options may end at the first operand."""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[Value]:
        return [value for name, value in self.options if name in names and value is not None]

    def meet(self, condition: Condition) -> bool:
        return (
            any(name in condition.options for name, _ in self.options)
            or any(fnmatchcase(v.text, glob) for name, glob in condition.values for v in self.values(name))
            or any(
                fnmatchcase(operand.text, glob) for glob in condition.operands for operand in self.operands
            )
        )

    def surely_meet(self, condition: Condition, entry: Entry) -> bool:
        """For an option that lowers the risk, such as `--dry-run`, and that nothing else takes back."""
        last = {name: value for name, value in self.options if name not in self.unsure}
        if any(name.replace("no-", "", 1) in condition.names for _, name in self.unlisted):
            return False
        return (
            any(n in last and (last[n] is None or n in entry.takes) for n in condition.options)
            or any((v := last.get(name)) and fnmatchcase(v.text, glob) for name, glob in condition.values)
            or any(
                fnmatchcase(operand.text, glob) for glob in condition.operands for operand in self.operands
            )
        )


def parse(entry: Entry, words: Sequence[Value], *, most_operands: int | None = None) -> Arguments:
    arguments = Arguments()
    # Everything from a wrapped command's first word on belongs to that command.
    trailing = next((i for i, role in enumerate(entry.operands) if role in _TRAILING), len(words))
    position, options_ended = 0, False
    while position < len(words) and len(arguments.operands) != most_operands:
        text = words[position].text
        effort.spend(effort.WORD, text)
        if text in entry.flags and text[:1] != "-" and not arguments.operands:
            pass  # a word that acts as a flag, such as gcloud's `beta`
        elif options_ended or not text.startswith("-") or (text == "-" and text not in entry.flags):
            options_ended |= len(arguments.operands) >= trailing
            arguments.operands.append(words[position])
            arguments.positions.append(position)
        elif text == "--":
            options_ended = True
        else:
            position += _read_option(entry, words, position, arguments)
        position += 1
    return arguments


def unbundle(entry: Entry, words: Sequence[Value]) -> list[Value]:
    """`tar cfz out.tgz` is `tar -c -f out.tgz -z`."""
    if not words or not words[0].text.isalpha():
        return list(words)
    rest, unbundled = iter(words[1:]), []
    for letter in words[0].text:
        unbundled.append(Value(f"-{letter}"))
        if f"-{letter}" in entry.takes and (value := next(rest, None)):
            unbundled.append(value)
    return [*unbundled, *rest]


def _read_option(entry: Entry, words: Sequence[Value], position: int, arguments: Arguments) -> int:
    """Returns how many further words the option takes."""
    word = words[position]
    name, equals, rest = word.text.partition("=")
    if Trait.SINGLE_DASH in entry.traits and name.startswith("--"):
        name = name[1:]
    is_whole = name.startswith("--") or Trait.SINGLE_DASH in entry.traits
    if is_whole or (len(name) != 2 and _is_listed(entry, name)):
        found = [(_unabbreviated(entry, name), word.with_text(rest) if equals else None)]
    elif _NUMBER.fullmatch(word.text) and not _is_listed(entry, word.text):
        return 0
    else:
        found = _cluster(entry, word)
    previous = arguments.unlisted[-1][0] if arguments.unlisted else None
    follows_unlisted = previous == position - 1 and "=" not in words[position - 1].text
    if follows_unlisted or (arguments.operands and not word.text.startswith("--")):
        arguments.unsure.update(name for name, _ in found)
    arguments.unlisted += [(position, name) for name, _ in found if not _is_listed(entry, name)]
    name, value = found[-1]
    takes_next = value is None and name in entry.takes and position + 1 < len(words)
    arguments.options += [*found[:-1], (name, words[position + 1] if takes_next else value)]
    return int(takes_next)


def _cluster(entry: Entry, word: Value) -> list[tuple[str, Value | None]]:
    found: list[tuple[str, Value | None]] = []
    for index in range(1, len(word.text)):
        effort.spend(effort.WORD)
        name = f"-{word.text[index]}"
        if name in entry.takes or name in entry.attached:
            rest = word.text[index + 1 :]
            return [*found, (name, word.with_text(rest.removeprefix("=")) if rest else None)]
        if not word.text[index].isdigit() or _is_listed(entry, name):
            found.append((name, None))
    return found or [(word.text, None)]


def _is_listed(entry: Entry, name: str) -> bool:
    return name in entry.flags or name in entry.takes


def _unabbreviated(entry: Entry, name: str) -> str:
    """Most programs take `--out` for `--output`. That is assumed wherever it makes a command worse."""
    if _is_listed(entry, name) or len(name) < 3:
        return name
    return min((o for o in entry.acting_options | entry.recursive if o.startswith(name)), default=name)
