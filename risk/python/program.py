"""A syntax tree, with what each name in it stands for. Scopes are not told apart: every binding counts."""

import ast
import builtins
from collections import defaultdict

from risk import effort

# The checks rely on what these do, so the code may not give them another meaning.
TRUSTED = frozenset({"open", "type", "sorted", "list", "str", "len", "print", "enumerate"})


class NotAllowed(Exception):
    pass


class Program:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.imported: list[str] = []
        self.bindings: dict[str, list[ast.AST]] = defaultdict(list)
        self.uses: dict[str, list[ast.Name]] = defaultdict(list)
        self._globals = {name: f"builtins.{name}" for name in TRUSTED}
        for node in self.nodes:
            self._note(node)
        if not self._globals.keys().isdisjoint(self.bindings):
            raise NotAllowed

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names):
                for alias in names:
                    top = alias.name.partition(".")[0]
                    self._import(alias.name, alias.asname or top, alias.name if alias.asname else top)
            case ast.ImportFrom(module, names, level):
                for alias in names:
                    if level or alias.name == "*":
                        raise NotAllowed
                    self._import(
                        f"{module}.{alias.name}", alias.asname or alias.name, f"{module}.{alias.name}"
                    )
            case ast.Name(name, ast.Load()):
                self.uses[name].append(node)
            case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ExceptHandler(name=str(name)):
                self.bindings[name].append(node)

    def _import(self, imported: str, name: str, meaning: str) -> None:
        self.imported.append(imported)
        is_builtin = hasattr(builtins, name)
        if (
            self._globals.setdefault(name, meaning) != meaning
            or is_builtin
            or imported.startswith("builtins")
        ):
            raise NotAllowed

    def qualify(self, node: ast.AST) -> str | None:
        """The full name of something imported or trusted, such as `os.path.join`."""
        if isinstance(node, ast.Attribute):
            effort.spend(effort.LINE)
            owner = self.qualify(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._globals.get(node.id) if isinstance(node, ast.Name) else None

    def find_call(self, function: ast.AST) -> ast.Call | None:
        """The call of this function, if it is called on the spot with arguments that can be counted."""
        call = self.parents[function]
        if not isinstance(call, ast.Call) or call.func is not function:
            return None
        is_spread = any(isinstance(each, ast.Starred) for each in call.args)
        return None if is_spread or any(keyword.arg is None for keyword in call.keywords) else call

    def is_only_shown(self, node: ast.AST) -> bool:
        match self.parents[node]:
            case ast.FormattedValue() | ast.Compare() | ast.Attribute(attr="__name__"):
                return True
            case ast.Call(function):
                return self.qualify(function) in ("builtins.print", "builtins.str")
        return False

    def is_left_unchanged(self, node: ast.AST) -> bool:
        """Whether this use of a list can neither change it nor give it another name."""
        effort.spend(effort.LINE)
        match self.parents[node]:
            case ast.For() | ast.comprehension() | ast.Subscript(ctx=ast.Load()) | ast.If() | ast.UnaryOp():
                return True
            case ast.Call(function):
                return (self.qualify(function) or "").removeprefix("builtins.") in TRUSTED
        return self.is_only_shown(node)
