"""What is stored in place of a secret or a sensitive value."""

import re
from enum import StrEnum

OPENING = "⟦"
DOUBTFUL = "⟦secret?:"
"""Begins the placeholder of a secret that may be code. It is kept like any other, but shown to those who decide."""
PLACEHOLDER = re.compile(r"⟦(?P<kind>secret\??|sensitive):(?P<id>[0-9a-f]{14})⟧")

_LOOK_ALIKE = re.compile(r"⟦(?=(?:typed:)*(?:secret\??|sensitive):)")
_ESCAPED = re.compile(r"⟦typed:(?=(?:typed:)*(?:secret\??|sensitive):)")


class Hidden(StrEnum):
    SECRET = "secret"
    SENSITIVE = "sensitive"


def escape(text: str) -> str:
    """Text that only looks like a placeholder says so, and is never taken for one."""
    return _LOOK_ALIKE.sub("⟦typed:", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(OPENING, text)
