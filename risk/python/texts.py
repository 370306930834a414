"""Every text that an expression may stand for, so that the files which it names can be judged."""

import ast
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import islice, product
from pathlib import PurePosixPath

from risk import effort
from risk.paths.spelling import LONGEST_PATH
from risk.python.program import NotAllowed, Program

MAX_TEXTS = 50


class Resolver:
    """Raises NotAllowed where it cannot tell. A name that is defined by itself ends in a RecursionError."""

    def __init__(self, program: Program, argv: Sequence[str | None]) -> None:
        self._program = program
        self._argv = argv
        self._has_globbed = False

    def resolve(self, node: ast.expr, *, exact: bool = False) -> list[str]:
        """A wildcard stands for the files that it finds, unless the text must be `exact`."""
        self._has_globbed = False
        texts = self._text(node)
        if exact and self._has_globbed:
            raise NotAllowed
        return texts

    def _text(self, node: ast.expr) -> list[str]:
        effort.spend(effort.WORD)
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name(name):
                return _gather(map(self._bound_text, self._program.bindings[name]))
            case ast.JoinedStr(parts):
                return self._combine(parts, "".join)
            case ast.FormattedValue(value, -1, None):
                return self._text(value)
            case ast.BinOp(left, ast.Add(), right):
                return self._combine([left, right], "".join)
            case ast.BinOp(left, ast.Div(), right):
                return self._combine([left, right], _as_path)
            case ast.Subscript(value, ast.Constant(int(index))) if self._program.qualify(value) == "sys.argv":
                return _known(self._argv[index : index + 1])
            case ast.Subscript(value, ast.Constant(int()) | ast.UnaryOp()) if not isinstance(
                value, ast.Constant
            ):
                return self._items(value)
            case ast.Call(function, arguments, []):
                return self._result(function, arguments)
        raise NotAllowed

    def _result(self, function: ast.expr, arguments: list[ast.expr]) -> list[str]:
        match self._program.qualify(function), function:
            case "pathlib.Path", _:
                return self._combine(arguments, _as_path)
            case "os.path.join" | "os.path.expanduser" | "builtins.str", _ if arguments:
                return self._combine(arguments, _join)
            case "pathlib.Path.home", _:
                return ["~"]
            case None, ast.Attribute(path, "expanduser" | "joinpath"):
                return self._combine([path, *arguments], _as_path)
        raise NotAllowed

    def _bound_text(self, binding: ast.AST) -> list[str]:
        match self._program.parents[binding]:
            case ast.Assign(value=value):
                return self._text(value)
            case ast.For(iter=items) | ast.comprehension(iter=items):
                return self._items(items)
        raise NotAllowed

    def _items(self, node: ast.expr) -> list[str]:
        effort.spend(effort.WORD)
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return _gather(map(self._text, items))
            case ast.Name(name) if all(map(self._program.is_left_unchanged, self._program.uses[name])):
                return _gather(map(self._bound_items, self._program.bindings[name]))
            case ast.Subscript(value, ast.Slice(ast.Constant(1), None, None)) if (
                self._program.qualify(value) == "sys.argv"
            ):
                return _known(self._argv[1:])
            case ast.Subscript(value, ast.Slice()):
                return self._items(value)
            case ast.Call(function, [argument], keywords):
                return self._found(function, argument, {keyword.arg for keyword in keywords})
        raise NotAllowed

    def _bound_items(self, binding: ast.AST) -> list[str]:
        assignment = self._program.parents[binding]
        if not isinstance(assignment, ast.Assign) or len(assignment.targets) > 1:
            raise NotAllowed
        return self._items(assignment.value)

    def _found(self, function: ast.expr, argument: ast.expr, keywords: set[str | None]) -> list[str]:
        match self._program.qualify(function), function:
            case "builtins.sorted" | "builtins.list", _:
                return self._items(argument)
            case "glob.glob" | "glob.iglob", _ if keywords <= {"recursive"}:
                self._has_globbed = True
                return self._text(argument)
            case None, ast.Attribute(folder, "glob" | "rglob" as method) if not keywords:
                self._has_globbed = True
                depth = [ast.Constant("**")] if method == "rglob" else []
                return _gather(map(_with_hidden, self._combine([folder, *depth, argument], _as_path)))
        raise NotAllowed

    def _combine(self, nodes: Iterable[ast.expr], join: Callable[[Sequence[str]], str]) -> list[str]:
        choices = product(*map(self._text, nodes))
        return _gather([map(join, islice(choices, MAX_TEXTS + 1))])


def _gather(groups: Iterable[Iterable[str]]) -> list[str]:
    texts = [text for group in groups for text in group]
    effort.spend(effort.LINE * len(texts))
    if not 0 < len(texts) <= MAX_TEXTS or any(len(text) > LONGEST_PATH for text in texts):
        raise NotAllowed
    return texts


def _known(words: Sequence[str | None]) -> list[str]:
    if None in words:
        raise NotAllowed
    return _gather([filter(None, words)])


def _join(parts: Sequence[str]) -> str:
    return reduce(lambda path, part: part if part[:1] == "~" else posixpath.join(path, part), parts, "")


def _as_path(parts: Sequence[str]) -> str:
    return str(PurePosixPath(_join(parts)))


def _with_hidden(pattern: str) -> list[str]:
    """Unlike the shell's, pathlib's wildcards match a leading dot."""
    pattern = re.sub(r"(?<![^/])[*?\[][^/]*(?=/)", "**", pattern)
    folder, slash, name = pattern.rpartition("/")
    return [pattern, f"{folder}{slash}.{name.removeprefix('?')}"] if name[:1] in "*?[" else [pattern]
