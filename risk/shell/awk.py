"""Whether an awk program does more than print."""

import re

_TOKEN = re.compile(r""""(?>(?:[^"\\\n]|\\.)*)"?|#.*|\w+|\+\+|--|\|\||&&|[^ \t]""")
_REGEX = re.compile(r"(?>(?:[^/\\\n\[]|\\.|\[\^?+\]?+(?>(?:\[:\w+:\]|\\.|[^\]\\\n])*)\])*)/")
_ACTS = re.compile(r"\d*(system|getline|ENVIRON|ARGV|SYMTAB)|[@|]")
_BEFORE_A_REGEX = {"", "print", "printf", "return", "else", "do", "case", "&&", "||", *"\n(,~!{};=?:+-*<>"}


def awk_acts(program: str) -> bool:
    position, depth, previous = 0, 0, ""
    printing_at: int | None = None
    conditions: list[int] = []
    while found := _TOKEN.search(program, position):
        token, position = found[0], found.end()
        if token == "/" and previous in _BEFORE_A_REGEX:
            if not (regex := _REGEX.match(program, position)):
                return True
            position, token = regex.end(), "regex"
        elif _ACTS.fullmatch(token) or (token == ">" and printing_at == depth):
            return True
        elif token in ("print", "printf"):
            printing_at = depth
        elif token in (";", "}"):
            printing_at = None
        elif token == "(":
            conditions += [depth] if previous in ("if", "while", "for") else []
            depth += 1
        elif token == ")":
            depth -= 1
            if conditions and conditions[-1] == depth:
                conditions.pop()
                token = ";"  # a statement begins here, so a slash does not divide
        previous = token
    return False
