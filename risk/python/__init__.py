"""Inline Python that only computes and reads, judged on its syntax tree against risk/data/python.txt."""

import ast
import builtins
import re
import string
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from risk import effort
from risk.paths.places import DATABASE
from risk.python.program import NotAllowed, Program
from risk.python.texts import Resolver
from risk.vocabulary import load_words

__all__ = ["Reads", "find_reads"]

MAX_LENGTH = 20_000

_FILENAME = "inline-python"
# Python would decode the text in another way than it is parsed here.
_ENCODING = re.compile(r"#.{0,200}coding[:=](?![ \t]*utf-?8\s)|^[ \t\f]*#.{200}", re.MULTILINE)
_SYNTAX = (
    *(
        ast.Module,
        ast.Expr,
        ast.Assign,
        ast.AugAssign,
        ast.For,
        ast.While,
        ast.If,
        ast.With,
        ast.Try,
        ast.Raise,
    ),
    *(ast.Assert, ast.Import, ast.ImportFrom, ast.Pass, ast.Break, ast.Continue, ast.FunctionDef, ast.Return),
    *(
        ast.Delete,
        ast.BoolOp,
        ast.NamedExpr,
        ast.BinOp,
        ast.UnaryOp,
        ast.Lambda,
        ast.IfExp,
        ast.Dict,
        ast.Set,
    ),
    *(
        ast.ListComp,
        ast.SetComp,
        ast.DictComp,
        ast.GeneratorExp,
        ast.Yield,
        ast.YieldFrom,
        ast.Compare,
        ast.Call,
    ),
    *(ast.FormattedValue, ast.JoinedStr, ast.Constant, ast.Attribute, ast.Subscript, ast.Starred, ast.Name),
    *(ast.List, ast.Tuple, ast.Slice, ast.expr_context, ast.boolop, ast.operator, ast.unaryop, ast.cmpop),
    *(ast.comprehension, ast.ExceptHandler, ast.arguments, ast.arg, ast.keyword, ast.alias, ast.withitem),
)
_RESERVED = frozenset({*dir(builtins), "help", "license"})


@dataclass(slots=True)
class Reads:
    paths: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    """What it sends to SQLite, which is still to be judged."""
    modules: list[str] = field(default_factory=list)


def find_reads(code: str, argv: Sequence[str | None] = ()) -> Reads | None:
    """None unless the code is known to do nothing else. `argv` is `sys.argv`, with None for what is not known."""
    if len(code) > MAX_LENGTH or _ENCODING.search(code):
        return None
    effort.spend(effort.LINE * len(code))
    # Such as for "\d". `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", module=_FILENAME)
    try:
        return _Checker(Program(ast.parse(code, _FILENAME)), argv).check()
    except (NotAllowed, SyntaxError, ValueError, RecursionError, MemoryError, SystemError):
        return None


class _Checker:
    def __init__(self, program: Program, argv: Sequence[str | None]) -> None:
        self.program = program
        self.resolver = Resolver(program, argv)
        self.words = load_words("python")
        self.reads = Reads(modules=program.imported)

    def check(self) -> Reads:
        for node in self.program.nodes:
            if not isinstance(node, _SYNTAX) or not self._allows(node):
                raise NotAllowed
        members = self.words["members"]
        for name in self.program.imported:
            if not (self._is_member(name) or any(member.startswith(f"{name}.") for member in members)):
                raise NotAllowed
        return self.reads

    def _allows(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Name | ast.Attribute):
            return True
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            return node.attr == "row_factory"
        name = self.program.qualify(node)
        if name and not self._is_member(name.rpartition(".")[0], exactly=True):
            return self._allows_global(node, name)
        if isinstance(node, ast.Name):
            is_reserved = node.id in _RESERVED or node.id.startswith("__")
            return node.id in self.words["builtins"] or not is_reserved
        if node.attr in self.words["reading"]:
            return (call := self.program.find_call(node)) is not None and self._allows_method(node, call)
        return node.attr in self.words["attributes"]

    def _is_member(self, name: str, *, exactly: bool = False) -> bool:
        """With `exactly`, also whatever is reached through a member or a builtin, which is an ordinary value."""
        parts = name.split(".", 3)[:3]  # No member's name is longer.
        starts = [".".join(parts[: end + 1]) for end in range(len(parts))] if exactly else [name]
        members = self.words["members"]
        return any(
            start in members
            or start.removeprefix("builtins.") in self.words["builtins"] - {start}
            or (f"{start.rpartition('.')[0]}.*" in members and "._" not in start)
            for start in starts
        )

    def _allows_global(self, node: ast.expr, name: str) -> bool:
        parent, call = self.program.parents[node], self.program.find_call(node)
        if not self._is_member(name):
            return isinstance(parent, ast.Attribute) and not name.startswith("builtins.")
        match name:
            case "builtins.open":
                return call is not None and bool(call.args) and self._opens(call.args[0], call.args[1:], call)
            case "sqlite3.connect":
                return call is not None and len(call.args) == 1 and self._connects(call)
            case "builtins.type":  # The class of an open file opens others.
                return call is not None and len(call.args) == 1 and self.program.is_only_shown(call)
            case "pathlib.Path":  # Path.replace(a, b) would pass for a text's.
                return call is not None or (
                    isinstance(parent, ast.Attribute) and parent.attr in ("home", "cwd")
                )
            case "sys.argv":
                return self.program.is_left_unchanged(node)
        return True

    def _allows_method(self, method: ast.Attribute, call: ast.Call) -> bool:
        match method.attr:
            case "open":
                return self._opens(method.value, call.args, call)
            case "read_text" | "read_bytes":
                self.reads.paths += self.resolver.resolve(method.value)
            case "execute" if call.args:
                self.reads.statements += self.resolver.resolve(call.args[0], exact=True)
            case "replace":  # With one argument, a path's renames the file.
                return len(call.args) != 1 and all(keyword.arg != "target" for keyword in call.keywords)
            case "copy":
                return not call.args and not call.keywords
            case "format":  # "{0.__globals__}" reaches any attribute.
                return all(map(_has_plain_fields, self.resolver.resolve(method.value, exact=True)))
            case _:
                return False
        return True

    def _opens(self, path: ast.expr, rest: Sequence[ast.expr], call: ast.Call) -> bool:
        self.reads.paths += self.resolver.resolve(path)
        modes = [*rest, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
        return all(
            keyword.arg in ("mode", "encoding", "errors", "newline") for keyword in call.keywords
        ) and all(isinstance(mode, ast.Constant) and mode.value in ("r", "rb", "rt") for mode in modes)

    def _connects(self, call: ast.Call) -> bool:
        paths = [
            path.removeprefix("file:").removesuffix("?mode=ro")
            for path in self.resolver.resolve(call.args[0])
        ]
        self.reads.paths += paths
        # Connecting makes the file if it is missing, so it must be named as a database.
        is_plain = all(
            (path == ":memory:" or DATABASE.search(path)) and not re.search(r"[%?#]|^//", path)
            for path in paths
        )
        return is_plain and all(keyword.arg in ("uri", "timeout") for keyword in call.keywords)


def _has_plain_fields(template: str) -> bool:
    return all(
        re.fullmatch(r"\w*", name or "") and "{" not in (spec or "")
        for _, name, spec, _ in string.Formatter().parse(template)
    )
