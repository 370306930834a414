"""Backslash escapes, as `$'…'`, `printf` and `echo -e` read them."""

import re
import sys

_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9A-Fa-f]{1,2}|u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8}|c.|.)", re.DOTALL)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8) % 256)
    if len(code) == 1:
        return _LETTERS.get(code, escape[0])
    if code[0] == "c":
        return chr(ord(code[1]) % 32)
    return chr(min(int(code[1:], 16), sys.maxunicode))
