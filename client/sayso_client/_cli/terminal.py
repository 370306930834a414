"""Keeps an agent's text from acting on a terminal."""

import os
import sys
import unicodedata

_STYLES = {"bold": "1", "dim": "2", "low": "1;32", "medium": "1;33", "high": "1;31", "forbidden": "1;31"}
# Letters and marks by their category, which draw nothing.
_BLANKS = {*"\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0", *map(chr, range(0xE0100, 0xE01F0))}


def show_plainly(text: str) -> str:
    """Spells out escapes, and invisible or direction-changing characters. Keeps line breaks."""
    return "".join(char if char in " \n" or _is_visible(char) else _spell(char) for char in text)


def paint(text: str, style: str) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or style not in _STYLES:
        return text
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def _is_visible(char: str) -> bool:
    return unicodedata.category(char)[0] not in "CZ" and char not in _BLANKS


def _spell(char: str) -> str:
    return f"<U+{ord(char):04X}>"
