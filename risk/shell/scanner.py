"""Words as Bash reads them: quotes, escapes, parameters and substitutions."""

import re
from abc import ABC, abstractmethod
from typing import Self

from risk import effort
from risk.shell.escapes import unescape
from risk.shell.syntax import (
    DEEPEST_NESTING,
    Literal,
    Parameter,
    Part,
    Script,
    Substitution,
    TooComplex,
    Unparseable,
    Word,
)

# Repeated groups are atomic, not possessive: Python before 3.11.5 gets `(…)*+` wrong.
_BARE = re.compile(r"""[^ \t\n|&;()<>'"\\$`]+""")
_ENCLOSED = re.compile(r"""[^'"\\$`()}<>]+""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_PLAINLY_QUOTED = re.compile(r"""'([^'"$`\\}()]*)'""")
_ANSI_QUOTED = re.compile(r"\$'((?>(?:[^'\\]|\\.)*))'", re.DOTALL)
_BACKTICKED = re.compile(r"`((?>(?:[^`\\]|\\.)*))`", re.DOTALL)
_VARIABLE = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])")
_BRACED_VARIABLE = re.compile(r"\$\{([#!]?)([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?$!-])")


class Scanner(ABC):
    """A position in a text. It never moves back, so reading takes linear time."""

    def __init__(self, text: str, *, offset: int = 0, depth: int = 0) -> None:
        effort.spend(effort.WORD, text)
        self.text = text
        self.position = 0
        self.offset = offset
        self.depth = depth

    @abstractmethod
    def read_all(self) -> Script: ...

    @abstractmethod
    def read_substituted(self) -> Script:
        """The commands up to and including the `)` that closes a substitution."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def skip(self, text: str) -> bool:
        if found := self.text.startswith(text, self.position):
            self.position += len(text)
        return found

    def peek(self, count: int = 1) -> str:
        return self.text[self.position : self.position + count]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise TooComplex("it is nested too deeply")

    def within(self, text: str, start: int) -> Self:
        """A scanner for a piece that the shell cuts out before it reads it."""
        inner = type(self)(text, offset=self.offset + start, depth=self.depth)
        inner.descend()
        return inner

    def read_word(self) -> Word | None:
        start = self.position
        parts: list[Part] = []
        while True:
            effort.spend(effort.WORD)
            if bare := self.take(_BARE):
                parts.append(Literal(bare[0], False))
            ahead = self.peek(2)
            if ahead in ("<(", ">("):
                parts.append(self._read_substitution(quoted=True, is_file=True))
            elif ahead and ahead[0] in "'\"\\$`":
                self._read_special(parts, quoted=False)
            else:
                return Word(parts, self.text[start : self.position]) if parts else None

    def read_document(self) -> Word:
        """The whole text as the body of a here-document whose delimiter is not quoted."""
        parts: list[Part] = []
        self._read_interpolated(parts, closer="")
        return Word(parts, self.text)

    def read_arithmetic(self) -> Word:
        """From after `((` to after `))`."""
        word = self._read_enclosed(")", quoted=True)
        if not self.skip(")"):
            raise Unparseable("a (( is not closed by ))")
        return word

    def _read_special(self, parts: list[Part], *, quoted: bool) -> None:
        match self.peek():
            case "'":
                # Inside "${…}" a single quote hides a brace but not a substitution, differently by version.
                if not (string := self.take(_PLAINLY_QUOTED if quoted else _SINGLE_QUOTED)):
                    raise Unparseable("a single quote is not closed")
                parts.append(Literal(string[1], True))
            case '"':
                self.position += 1
                self._read_interpolated(parts, closer='"')
            case "\\":
                escaped = self.peek(2)
                self.position += len(escaped)
                if len(escaped) < 2:
                    raise Unparseable("it ends in a backslash")
                if escaped != "\\\n":
                    parts.append(Literal(escaped[-1], True))
            case "`":
                parts.append(self._read_backticks(quoted=quoted, escapable=""))
            case _:
                self._read_dollar(parts, quoted=quoted)

    def _read_interpolated(self, parts: list[Part], *, closer: str) -> None:
        plain = re.compile(rf"(?>(?:[^\\$`{closer}]+|\\(?![\\$`\n{closer}]))*)")
        while True:
            effort.spend(effort.WORD)
            text = self.take(plain)
            parts.append(Literal(text[0] if text else "", True))
            ahead = self.peek()
            if ahead == closer:
                self.position += len(closer)
                return
            if not ahead:
                raise Unparseable("a double quote is not closed")
            if ahead == "`":
                parts.append(self._read_backticks(quoted=True, escapable=closer))
            else:
                self._read_special(parts, quoted=True)

    def _read_dollar(self, parts: list[Part], *, quoted: bool) -> None:
        start = self.position
        if variable := self.take(_VARIABLE):
            parts.append(Parameter(variable[1], quoted, variable[0]))
            if self.peek(2) == "\\\n" and self.peek(3)[2:].isalnum():
                raise Unparseable("a variable's name is split across lines")
        elif self.skip("$(("):
            expression = self.read_arithmetic()
            parts.append(Parameter("", quoted, self.text[start : self.position], expression))
        elif self.peek(2) == "$(":
            parts.append(self._read_substitution(quoted=quoted, is_file=False))
        elif braced := self.take(_BRACED_VARIABLE):
            parts.append(self._read_braces(braced, quoted=quoted))
        elif self.peek(2) in ("${", "$[") or self.peek(3) == "$\\\n":
            raise Unparseable("an expansion has an unusual form")
        elif not quoted and self.peek(2) == "$'":
            if not (string := self.take(_ANSI_QUOTED)):
                raise Unparseable("a single quote is not closed")
            parts.append(Literal(unescape(string[1]).partition("\0")[0], True))
        else:
            self.position += 1
            if quoted or self.peek() != '"':
                parts.append(Literal("$", True))

    def _read_braces(self, opening: re.Match[str], *, quoted: bool) -> Parameter:
        modifier = self._read_enclosed("}", quoted=quoted)
        if modifier.source[:1] not in "\\:-=+?#%/^,@[*":
            raise Unparseable("an expansion has an unusual form")
        lists_keys = modifier.source in ("[@]", "[*]")
        if (opening[1] == "!" and not lists_keys) or modifier.source.replace("\\\n", "").endswith("@P"):
            raise Unparseable("it runs the contents of a variable")
        source = self.text[opening.start() : self.position]
        if opening[1]:
            return Parameter("", quoted, source, modifier)
        return Parameter(opening[2], quoted, source, modifier if modifier.parts else None)

    def _read_enclosed(self, closer: str, *, quoted: bool) -> Word:
        self.descend()
        start, open_parentheses = self.position, 0
        parts: list[Part] = []
        while (ahead := self.peek()) != closer or (closer == ")" and open_parentheses):
            effort.spend(effort.WORD)
            if not ahead:
                raise Unparseable(f"a closing {closer} is missing")
            if plain := self.take(_ENCLOSED):
                parts.append(Literal(plain[0], True))
            elif closer == "}" and self.peek(2) in ("<(", ">("):
                parts.append(self._read_substitution(quoted=True, is_file=True))
            elif ahead in "()}<>":
                open_parentheses += (ahead == "(") - (ahead == ")")
                parts.append(Literal(ahead, True))
                self.position += 1
            else:
                self._read_special(parts, quoted=quoted or (self.text[start] in "[:" and ahead == "'"))
        self.position += 1
        self.depth -= 1
        return Word(parts, self.text[start : self.position - 1])

    def _read_substitution(self, *, quoted: bool, is_file: bool) -> Substitution:
        start = self.position
        self.position += 2
        script = self.read_substituted()
        return Substitution(script, quoted, self.text[start : self.position], is_file)

    def _read_backticks(self, *, quoted: bool, escapable: str) -> Substitution:
        if not (found := self.take(_BACKTICKED)):
            raise Unparseable("a backtick is not closed")
        text = re.sub(rf"\\([\\$`{escapable}])|\\\n", r"\1", found[1])
        return Substitution(self.within(text, found.start(1)).read_all(), quoted, found[0])
