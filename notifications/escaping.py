"""Keeps an agent's words from becoming a header, a link, markup or a mention.

Each service has markup of its own, and some have no escapes. A look-alike character is inert in all of them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable

from core.visible_text import one_line
from policy.cards import Part

Disarm = Callable[[str], str]

MAX_LENGTH = 300

_DOT = "\N{ONE DOT LEADER}"
_HOST = re.compile(r"(?i)(?:\N{RATIO}//|www\.)[^\s/]+|[\w.-]+\.[a-z]{2,}(?::\d+)?/")
_MARKUP = str.maketrans(
    {
        "@": "\N{FULLWIDTH COMMERCIAL AT}",
        "#": "\N{FULLWIDTH NUMBER SIGN}",
        "&": "\N{FULLWIDTH AMPERSAND}",
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "[": "\N{FULLWIDTH LEFT SQUARE BRACKET}",
        "]": "\N{FULLWIDTH RIGHT SQUARE BRACKET}",
        "*": "\N{ASTERISK OPERATOR}",
        "`": "\N{MODIFIER LETTER GRAVE ACCENT}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{DIVIDES}",
    }
)


def escape_for_mail(text: str) -> str:
    """One line with no URL, and nothing that a mail program would decode in a subject."""
    return break_urls(one_line(text, MAX_LENGTH).replace("=?", "= ?"))


def break_urls(text: str) -> str:
    return _HOST.sub(lambda host: host[0].replace(".", _DOT), text.replace("://", "\N{RATIO}//"))


def escape_for_chat(text: str) -> str:
    line = re.sub(r"\.(?=[^\W\d]{2})", _DOT, escape_for_mail(text).translate(_MARKUP))
    # A single underscore inside a word is not emphasis anywhere.
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", "\N{MODIFIER LETTER LOW MACRON}", line)


def write_parts(parts: Iterable[Part], disarm: Disarm) -> str:
    """A title or a value on one line. The agent's text is in quotes, and cannot reorder what is around it."""
    return "".join(_write_part(part, disarm) for part in parts)


def _write_part(part: Part, disarm: Disarm) -> str:
    if not part.is_value:
        # Disarming would drop the spaces between the policy's words and a value.
        return re.sub(r"\S(?:.*\S)?", lambda words: disarm(words[0]), part.text)
    text = disarm(str(part))
    if any(unicodedata.bidirectional(character) in ("R", "AL", "AN") for character in text):
        return f"\N{LEFT-TO-RIGHT ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text
