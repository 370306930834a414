"""Makes every character of an agent's text visible, so that nothing can hide from a reviewer."""

import re
import unicodedata
from collections.abc import Iterator

_NOT_PLAIN = re.compile(r"[^\t\n -~]")
# Letters, marks and symbols that Unicode counts as printable but that draw nothing: fillers, joiners,
# variation selectors and the blank Braille pattern.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U0001d159\U000e0100-\U000e01ef]"
)
MAX_STACKED_MARKS = 4


def split_hidden(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is the escape of a hidden character."""
    start = marks = end = 0
    for match in _NOT_PLAIN.finditer(text):
        character = match[0]
        # A tall stack of combining marks would paint over the lines around it.
        is_mark = unicodedata.category(character) in ("Mn", "Me")
        marks = (marks + 1 if match.start() == end else 1) if is_mark else 0
        end = match.end()
        if not character.isprintable() or _BLANK.match(character) or marks > MAX_STACKED_MARKS:
            if match.start() > start:
                yield text[start : match.start()], False
            yield character.encode("unicode_escape").decode(), True
            start = end
    if start < len(text):
        yield text[start:], False


def reveal(text: str) -> str:
    return "".join(piece for piece, _ in split_hidden(text))


def one_line(text: str, limit: int) -> str:
    """At most `limit` characters. A long text loses its middle, since a tail is where trouble hides."""
    line = re.sub(r"[ \t]+", " ", re.sub(r"\r?\n", " ⏎ ", text.strip(" \t\r\n")))
    if len(line) > 2 * limit:
        line = line[:limit] + line[-limit:]
    line = reveal(line)
    if len(line) <= limit:
        return line
    tail = limit // 3
    return f"{line[: limit - tail - 3]} … {line[-tail:]}"
