"""What a Python script can be seen to do: the commands, deletions, writes, requests and SQL in its own text.

It may well do more, so this can raise a rating and never lower one.
"""

import ast
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from risk import effort
from risk.paths.spelling import LONGEST_PATH
from risk.tasks.plans import quote

MOST_CHOICES = 8
DEEPEST = 12

_FILENAME = "python-script"
_RUNNING = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|get(status)?output)|os\.(system|popen)"
)
_REQUESTING = re.compile(r"(?:requests|httpx)\.(post|put|patch|delete)")
_SQL = re.compile(
    r"\s*(select|insert|update|delete|drop|truncate|alter|create|grant|revoke|with)\s", re.IGNORECASE
)
_KEEPING = (
    "str",
    "os.fspath",
    "os.path.abspath",
    "os.path.realpath",
    "os.path.normpath",
    "os.path.expanduser",
)
_TEMPORARY = ("tempfile.mkdtemp", "tempfile.TemporaryDirectory", "tempfile.mktemp")


class Kind(Enum):
    SHELL = auto()
    WIPE = auto()
    DELETE = auto()
    WRITE = auto()
    REQUEST = auto()
    SQL = auto()


class Action(NamedTuple):
    kind: Kind
    text: str
    """What is only known when the script runs stands as a shell variable."""
    line: int


def find_actions(code: str, path: str, arguments: Sequence[str]) -> list[Action] | None:
    """None if it is not Python."""
    effort.spend(len(code))
    warnings.filterwarnings("ignore", module=_FILENAME)
    try:
        return list(dict.fromkeys(_Script(ast.parse(code, _FILENAME), path, arguments).find_actions()))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _Script:
    def __init__(self, tree: ast.Module, path: str, arguments: Sequence[str]) -> None:
        self._path, self._argv = path, [path, *arguments]
        self._nodes = list(_walk_reachable(tree))
        self._imports: dict[str, str] = {}
        self._values: dict[str, list[ast.expr]] = defaultdict(list)
        functions = {node.name: node for node in self._nodes if isinstance(node, ast.FunctionDef)}
        for node in self._nodes:
            match node:
                case ast.Import(names):
                    self._imports |= {each.asname: each.name for each in names if each.asname}
                case ast.ImportFrom(module, names):
                    self._imports |= {each.asname or each.name: f"{module}.{each.name}" for each in names}
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._values[name].append(value)
                case ast.withitem(value, ast.Name(name)):
                    self._values[name].append(value)
                case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                    self._values[name] += items.elts if isinstance(items, ast.List | ast.Tuple) else [items]
                case ast.Call(ast.Name(name), given) if name in functions:
                    for parameter, value in zip(functions[name].args.args, given, strict=False):
                        self._values[parameter.arg].append(value)

    def find_actions(self) -> Iterator[Action]:
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda call: call.lineno):
            kind, texts = self._read_call(call)
            yield from (Action(kind, text, call.lineno) for text in texts)

    def _read_call(self, call: ast.Call) -> tuple[Kind, list[str]]:
        name, given = self._qualify(call.func), [*call.args, *(each.value for each in call.keywords)]
        if _RUNNING.fullmatch(name) and given:
            folders = [each.value for each in call.keywords if each.arg == "cwd"]
            moves = [f"cd {quote(folder)} && " for each in folders for folder in self._texts(each)]
            return Kind.SHELL, [move + text for text in self._texts(given[0]) for move in moves or [""]]
        if (request := _REQUESTING.fullmatch(name)) and given:
            return Kind.REQUEST, [f"{request[1].upper()} {url}" for url in self._texts(given[0])]
        match name, call.func, given:
            case "shutil.rmtree", _, [path, *_]:
                return Kind.WIPE, self._texts(path)
            case ("os.remove" | "os.unlink", _, [path, *_]) | (_, ast.Attribute(path, "unlink"), _):
                return Kind.DELETE, self._texts(path)
            case "open", _, [path, ast.Constant(str(mode)), *_] if re.fullmatch(r"[bt]?[wax][bt+]*", mode):
                return Kind.WRITE, self._texts(path)
            case "shutil.copy" | "shutil.copy2" | "shutil.copyfile" | "shutil.move", _, [_, path, *_]:
                return Kind.WRITE, self._texts(path)
            case _, ast.Attribute(path, "write_text" | "write_bytes"), _:
                return Kind.WRITE, self._texts(path)
            case _, ast.Attribute(_, "execute" | "executemany" | "executescript"), [statement, *_]:
                return Kind.SQL, list(filter(_SQL.match, self._texts(statement)))
        return Kind.SHELL, []

    def _qualify(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._qualify(node.value)}.{node.attr}"
        return self._imports.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def _texts(self, node: ast.expr, depth: int = 0) -> list[str]:
        """What it may stand for. A list stands for a command line."""
        effort.spend(effort.WORD)
        texts = self._resolve(node, depth + 1) if depth < DEEPEST else None
        name = node.id if isinstance(node, ast.Name) and node.id.isascii() else "value"
        known = [text for text in dict.fromkeys(texts or ()) if len(text) <= LONGEST_PATH]
        return known[:MOST_CHOICES] or [f"${{{name}}}"]

    def _resolve(self, node: ast.expr, depth: int) -> list[str] | None:
        match node:
            case ast.Constant(str() | int() as value):
                return [str(value)]
            case ast.Name("__file__"):
                return [self._path]
            case ast.Name(name):
                values, self._values[name] = self._values[name], []  # It may be defined by itself.
                texts = [text for value in values[:MOST_CHOICES] for text in self._texts(value, depth)]
                self._values[name] = values
                return texts
            case ast.FormattedValue(value):
                return self._texts(value, depth)
            case ast.JoinedStr(parts):
                return ["".join(each) for each in self._combine(parts, depth)]
            case ast.List(words) | ast.Tuple(words):
                return [" ".join(map(quote, each)) + " " for each in self._combine(words, depth)]
            case ast.BinOp(left, ast.Add(), right):
                return ["".join(each) for each in self._combine([left, right], depth)]
            case ast.BinOp(left, ast.Div(), right):
                return [posixpath.join(*each) for each in self._combine([left, right], depth)]
            case ast.Attribute(path, "parent"):
                return _go_up(self._texts(path, depth), 1)
            case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(index))):
                return _go_up(self._texts(path, depth), min(index, DEEPEST) + 1)
            case ast.Attribute() if self._qualify(node) == "sys.executable":
                return ["python"]
            case ast.Subscript(value, ast.Constant(int(index))) if self._qualify(value) == "sys.argv":
                return self._argv[index : index + 1]
            case ast.Subscript(value, ast.Constant("HOME")) if self._qualify(value) == "os.environ":
                return ["~"]
            case ast.Call(function, given):
                return self._resolve_call(function, given, depth)
        return None

    def _resolve_call(self, function: ast.expr, given: list[ast.expr], depth: int) -> list[str] | None:
        match self._qualify(function), function, given:
            case ("pathlib.Path.home", _, _) | (
                "os.getenv" | "os.environ.get",
                _,
                [ast.Constant("HOME"), *_],
            ):
                return ["~"]
            case "pathlib.Path.cwd" | "os.getcwd" | "pathlib.Path", _, []:
                return ["."]
            case name, _, _ if name in _TEMPORARY:
                return ["/tmp/tmp.XXXXXX"]
            case "pathlib.Path" | "os.path.join", _, [_, *_]:
                return [posixpath.join(*each) for each in self._combine(given, depth)]
            case "os.path.dirname", _, [path]:
                return _go_up(self._texts(path, depth), 1)
            case name, _, [value] if name in (*_KEEPING, "glob.glob", "shlex.split", "sqlalchemy.text"):
                return self._texts(value, depth)
            case _, ast.Attribute(path, "resolve" | "absolute" | "expanduser" | "split"), []:
                return self._texts(path, depth)
            case _, ast.Attribute(path, "joinpath" | "glob"), _:
                return [posixpath.join(*each) for each in self._combine([path, *given], depth)]
        return None

    def _combine(self, nodes: Sequence[ast.expr], depth: int) -> list[list[str]]:
        choices: list[list[str]] = [[]]
        for node in nodes:
            texts = self._texts(node, depth)
            choices = [[*choice, text] for choice in choices for text in texts][:MOST_CHOICES]
        return choices


def _walk_reachable(tree: ast.Module) -> Iterator[ast.AST]:
    """All but the functions and classes that nothing names or decorates."""
    unused: dict[str, list[ast.AST]] = defaultdict(list)
    waiting: list[ast.AST] = []
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) and not statement.decorator_list:
            unused[statement.name].append(statement)
        else:
            waiting.append(statement)
    while waiting:
        for node in ast.walk(waiting.pop(0)):
            waiting += unused.pop(node.id, []) if isinstance(node, ast.Name) else []
            yield node


def _go_up(paths: Sequence[str], levels: int) -> list[str]:
    return [posixpath.normpath(path + "/.." * levels) for path in paths if "$" not in path]
