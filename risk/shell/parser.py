"""Bash's grammar, by recursive descent. What it does not know, it refuses.

tree-sitter-bash cannot do this job: it misreads several forms without an error, and its recovery from errors
takes quadratic time. The tests hold this parser against `bash -n`, and list those forms.
"""

import re
from collections.abc import Iterator

from risk import effort
from risk.shell.scanner import Scanner
from risk.shell.syntax import (
    Assignment,
    Chain,
    Compound,
    Form,
    Literal,
    Pipeline,
    Redirection,
    Script,
    Simple,
    Span,
    Unparseable,
    Word,
)

_WORD_END = r"(?=[ \t\n;&|()<>]|\Z)"
_BLANKS = re.compile(r"(?>(?:[ \t]+|\\\n)*)(?:#[^\n]*)?")
_OPENER = re.compile(rf"\(\(?|(?:if|while|until|for|case|function|\{{|\[\[){_WORD_END}")
_CLOSER = re.compile(rf"\)|;;&?|;&|(?:then|elif|else|fi|do|done|esac|\}}){_WORD_END}|\Z")
_PREFIX = re.compile(r"!(?=[ \t])|time(?=[ \t]+(?:[({]|(?:for|while)\b))")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_TERMINATOR = re.compile(r";(?![;&])|&")
_REDIRECTION = re.compile(r"([0-9]{0,9})(<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|(&>>?)")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(\[[\w$\"]{1,64}\])?(\+?)=")
_SUBSCRIPT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\[")
_NAME = re.compile(rf"[A-Za-z_][\w:.-]*+{_WORD_END}")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_IN = re.compile(rf"in{_WORD_END}")
_TEST_END = re.compile(rf"\]\]{_WORD_END}")
_TEST_OPERATOR = re.compile(r"&&|[|()]|[<>](?!\()")
_LINE = re.compile(r"([^\n]*)\n?")
_CONTINUED_LINE = re.compile(r"((?>(?:[^\n\\]+|\\.?)*))\n?", re.DOTALL)
_DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")


class Parser(Scanner):
    def __init__(self, text: str, *, offset: int = 0, depth: int = 0) -> None:
        super().__init__(text, offset=offset, depth=depth)
        self._awaiting_documents: list[Redirection] = []
        self._in_substitution = False

    def read_all(self) -> Script:
        return list(self.read_chains())

    def read_chains(self) -> Iterator[Chain]:
        """One at a time, because a shell runs the lines that come before a syntax error."""
        ready: Script = []
        for chain in self._chains():
            ready.append(chain)
            if not self._awaiting_documents:
                yield from ready
                ready.clear()
        if self.peek():
            raise self._unexpected()
        if self._awaiting_documents:
            raise Unparseable("a here-document has no text")

    def read_substituted(self) -> Script:
        outer = self._awaiting_documents, self._in_substitution
        self._awaiting_documents, self._in_substitution = [], True
        script, _ = self._body(")", may_be_empty=True)
        if self._awaiting_documents:
            raise Unparseable("a here-document has no text")
        self._awaiting_documents, self._in_substitution = outer
        return script

    def _chains(self) -> Iterator[Chain]:
        self._skip_lines()
        while not _CLOSER.match(self.text, self.position):
            chain = self._chain()
            if terminator := self.take(_TERMINATOR):
                chain.in_background = terminator[0] == "&"
            elif self.peek() != "\n" and not _CLOSER.match(self.text, self.position):
                raise self._unexpected()
            self._skip_lines()
            yield chain

    def _body(self, *closers: str, may_be_empty: bool = False) -> tuple[Script, str]:
        self.descend()
        script = list(self._chains())
        self.depth -= 1
        closer = _CLOSER.match(self.text, self.position)
        if not self.peek():
            raise Unparseable(f"it ends where `{closers[-1]}` is expected")
        if closer is None or closer[0] not in closers or not (script or may_be_empty):
            raise self._unexpected()
        self.position = closer.end()
        return script, closer[0]

    def _chain(self) -> Chain:
        chain, operator = Chain([]), ""
        while True:
            while prefix := self.take(_PREFIX):
                chain.has_negation |= prefix[0] == "!"
                self.take(_BLANKS)
            chain.links.append((operator, self._pipeline()))
            if not (found := self.take(_AND_OR)):
                return chain
            operator = found[0]
            self._skip_lines()

    def _pipeline(self) -> Pipeline:
        pipeline = [self._command()]
        while self.take(_PIPE):
            self._skip_lines()
            pipeline.append(self._command())
        return pipeline

    def _command(self) -> Simple | Compound:
        effort.spend(effort.NAME)
        start = self.position
        if _CLOSER.match(self.text, start):
            raise self._unexpected()
        if not (opener := self.take(_OPENER)):
            return self._simple()
        compound = self._compound(opener[0])
        compound.span = self._span_from(start)
        while self.take(_BLANKS) and (redirection := self._redirection()):
            compound.redirections.append(redirection)
        return compound

    def _simple(self) -> Simple | Compound:
        start, command = self.position, Simple()
        while True:
            if redirection := self._redirection():
                command.redirections.append(redirection)
            elif assignment := self._assignment(command.words):
                command.assignments.append(assignment)
            elif word := self.read_word():
                command.words.append(word)
            else:
                break
            command.span = self._span_from(start)
            self.take(_BLANKS)
        if self.position == start:
            raise self._unexpected()
        if len(command.words) == 1 and not command.assignments and self.take(_EMPTY_PARENTHESES):
            function = self._function(command.words[0].source)
            function.span = self._span_from(start)
            return function
        return command

    def _assignment(self, words: list[Word]) -> Assignment | None:
        if words and words[0].source not in _DECLARATIONS:
            return None
        found = _ASSIGNMENT.match(self.text, self.position)
        if not found and not words and _SUBSCRIPT.match(self.text, self.position):
            raise Unparseable("an array's subscript has an unusual form")
        if not found or (words and not self.text.startswith("(", found.end())):
            return None
        self.position = found.end()
        if not self.skip("("):
            return Assignment(found[1], [self.read_word() or Word([], "")], not (found[2] or found[3]))
        elements = []
        while self._skip_lines() and not self.skip(")"):
            elements.append(self._word())
        return Assignment(found[1], elements, False)

    def _redirection(self) -> Redirection | None:
        start = self.position
        if not (found := self.take(_REDIRECTION)):
            return None
        self.take(_BLANKS)
        if _REDIRECTION.match(self.text, self.position):
            raise self._unexpected()
        redirection = Redirection(found[2] or found[3], found[1] or "", self._word(), self._span_from(start))
        if redirection.operator in ("<<", "<<-"):
            self._awaiting_documents.append(redirection)
        return redirection

    def _compound(self, opener: str) -> Compound:
        match opener:
            case "(":
                return Compound(Form.SUBSHELL, [self._body(")")[0]])
            case "{":
                return Compound(Form.GROUP, [self._body("}")[0]])
            case "((":
                return Compound(Form.TEST, words=[self.read_arithmetic()])
            case "[[":
                return self._test()
            case "if":
                return self._if()
            case "case":
                return self._case()
            case "for":
                return self._for()
            case "function":
                name = self._name()
                self.take(_EMPTY_PARENTHESES)
                return self._function(name)
            case _:
                return Compound(Form.LOOP, [self._body("do")[0] + self._body("done")[0]])

    def _if(self) -> Compound:
        choice, closer = Compound(Form.CHOICE), "elif"
        while closer == "elif":
            condition, _ = self._body("then")
            body, closer = self._body("elif", "else", "fi")
            choice.bodies += [condition, body]
        if closer == "else":
            choice.bodies.append(self._body("fi")[0])
        return choice

    def _case(self) -> Compound:
        self.take(_BLANKS)
        choice, closer = Compound(Form.CHOICE, words=[self._word()]), ""
        if not (self._skip_lines() and self.take(_IN)):
            raise self._unexpected()
        while closer != "esac" and self._skip_lines() and not self._keyword("esac"):
            self.skip("(")
            while self.take(_BLANKS):
                choice.words.append(self._word())
                if not (self.take(_BLANKS) and self.skip("|")):
                    break
            if not self.skip(")"):
                raise self._unexpected()
            body, closer = self._body(";;", ";&", ";;&", "esac", may_be_empty=True)
            choice.bodies.append(body)
        return choice

    def _for(self) -> Compound:
        loop = Compound(Form.LOOP)
        if self.take(_BLANKS) and self.skip("(("):
            loop.words.append(self.read_arithmetic())
        else:
            loop.name = self._name()
            if self._skip_lines() and self.take(_IN):
                while self.take(_BLANKS) and (word := self.read_word()):
                    loop.words.append(word)
        self.take(_BLANKS)
        self.skip(";")
        if not (self._skip_lines() and self._keyword("do")):
            raise self._unexpected()
        loop.bodies.append(self._body("done")[0])
        return loop

    def _test(self) -> Compound:
        test = Compound(Form.TEST)
        while self._skip_lines() and not self.take(_TEST_END):
            if not self.take(_TEST_OPERATOR):
                test.words.append(self._word())
                if self.peek(2) in ("(#", "|#", ")#"):
                    raise Unparseable("a # in a test could be a comment or part of a pattern")
        return test

    def _function(self, name: str) -> Compound:
        if not (self._skip_lines() and _OPENER.match(self.text, self.position)):
            raise self._unexpected()
        self.descend()
        body = self._command()
        self.depth -= 1
        return Compound(Form.FUNCTION, [[Chain([("", [body])])]], name=name)

    def _skip_lines(self) -> bool:
        """Pass blanks, comments, line ends and the here-documents that follow them. Always true."""
        while self.take(_BLANKS) and self.skip("\n"):
            effort.spend(effort.LINE)
            for redirection in self._awaiting_documents:
                redirection.word = self._document(redirection)
            self._awaiting_documents.clear()
        return True

    def _document(self, redirection: Redirection) -> Word:
        literals = [part for part in redirection.word.parts if isinstance(part, Literal)]
        if len(literals) < len(redirection.word.parts):
            raise Unparseable("a here-document's delimiter holds an expansion")
        is_quoted = any(literal.quoted for literal in literals)
        delimiter = "".join(literal.text for literal in literals)
        start = self.position
        lines: list[str] = []
        while self.peek() and (found := self.take(_LINE if is_quoted else _CONTINUED_LINE)):
            effort.spend(effort.LINE)
            line = found[1] if is_quoted else found[1].replace("\\\n", "")
            line = line.lstrip("\t") if redirection.operator == "<<-" else line
            if line == delimiter:
                text = "".join(lines)
                return (
                    Word([Literal(text, True)], text)
                    if is_quoted
                    else self.within(text, start).read_document()
                )
            if self._in_substitution and line.startswith(delimiter) and ")" in line:
                break  # Bash ends the document here, and other shells do not
            lines.append(line + "\n")
        raise Unparseable("a here-document is not closed")

    def _word(self) -> Word:
        if not (word := self.read_word()):
            raise self._unexpected()
        return word

    def _name(self) -> str:
        self.take(_BLANKS)
        if not (name := self.take(_NAME)):
            raise self._unexpected()
        self.take(_BLANKS)
        return name[0]

    def _keyword(self, keyword: str) -> bool:
        found = _CLOSER.match(self.text, self.position)
        return found is not None and found[0] == keyword and self.skip(keyword)

    def _span_from(self, start: int) -> Span:
        return self.offset + start, self.offset + self.position

    def _unexpected(self) -> Unparseable:
        ahead = self.peek(12).partition("\n")[0]
        return Unparseable(f"`{ahead}` is out of place" if ahead else "it ends in the middle of a command")
