"""From words to the arguments that a program receives, as far as the text tells."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from risk import effort
from risk.shell.context import Context
from risk.shell.syntax import Literal, Parameter, Part, Substitution, Word
from risk.shell.values import ANYTHING, SUBSTITUTED, Value, join, stand_in

PIPE = "/dev/fd/63"

_BRACE_MARK = re.compile(r"([{,}])")
_LETTER_RANGE = re.compile(r"\{[^\d{}]\.\.[^\d{}](\.\.\d+)?\}")
_DEFAULT = re.compile(r":?[-=+?]")
_TRIMMING = re.compile(r"%|##?\*[/.]$|\[")
_SET_BY_THE_SHELL = (
    "_",
    "REPLY",
    "OPTARG",
    "MAPFILE",
    "BASH_REMATCH",
    "BASH_COMMAND",
    "BASH_EXECUTION_STRING",
)


def expand(word: Word, context: Context) -> list[Value]:
    effort.spend(effort.LINE * len(word.parts), word.source)
    if len(word.parts) == 1 and isinstance(only := word.parts[0], Literal) and "{" not in only.text:
        return [Value(only.text)]
    return [value for parts in _alternatives(word, context) for value in _fields(parts, context)]


def expand_whole(word: Word, context: Context) -> Value:
    """For an assignment or a here-document, where nothing is split."""
    return join((value for part in word.parts for value in _values(part, context)[:1]), "")


def _alternatives(word: Word, context: Context) -> Iterator[list[Part]]:
    """Brace expansion, innermost braces first."""
    waiting = [[piece for part in word.parts for piece in _around_braces(part)]]
    while waiting:
        parts = waiting.pop()
        effort.spend(effort.WORD * len(parts))
        if not (marks := _first_braces(parts)):
            yield parts
            continue
        context.spend(len(word.source) * len(marks))
        before, after = parts[: marks[0]], parts[marks[-1] + 1 :]
        choices = [parts[left + 1 : right] for left, right in pairwise(marks)]
        waiting += [[*before, *choice, *after] for choice in reversed(choices)]


def _around_braces(part: Part) -> list[Part]:
    if not isinstance(part, Literal) or part.quoted:
        return [part]
    return [Literal(text, False) for text in _BRACE_MARK.split(_LETTER_RANGE.sub("?", part.text)) if text]


def _first_braces(parts: list[Part]) -> list[int]:
    """Where the first braces with a comma between them open, divide and close."""
    open_braces: list[list[int]] = []
    for index, part in enumerate(parts):
        mark = part.text if isinstance(part, Literal) and not part.quoted else ""
        if mark == "{":
            open_braces.append([index])
        elif mark == "," and open_braces:
            open_braces[-1].append(index)
        elif mark == "}" and open_braces and len(marks := open_braces.pop()) > 1:
            return [*marks, index]
    return []


def _fields(parts: list[Part], context: Context) -> list[Value]:
    fields: list[list[Value]] = [[]]
    for part in parts:
        values = _values(part, context)
        if not isinstance(part, Literal) and not part.quoted:
            values = [piece for value in values for piece in _split(value)]
        for index, value in enumerate(values):
            if index:
                fields.append([])
            if value.text or part.quoted:
                fields[-1].append(value)
    return [join(pieces, "") for pieces in fields if pieces]


def _split(value: Value) -> list[Value]:
    value = replace(value, splits=True)
    texts = re.split(r"[ \t\n]+", value.text)
    effort.spend(effort.WORD * len(texts))
    return [value.with_text(text) for text in texts]


def _values(part: Part, context: Context) -> list[Value]:
    if isinstance(part, Literal):
        return [Value(part.text)]
    return _substituted(part, context) if isinstance(part, Substitution) else [_parameter(part, context)]


def _substituted(part: Substitution, context: Context) -> list[Value]:
    output = context.substitute(part.script)
    if part.is_file:
        return [Value(PIPE, downloaded=output.downloaded)]
    if output.text is not None:
        return [output.text.with_text(output.text.text.rstrip("\n"))]
    return [replace(line, unknown=(*line.unknown, SUBSTITUTED)) for line in output.lines()]


def _parameter(part: Parameter, context: Context) -> Value:
    value = _variable(part.name, context)
    if part.modifier is None:
        return value
    modifier = expand_whole(part.modifier, context)
    if not part.name:
        return Value("$((…))", ("$((…))",))
    if default := _DEFAULT.match(modifier.text):
        fallback = modifier.with_text(modifier.text[default.end() :])
        if "?" in default[0]:
            return value
        either = stand_in(part.name, [fallback] if "+" in default[0] else [value, fallback])
        if "=" in default[0]:
            context.assign(part.name, either)
        return replace(either, unknown=(SUBSTITUTED,)) if "+" in default[0] else either
    changed = stand_in(part.name, [value])
    return changed if _TRIMMING.match(modifier.text) else replace(changed, opaque=True)


def _variable(name: str, context: Context) -> Value:
    scope = context.scope
    if (value := scope.variables.get(name)) is not None:
        context.spend(len(value.text) // 4)
        return value
    if name == "HOME":
        return Value("~")
    if name == "PWD" and len(scope.folders) == 1:
        return Value(scope.folders[0] or ".")
    return ANYTHING if name in _SET_BY_THE_SHELL else Value(f"${name}", (f"${name}",))
