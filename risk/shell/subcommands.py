"""Finding the subcommand, whatever options come before it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from risk.enums import Risk
from risk.paths import excerpt
from risk.programs.effects import EFFECTS
from risk.programs.entries import Entry, Role, Trait
from risk.programs.vocabulary import vocabulary
from risk.shell.arguments import LONGEST_SUBCOMMAND, Arguments, parse
from risk.shell.hints import PLAIN_WORD, heed_hints
from risk.shell.invocation import Invocation
from risk.shell.options import heed_options, hold_unknown_option
from risk.shell.roles import apply_role
from risk.shell.values import Value

_GROUP = re.compile(r"[a-z][a-z-]+|[a-z]{1,2}\d[a-z]?")


def find_subcommand(
    invocation: Invocation, entry: Entry, words: Sequence[Value]
) -> tuple[Entry, Sequence[Value]] | None:
    leading = list(takewhile(lambda word: word.text != "--", words))
    ahead = parse(entry, leading, most_operands=LONGEST_SUBCOMMAND)
    # An unlisted option may or may not take the next word, so the subcommand is looked for both ways.
    taken = {position + 1 for position, _ in ahead.unlisted if "=" not in words[position].text}
    for positions in (ahead.positions, [position for position in ahead.positions if position not in taken]):
        names = [words[position].text[:80].replace("\n", " ") for position in positions]
        if found := entry.subcommand(names) or _by_verb(entry, names):
            child, count = found
            end = positions[count - 1] + 1
            invocation.name = " ".join([invocation.name, *names[:count]])
            _heed_leading(invocation, entry, words[:end], [words[position] for position in positions[:count]])
            return child, words[end:]
    return None


def _by_verb(entry: Entry, names: list[str]) -> tuple[Entry, int] | None:
    if not entry.follows_verbs:
        return None
    judged = vocabulary().judge(names, skip=int(Trait.GROUPS in entry.traits))
    if judged and judged[0].risk is Risk.LOW and not all(map(_GROUP.fullmatch, names[: judged[1] - 1])):
        return None  # an unknown verb has come first, and this word is only its operand
    return judged and (replace(entry.inheritance, does=judged[0]), judged[1])


def _heed_leading(invocation: Invocation, entry: Entry, words: Sequence[Value], names: list[Value]) -> None:
    """The options that come before a subcommand."""
    leading = parse(entry, words)
    leading.operands.clear()
    heed_options(invocation, entry, leading)
    for name, value in leading.options:
        if value is not None:
            apply_role(invocation, entry.takes.get(name, Role.TEXT), value)
    if any(vocabulary().names_a_program(option) for _, option in leading.unlisted):
        invocation.cause(EFFECTS["launch"])
    for position, option in leading.unlisted[:1]:
        if not (entry.any_flag and "=" in words[position].text):
            hold_unknown_option(invocation, option)
    if any(name.unknown for name in names) or any(word.opaque and word.splits for word in words):
        invocation.doubt("dynamic-command", "Which subcommand this runs cannot be told from the text.")


def hold_unknown_subcommand(invocation: Invocation, arguments: Arguments) -> None:
    if arguments.operands and PLAIN_WORD.fullmatch(arguments.operands[0].text):
        invocation.name += f" {arguments.operands[0].text}"
    invocation.warn("unknown-subcommand", f"Sayso does not know `{excerpt(invocation.name)}` to be harmless.")
    heed_hints(invocation, arguments.operands, has_verb=True)
