"""One spelling for all the ways to write the same call, so that a repeat is known for one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from risk import effort, looks
from risk.paths import normalise
from risk.shell.parser import Parser
from risk.shell.syntax import Chain, Compound, Literal, Part, Script, Simple, Substitution, Unparseable, Word
from risk.sql.lexing import POSTGRES, split_statements
from risk.steps import Language, Source
from risk.tools.arguments import PATHS

MAX_EFFORT = 300_000
GRAPHQL_TOKEN = re.compile(r'"(?>(?:[^"\\]|\\.)*)"?|\w+|[^\s,]')
# Quoting these changes what they mean, or it hides where a word ends.
SPECIAL = re.compile(r"[^\w./:=@%+,-]")


def respell_call(arguments: Mapping[str, Any], facts: Mapping[str, Any], source: Source | None) -> Any:
    if source and source.language is not Language.GRAPHQL:
        # The command alone, since a model rewords the description beside it each time that it tries.
        # With another text in the script that it runs, it is another call.
        return [_respell(source), looks.list_answers(facts, looks.FILE) or None]
    cwd = facts["cwd"] if isinstance(facts.get("cwd"), str) else None
    paths = {
        name: normalise(value, cwd)
        for name, value in arguments.items()
        if name in PATHS and isinstance(value, str)
    }
    document = (
        {source.argument: _respell(source)}
        if source and arguments.get(source.argument) == source.text
        else {}
    )
    return {**arguments, **paths, **document}


def _respell(source: Source) -> str:
    """Without layout, comments and needless quotes. What cannot be parsed loses only its extra spaces."""
    with effort.limit(MAX_EFFORT), suppress(Unparseable, RecursionError):
        if source.language is Language.SHELL:
            return _spell_script(Parser(source.text).read_all())
        if source.language is Language.SQL:
            return "; ".join(" ".join(each.words) for each in split_statements(source.text, POSTGRES))
        return " ".join(GRAPHQL_TOKEN.findall(source.text))
    return " ".join(source.text.split())


def _spell_script(script: Script) -> str:
    return "; ".join(map(_spell_chain, script))


def _spell_chain(chain: Chain) -> str:
    links = (f"{operator} {' | '.join(map(_spell_command, commands))}" for operator, commands in chain.links)
    return "! " * chain.has_negation + " ".join(links).lstrip() + " &" * chain.in_background


def _spell_command(command: Simple | Compound) -> str:
    words = list(map(_spell_word, command.words))
    if isinstance(command, Simple):
        words[:0] = [f"{each.name}={' '.join(map(_spell_word, each.words))}" for each in command.assignments]
    else:
        words = [
            command.form.name,
            command.name,
            *words,
            *(f"({_spell_script(body)})" for body in command.bodies),
        ]
    words += [f"{each.descriptor}{each.operator} {_spell_word(each.word)}" for each in command.redirections]
    return " ".join(words)


def _spell_word(word: Word) -> str:
    return "".join(map(_spell_part, word.parts)) or "''"


def _spell_part(part: Part) -> str:
    if isinstance(part, Literal):
        return SPECIAL.sub(r"\\\g<0>", part.text) if part.quoted else part.text
    if isinstance(part, Substitution):
        spelt = f"{part.source[0] if part.is_file else '$'}({_spell_script(part.script)})"
    else:
        spelt = part.source if part.modifier else f"${{{part.name}}}"
    return f'"{spelt}"' if part.quoted else spelt
