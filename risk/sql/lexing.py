"""Cutting SQL into statements and words.

Databases disagree about where a string or a comment ends, and so about what is code. sqlglot's tokenizer
gives up at the first fault, while a database runs every statement before it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from risk import effort

PLAIN_STRING = r"'(?>(?:[^']|'')*)'"
ESCAPED_STRING = r"'(?>(?:[^'\\]|\\.|'')*)'"
QUOTED_NAME = r'"(?>(?:[^"]|"")*)"|`[^`]*+`'
DOT_COMMAND = re.compile(r"\.[a-z][^\n;]*")
COMMENT_MARK = re.compile(r"/\*|\*/")
PLAIN_VALUE = r"-?\d++(?:\.\d++)?|(?i:null|true|false|default|current_timestamp|(?:now|gen_random_uuid)\(\))"
# In a text this long, the plain rows of an INSERT are one token, so that a bulk load costs little to rate.
BULK_LENGTH = 4096


class Style(NamedTuple):
    """One family's idea of strings, names and comments, and the sqlglot dialects that share it."""

    dialects: tuple[str, ...]
    string: str = PLAIN_STRING
    name: str = QUOTED_NAME
    comment: str = r"--[^\n]*"
    nests_comments: bool = False
    dollar_quotes: bool = False
    runs_comments: bool = False


POSTGRES = Style(
    ("postgres", "duckdb"),
    string=f"[eE]{ESCAPED_STRING}|{PLAIN_STRING}",
    comment=r"--[^\n\r]*",
    nests_comments=True,
    dollar_quotes=True,
)
MYSQL = Style(
    ("mysql",),
    string=ESCAPED_STRING,
    name=r'"(?>(?:[^"\\]|\\.|"")*)"|`[^`]*+`',
    comment=r"(?:--(?=\s|$)|\#)[^\n]*",
    runs_comments=True,
)
SQLITE = Style(("sqlite",), name=QUOTED_NAME + r"|\[[^\]\[]*+\]")
TSQL = SQLITE._replace(dialects=("tsql",), nests_comments=True)
WAREHOUSE = Style(
    ("snowflake", "clickhouse"),
    string=ESCAPED_STRING,
    comment=r"(?:--|//)[^\n\r]*",
    dollar_quotes=True,
)
BIGQUERY = MYSQL._replace(
    dialects=("bigquery",),
    string=r"'''(?>(?:[^'\\]|\\.|'(?!''))*)'''|" + r'"""(?>(?:[^"\\]|\\.|"(?!""))*)"""|' + ESCAPED_STRING,
    comment=r"(?:--|\#)[^\n\r]*",
    runs_comments=False,
)
STYLES = (POSTGRES, MYSQL, SQLITE, TSQL, BIGQUERY, WAREHOUSE)
# Without any of these, every style cuts the text in the same way.
DISPUTED = re.compile(r"""[\\#$\[]|//|/\*|--\S|\r(?!\n)|'''|\"\"\"""")


class Token(NamedTuple):
    kind: str
    """word, name (a quoted one), string, mark, rows, client (a line for psql or sqlite3) or broken."""
    text: str
    start: int


@dataclass(frozen=True)
class Statement:
    tokens: tuple[Token, ...]

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, self.tokens[-1].start + len(self.tokens[-1].text)

    @cached_property
    def text(self) -> str:
        """Without comments, and with one space for any run of them."""
        return self._join([token.text for token in self.tokens])

    @cached_property
    def outline(self) -> str:
        """The text without its rows of data."""
        return self._join(["(NULL)" if token.kind == "rows" else token.text for token in self.tokens])

    def _join(self, texts: list[str]) -> str:
        parts, end = [], self.tokens[0].start
        for token, text in zip(self.tokens, texts, strict=True):
            parts.append(text if token.start == end else f" {text}")
            end = token.start + len(token.text)
        return "".join(parts)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for statements that read the same. One text can be cut into words in two ways."""
        return (self.outline, *self.words)

    @cached_property
    def words(self) -> list[str]:
        """Keywords in capitals. Strings and quoted names keep their quotes, so they match no keyword."""
        return [
            token.text.upper() if token.kind == "word" else "(NULL)" if token.kind == "rows" else token.text
            for token in self.tokens
        ]


def split_statements(text: str, style: Style) -> Iterator[Statement]:
    tokens: list[Token] = []
    for token in _scan(text, style):
        if token.text != ";" and token.kind != "client":
            tokens.append(token)
            continue
        if tokens:
            yield Statement(tuple(tokens))
            tokens = []
        if token.kind == "client":
            yield Statement((token,))
    if tokens:
        yield Statement(tuple(tokens))


@cache
def _compile(style: Style) -> re.Pattern[str]:
    kinds = {
        "skip": rf"[\s\ufeff]+|{style.comment}" + (r"|/\*M?![0-9]*|\*/" if style.runs_comments else ""),
        "comment": r"/\*",
        "string": style.string,
        "name": style.name,
        "dollar": r"\$(?:[^\W\d]\w*+)?\$" if style.dollar_quotes else "(?!)",
        "word": r"\w[\w$]*",
        "client": r"\\[^\n\\;]*",
        "broken": r"['\"`].*",
        "mark": ".",
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.DOTALL)


@cache
def _compile_rows(style: Style) -> re.Pattern[str]:
    value = rf"\s*+(?>{style.string}|{PLAIN_VALUE})(?:::\w++)?\s*+"
    row = rf"\({value}(?>(?:,{value})*)\)"
    return re.compile(rf"{row}(?>(?:\s*+,\s*+{row})*)", re.DOTALL)


def _scan(text: str, style: Style) -> Iterator[Token]:
    effort.spend(effort.WORD, text)
    pattern, position, starting = _compile(style), 0, True
    expects_rows = False
    while match := pattern.match(text, position):
        effort.spend(effort.SQL_TOKEN)
        kind, end = match.lastgroup or "", match.end()
        if kind == "comment":
            kind, end = "skip", _find_comment_end(text, end, nested=style.nests_comments)
        elif kind == "dollar":
            closing = text.find(match[0], end)
            kind, end = "string", closing + len(match[0]) if closing >= 0 else -1
        elif expects_rows and (rows := _compile_rows(style).match(text, position)):
            kind, end = "rows", rows.end()
        elif starting and (command := DOT_COMMAND.match(text, position)):
            kind, end = "client", command.end()
        if end < 0:
            kind, end = "broken", len(text)
        if kind != "skip":
            yield Token(kind, text[position:end], position)
            starting = kind == "client" or match[0] == ";"
            expects_rows = len(text) > BULK_LENGTH and match[0].upper() == "VALUES"
        position = end


def _find_comment_end(text: str, position: int, *, nested: bool) -> int:
    if not nested:
        closing = text.find("*/", position)
        return closing + 2 if closing >= 0 else -1
    depth = 1
    for mark in COMMENT_MARK.finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return -1
