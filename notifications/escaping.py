"""Keeps an agent's words from becoming a header, a link, markup or a mention.

Each service has markup of its own, and some have no escapes. A look-alike character is inert in all of them.
"""

import re
from collections.abc import Callable

from core.visible_text import one_line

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
    line = one_line(text, MAX_LENGTH).replace("://", "\N{RATIO}//").replace("=?", "= ?")
    return _HOST.sub(lambda host: host[0].replace(".", _DOT), line)


def escape_for_chat(text: str) -> str:
    line = re.sub(r"\.(?=[^\W\d]{2})", _DOT, escape_for_mail(text).translate(_MARKUP))
    # A single underscore inside a word is not emphasis anywhere.
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", "\N{MODIFIER LETTER LOW MACRON}", line)
