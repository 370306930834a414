"""Tells what kind of statement a text is, and cuts out the query that finds the rows it would change.

The query is made of the agent's own words, since printing a syntax tree could change their meaning. A wrong cut
costs only a count: what runs is always the original text, and the ceiling is checked against what it really did.
"""

import re
from enum import Enum, auto
from itertools import pairwise, zip_longest
from typing import NamedTuple

import sqlglot
from sqlglot.errors import SqlglotError

from ..._errors import Refused

READ_ONLY_ADVICE = (
    "A SELECT or an EXPLAIN is read-only here, and cannot lock rows. "
    "Write with INSERT, UPDATE, DELETE or CREATE TABLE AS, and call a function that writes with DO, as in "
    "DO $$ BEGIN PERFORM setval(...); END $$. For the plan of a write, use EXPLAIN without ANALYZE."
)
_READS = ("SELECT", "WITH", "VALUES", "TABLE", "SHOW", "EXPLAIN")
_CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE")
_COMMANDS = ("TRUNCATE", "CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE", "DO", "CALL", "REFRESH")
_UPKEEP = ("ANALYZE", "VACUUM", "REINDEX")
_WRITING_FUNCTIONS = re.compile(r"NEXTVAL|SETVAL|LO_(CREATE?|FROM_BYTEA|IMPORT|PUT|UNLINK)")
_LOCKS = {("FOR", word) for word in ("UPDATE", "SHARE", "NO", "KEY")}
_NO_TRANSACTION = re.compile(r"VACUUM|REINDEX|(CREATE|CREATE UNIQUE|DROP) INDEX CONCURRENTLY\b")


class Kind(Enum):
    READ = auto()
    WRITE = auto()
    OUTSIDE_TRANSACTION = auto()


class Uncountable(Exception):
    """Its text completes "Not counted, because"."""


class Target(NamedTuple):
    """What an INSERT, UPDATE or DELETE changes by itself."""

    action: str
    table: str
    rows: str | int
    """A query, which for an UPDATE or DELETE gives each row's `tableoid` and `ctid`; or how many there are."""
    columns: frozenset[str] = frozenset()


class Removal(NamedTuple):
    """What a TRUNCATE or DROP TABLE names."""

    tables: list[tuple[str, bool]]
    """Each name, and whether the tables that inherit from it go too."""
    follows_keys: bool


class _Word(NamedTuple):
    upper: str
    start: int
    end: int
    depth: int


class Statement:
    def __init__(self, text: str) -> None:
        if re.search("[\0\ud800-\udfff]", text):
            raise Refused("This did not run: PostgreSQL cannot take NUL or half of a surrogate pair.")
        self.text = text
        self._all = _split(text)
        self._words = [word for word in self._all if word.depth == 0]
        self.verb = next((word.upper for word in self._all if word.upper != "("), "")
        if self.verb not in (allowed := _READS + _CHANGES + _COMMANDS + _UPKEEP):
            raise Refused(
                "This did not run. Each call is one statement in a transaction and a session of its own, "
                f"and starts with one of: {', '.join(allowed)}."
            )
        inner = [b for a, b in pairwise(self._all) if a.upper in ("(", ")") and b.upper in _CHANGES]
        self._changes = self._all[:1] if self.verb in _CHANGES else inner if self.verb == "WITH" else []
        self._unlocked = _blank_locks(text, self._all)
        if self.kind is Kind.READ and self._would_write():
            raise Refused(f"This did not run. {READ_ONLY_ADVICE}")

    @property
    def kind(self) -> Kind:
        if self.verb in _READS and not self._changes:
            return Kind.READ
        opening = " ".join(word.upper for word in self._words[:4])
        return Kind.OUTSIDE_TRANSACTION if _NO_TRANSACTION.match(opening) else Kind.WRITE

    def find_target(self) -> Target | Removal:
        if self.verb == "TRUNCATE" or [word.upper for word in self._words[:2]] == ["DROP", "TABLE"]:
            return self._read_removal()
        if not self._changes:
            raise Uncountable(f"the gateway cannot tell beforehand what {self.verb} will change")
        if self._changes[0].depth or len(self._changes) > 1:
            raise Uncountable("it changes rows inside a WITH")
        if (verb := self._changes[0]).upper == "MERGE":
            raise Uncountable("the gateway cannot tell beforehand what MERGE will change")
        prefix = self._unlocked[: verb.start]
        words, _ = _cut(self._words[self._words.index(verb) + 1 :], "RETURNING")
        if verb.upper == "INSERT":
            return self._read_insert(prefix, words[1:])
        words, condition = _cut(words, "WHERE")
        assignments: list[_Word] = []
        if verb.upper == "DELETE":
            subject, joined = _cut(words[1:], "USING")
        else:
            subject, words = _cut(words, "SET")
            assignments, joined = _cut(words, "FROM")
        names = [word for word in subject if word.upper not in ("ONLY", "*")]
        alias = self._quote(names[-1:])
        query = f"{prefix} SELECT {alias}.tableoid, {alias}.ctid FROM {self._quote(subject)}"
        query += f", {self._quote(joined)}" if joined else ""
        query += f" WHERE {self._quote(condition)}" if condition else ""
        table = self._quote(_take_name(names))
        return Target(verb.upper.lower(), table, query, self._name_assigned(assignments))

    def _read_insert(self, prefix: str, words: list[_Word]) -> Target:
        name = _take_name(words)
        words = words[len(name) :]
        words = words[2:] if words[0].upper == "AS" else words
        if words[0].upper == "(" and self._all[self._all.index(words[0]) + 1].upper not in (*_READS, "("):
            words = words[2:]  # The list of columns.
        words = words[3:] if words[0].upper == "OVERRIDING" else words
        spelled = [word.upper for word in words]
        end = next((i for i, pair in enumerate(pairwise(spelled)) if pair == ("ON", "CONFLICT")), len(words))
        action = "upsert" if "UPDATE" in spelled[end:] else "insert"
        rows: str | int = f"{prefix} SELECT FROM ({self._quote(words[:end])}) AS source"
        if spelled[0] != "(" and set(spelled[:end]) <= {"DEFAULT", "VALUES", "(", ")", ","}:
            rows = spelled[:end].count("(") or 1
        return Target(action, self._quote(name), rows)

    def _read_removal(self) -> Removal:
        words = self._words[1:]
        cascades = words[-1].upper == "CASCADE"
        words = words[words[0].upper == "TABLE" :]
        words = words[2:] if [word.upper for word in words[:2]] == ["IF", "EXISTS"] else words
        tables = []
        while words:
            item, words = _cut(words, ",")
            only = item[0].upper == "ONLY"
            tables.append((self._quote(_take_name(item[only:])), not only))
        return Removal(tables, follows_keys=cascades and self.verb == "TRUNCATE")

    def _name_assigned(self, words: list[_Word]) -> frozenset[str]:
        names = set()
        while words:
            item, words = _cut(words, ",")
            left, _ = _cut(item, "=")
            for word in self._all[self._all.index(left[0]) : self._all.index(left[-1]) + 1]:
                name = self._quote([word])
                names.add(name[1:-1].replace('""', '"') if name.startswith('"') else name.lower())
        return frozenset(names)

    def _would_write(self) -> bool:
        """Spares people a read that is sure to fail. The read-only transaction is what stops it."""
        if self.verb == "EXPLAIN":
            return _explains_a_write(self.text[self._all[0].end :])
        calls = (a.upper.strip('"') for a, b in pairwise(self._all) if b.upper == "(")
        return (
            self._unlocked != self.text
            or any(map(_WRITING_FUNCTIONS.fullmatch, calls))
            or any(b.upper == "INTO" and a.upper not in (".", "AS") for a, b in pairwise(self._words))
        )

    def _quote(self, words: list[_Word]) -> str:
        return self._unlocked[words[0].start : words[-1].end]


def _split(text: str) -> list[_Word]:
    """A bracket has the depth of what is around it."""
    try:
        tokens = sqlglot.tokenize(text, "postgres")
    except SqlglotError:
        raise Refused("This did not run: a quote or a comment in it is not closed.") from None
    words, depth = [], 0
    for token in tokens:
        upper = text[token.start : token.end + 1].upper()
        depth -= upper in (")", "]")
        if upper != ";":
            words.append(_Word(upper, token.start, token.end + 1, depth))
        depth += upper in ("(", "[")
    return words


def _explains_a_write(rest: str) -> bool:
    """`rest` follows the word EXPLAIN. With ANALYZE, the statement is really run."""
    words, starts = _split(rest), (*_READS, *_CHANGES, "CREATE", "REFRESH")
    start = next((i for i, word in enumerate(words) if word.upper in starts), 0)
    options = [word.upper for word in words[: start + 1]]
    if not any(a in ("ANALYZE", "ANALYSE") and b not in ("FALSE", "OFF", "0") for a, b in pairwise(options)):
        return False
    return Statement(rest[words[start].start :]).kind is not Kind.READ


def _blank_locks(text: str, words: list[_Word]) -> str:
    """Without clauses such as FOR UPDATE SKIP LOCKED, which a read-only transaction refuses."""
    characters, is_lock = list(text), False
    for word, after in zip_longest(words, words[1:], fillvalue=_Word("", 0, 0, 0)):
        ends_it = word.upper in (")", "LIMIT", "OFFSET", "FETCH", "ON", "RETURNING")
        if is_lock := (word.upper, after.upper) in _LOCKS or (is_lock and not ends_it):
            characters[word.start : word.end] = " " * (word.end - word.start)
    return "".join(characters)


def _cut(words: list[_Word], keyword: str) -> tuple[list[_Word], list[_Word]]:
    """What comes before and after it. After a dot it is a column, and after DISTINCT part of a comparison."""
    for index, (before, word) in enumerate(pairwise(words), start=1):
        if word.upper == keyword and before.upper not in (".", "DISTINCT"):
            return words[:index], words[index + 1 :]
    return words, []


def _take_name(words: list[_Word]) -> list[_Word]:
    end = 1
    while end < len(words) and words[end].upper == ".":
        end += 2
    return words[:end]
