"""Cutting a script that does not parse into pieces that do."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from risk.shell.parser import Parser
from risk.shell.syntax import Script, Unparseable

# Ever finer cuts: into lines, between commands but around quotes and brackets, and straight through those.
_CUTS = (
    re.compile(r"(?>(?:\\\n|.)+)"),
    re.compile(r"""(?>(?:[^;&|()'"\\]+|\\.|(?<!\|)\|(?!\|)|'[^']*'|"[^"]*"|(?<=[$<])\([^()]*\))+)"""),
    re.compile(r"[^;&|()`]+"),
)
_KEYWORDS = re.compile(r"^(?>(?:\s*+(?:if|then|elif|else|while|until|do|\{|!)\s)+)")
_COMMAND_START = re.compile(r"(?:[\n;&|({]|\b(?:then|do|else)\s)[ \t]*+(?=[^\s;&|])")


def read_from_each_start(text: str) -> Iterator[Script]:
    """Commands that cutting would break, such as one with a here-document, read from wherever one may start."""
    for start in _COMMAND_START.finditer(f"\n{text}"):
        with suppress(Unparseable):
            yield list(islice(Parser(text[start.end() - 1 :]).read_chains(), 1))


def cut_into_scripts(text: str, level: int = 0) -> Iterator[Script]:
    is_finest = level == len(_CUTS) - 1
    for piece in dict.fromkeys(_CUTS[level].findall(re.sub(r"['\"]", "", text) if is_finest else text)):
        try:
            yield Parser(_KEYWORDS.sub("", piece)).read_all()
        except Unparseable:
            # Every finer cut is tried: a stray quote can pair with a later one and hide what is between.
            for finer in range(level + 1, len(_CUTS)):
                yield from cut_into_scripts(piece, finer)
