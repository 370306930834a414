"""Commands that come up with names and run another command on each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from risk.enums import Operation
from risk.programs.entries import Role
from risk.shell.arguments import Arguments, parse
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_role, apply_roles
from risk.shell.values import FOUND, UNKNOWN_FOLDER, Stream, Value, inside, join
from risk.shell.wrapping import run_wrapped

MOST_NAMES = 16

_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_FD_RUNS = ("-x", "--exec", "-X", "--exec-batch")
_OPERATORS = ("(", ")", "!", ",")
_NARROWING = r"(-type [df] |-(max|min)depth \d+ |-prune )*"
_DELETING_BY_NAME = re.compile(
    rf"{_NARROWING}-name (\*?\.)?\w[\w.-]* {_NARROWING}(-delete|-exec rm (-[rf]+ )*\{{\}} [+;])"
)


def find(invocation: Invocation) -> None:
    own, commands = _split_commands(invocation.rest, _FIND_RUNS)
    own = [word for word in own if word.text not in ("-H", "-L", "-P", "-E")]
    starts = list(takewhile(lambda word: word.text[:1] != "-" and word.text not in _OPERATORS, own))
    tests = parse(invocation.entry, [word for word in own[len(starts) :] if word.text not in _OPERATORS])
    if any(operand.unknown for operand in [*starts[1:], *tests.operands] if operand.text[:1] == "$"):
        invocation.doubt(
            "dynamic-argument", "Part of find's expression is not known, and it could be -delete."
        )
    is_narrowed = not tests.has("-not", "-prune") and all(word.text != "!" for word in own)
    patterns = tests.values("-name", "-iname") if is_narrowed else []
    names = _names(starts, patterns)
    if _only_deletes_by_name(invocation.rest, starts) and len(starts) <= MOST_NAMES:
        pattern = tests.values("-name")[0].text
        names = [Value(f"{start.text}/**/{pattern}") for start in starts]
    else:
        for start in starts:
            invocation.mention(start)
    for option, value in tests.options:
        if value is not None:
            apply_role(invocation, invocation.entry.takes.get(option, Role.TEXT), value)
    if tests.has("-delete"):
        for name in names:
            invocation.touch(Operation.DELETE, name, recursive=True)
    invocation.arguments = replace(tests, operands=[*starts, *tests.operands])
    if any(word.text.endswith("dir") for word in invocation.rest if word.text in _FIND_RUNS):
        invocation.scope = invocation.scope.or_else(invocation.scope.entering(Value(UNKNOWN_FOLDER)))
    for command in commands:
        _run_for_each(invocation, command, FOUND, names)
    invocation.output = Stream() if commands or tests.has("-printf") else Stream(names=tuple(names))


def _only_deletes_by_name(words: Sequence[Value], starts: Sequence[Value]) -> bool:
    """Then it is `rm start/**/name`. Other operators, or a test after the action, could widen it."""
    if not starts or any(word.unknown and word.text != FOUND for word in words):
        return False
    texts = [word.text for word in words[len(starts) :]]
    return not any(" " in text for text in texts) and bool(_DELETING_BY_NAME.fullmatch(" ".join(texts)))


def fd(invocation: Invocation) -> None:
    own, commands = _split_commands(invocation.rest, _FD_RUNS)
    arguments = invocation.arguments = parse(invocation.entry, own)
    names = _names(arguments.operands[1:], arguments.operands[:1])
    for command in commands:
        has_placeholder = any(FOUND in word.text for word in command)
        _run_for_each(invocation, command if has_placeholder else [*command, Value(FOUND)], FOUND, names)
    invocation.output = Stream() if commands else Stream(names=tuple(names))


def xargs(invocation: Invocation) -> None:
    arguments = invocation.arguments
    stream = Stream() if arguments.has("-a", "--arg-file") else invocation.stdin or Stream()
    command, invocation.stdin = arguments.operands or [Value("echo")], None
    invocation.arguments = Arguments(arguments.options, unlisted=arguments.unlisted)
    apply_roles(invocation)
    lines = stream.lines()
    if stream.text is not None and (
        arguments.has("-d", "--delimiter", "-0") or set("'\"\\") & set(stream.text.text)
    ):
        lines = [replace(line, opaque=True) for line in lines]
    if arguments.has("-I", "-J", "-i", "--replace"):
        placeholder = next(iter(arguments.values("-I", "-J", "-i", "--replace")), Value(FOUND))
        _run_for_each(invocation, command, placeholder.text or FOUND, lines)
    elif stream.text is not None:
        run_wrapped(
            invocation, [*command, *(line.with_text(text) for line in lines for text in line.text.split())]
        )
    else:
        _run_for_each(invocation, [*command, Value("\0")], "\0", lines)


def _split_commands(
    words: Sequence[Value], openers: tuple[str, ...]
) -> tuple[list[Value], list[list[Value]]]:
    own: list[Value] = []
    commands: list[list[Value]] = []
    remaining = iter(words)
    for word in remaining:
        if word.text in openers:
            commands.append(list(_until_terminator(remaining)))
        else:
            own.append(word)
    return own, commands


def _until_terminator(words: Iterator[Value]) -> Iterator[Value]:
    previous = ""
    for word in words:
        if word.text == ";" or (word.text == "+" and previous == FOUND):
            return
        previous = word.text
        yield word


def _names(starts: Sequence[Value], patterns: Sequence[Value]) -> list[Value]:
    """Stand-ins for what is found, which keep the folder and the pattern that it was found by."""
    found = [inside(start) for start in starts or [Value(".")]]
    named = [join([path, pattern], "/") for path in found[:MOST_NAMES] for pattern in patterns[:MOST_NAMES]]
    return [*named, *found[MOST_NAMES:]] if named else found


def _run_for_each(
    invocation: Invocation, command: Sequence[Value], placeholder: str, names: list[Value]
) -> None:
    size = sum(len(word.text) for word in command)
    uses = sum(word.text.count(placeholder) for word in command)
    for name in dict.fromkeys(names):
        invocation.context.spend(size + uses * len(name.text))
        run_wrapped(invocation, [_fill(word, placeholder, name) for word in command])


def _fill(word: Value, placeholder: str, name: Value) -> Value:
    if placeholder not in word.text:
        return word
    return join([word, name]).with_text(word.text.replace(placeholder, name.text))
