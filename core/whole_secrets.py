r"""Reads a labelled secret to its end, past characters that a shell, SQL or a URL gives a meaning.

Nothing here proves that `a&b` is data and not code, so whoever decides on a call is shown what these find. They
pass over what plainly is code, or a reference to a secret, because the record must say what ran.
"""

import re
from collections.abc import Collection

MAX_LENGTH = 256

_QUOTED = {
    "'": re.compile(r"""(?:[^'\\\n]|\\'(?=\w)|\\|'\\{1,2}''|'"'"'|''(?=\S))+(?=')"""),
    '"': re.compile(r"""(?:[^"\\\n]|\\.)+(?=")"""),
    "\\'": re.compile(r"(?:[^\\\n]|\\(?!'))+(?=\\')"),
    '\\"': re.compile(r'(?:[^\\\n]|\\(?!"))+(?=\\")'),
}
_BARE = re.compile(r"""(?:[^\s'"\\$]|\\[^\nnrt"]|\$(?!\([\w./-]+ )|'\\{1,2}''|'"'"'|\\?['"](?=\w))+""")
_IN_QUERY = re.compile(r"[?&][\w.-]+=$")
_IN_QUOTES = re.compile(r"""(['"])\w+=$""")
_IN_ENVIRONMENT = re.compile(r"[A-Z]=$")
_NEXT_SETTING = re.compile(r"(?:[&;,]| +)(?:[A-Z]?[a-z_]{2,}\w*(?: \w+)?|[A-Z_]{3,})=|\\n|</")
_EXPRESSION = re.compile(
    r"""[=>:]|[&*@!]+[a-z_.]+\W*(?:\s|$)|[\w.&*!:]*[(\[{<](?:\s|['"]|[^\n]*?[)\]}>,](?!\w)|$)""", re.I
)
_REFERENCE = re.compile(
    r"(?>(?:\\?[$#]?\{.*\}|\\?\$[({].*|`.*|<.*>|\[.*\]|%\(.*|%\w+%|\\?\$[\w.:>\[\]-]+|[-_:/.@])+)"
)
_NO_VARIABLE = re.compile(r"\\?\$(?!.*(?i:pass|pw|secret|token|key))\w*[a-z].*")
_NO_IDENTIFIER = re.compile(r"(?=\w*[A-Z])\w*\d")
_SENTENCE_OF_CODE = re.compile(
    r"""
    ^\s | ^\W*[;|&]\s  # What stands between two quoted texts.
    | (?i:password)\W?[=:)}]  # Another label, or a template's field.
    | (?:[;|]|&&)\ +(?:[a-z_./][\w./-]*|[A-Z_]+)[ (=]  # A further command, and its operands.
    | \ [-/~+=](?!\ \S)  # An option or a path.
    | \$\( | ` | [^\S ]
    """,
    re.VERBOSE,
)
_ABOUT_A_PASSWORD = re.compile(r"(?=.*password)(?:(?:[^\W\d]++|\d++)(?:[ .,:;!?'/()-]++|$))++", re.I)
_JOINED = re.compile(r"[,+].*[,+]")
_OPERAND = re.compile(r"(?<=[\s;&|(`<>])[^\s;&|()`<>]+")
_PUNCTUATION = " ;,&|()[]{}<>`$\\.:?"


def read_value(text: str, start: int, quote: str) -> tuple[str, bool]:
    """The value that starts here, after this quote if it has one, and whether quotes mark its end."""
    limit, before = start + MAX_LENGTH, text[max(0, start - 60) : start]
    if quote and (quoted := _QUOTED[quote].match(text, start, limit)) and is_one_value(quoted[0], quote):
        return quoted[0], True
    if (outer := _IN_QUOTES.search(before)) and (quoted := _QUOTED[outer[1]].match(text, start, limit)):
        value = _NEXT_SETTING.split(quoted[0], 1)[0]
        if is_one_value(value, outer[1]):
            return value, True
    may_be_code = not (_IN_ENVIRONMENT.search(before) or _NO_IDENTIFIER.match(text, start, start + 40))
    is_code = may_be_code and _EXPRESSION.match(text, start, limit)
    if quote or is_code or not (bare := _BARE.match(text, start, limit)):
        return "", False
    value = bare[0].partition("&")[0] if _IN_QUERY.search(before) else _NEXT_SETTING.split(bare[0], 1)[0]
    stripped = value.rstrip(_PUNCTUATION)
    return stripped if is_one_value(value) and is_one_value(stripped) else "", False


def is_one_value(value: str, quote: str = "") -> bool:
    """And neither code nor the name of a variable. `$ummer24` is a password, and `'$ummer'` too."""
    is_literal = _NO_VARIABLE.fullmatch(value) and (quote == "'" or re.search(r"\d", value))
    if _REFERENCE.fullmatch(value) and not is_literal:
        return False
    has_spaces = len(f"-{value}-".split()) > 1
    is_sentence = has_spaces and (_SENTENCE_OF_CODE.search(value) or _ABOUT_A_PASSWORD.fullmatch(value))
    return not (is_sentence or _JOINED.fullmatch(value))


def cut_before_code(value: str, acted_on: Collection[str]) -> str:
    """Up to the first word in it that the call is known to run or to change."""
    for word in _OPERAND.finditer(value):
        if word[0] in acted_on:
            return value[: word.start()].rstrip(_PUNCTUATION)
    return value
