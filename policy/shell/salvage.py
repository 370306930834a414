"""Cutting a script that does not parse into pieces that do."""

import re
from collections.abc import Iterator

from policy.shell.parser import Parser
from policy.shell.syntax import Script, Unparseable

# Ever finer cuts: into lines, between commands but around quotes and brackets, and straight through those.
_CUTS = (
    re.compile(r"(?>(?:\\\n|.)+)"),
    re.compile(r"""(?>(?:[^;&|()'"\\]+|\\.|(?<!\|)\|(?!\|)|'[^']*'|"[^"]*"|(?<=[$<])\([^()]*\))+)"""),
    re.compile(r"[^;&|()`]+"),
)
_KEYWORDS = re.compile(r"^(?>(?:\s*+(?:if|then|elif|else|while|until|do|\{|!)\s)+)")


def salvage(text: str, level: int = 0) -> Iterator[Script]:
    is_finest = level == len(_CUTS) - 1
    for piece in dict.fromkeys(_CUTS[level].findall(re.sub(r"['\"]", "", text) if is_finest else text)):
        try:
            yield Parser(_KEYWORDS.sub("", piece)).read_all()
        except Unparseable:
            # Every finer cut is tried: a stray quote can pair with a later one and hide what is between.
            for finer in range(level + 1, len(_CUTS)):
                yield from salvage(piece, finer)
