"""Inline Python that imports modules and only looks up their names, signatures and documentation.

An import runs the module's code, as collecting a test does. So this is a check of the project, and no mere read.
"""

import ast
import re
import warnings

from risk import effort
from risk.programs.vocabulary import vocabulary

MAX_LENGTH = 2_000

# What each of these gives describes its argument, and is not its value.
_DESCRIBING = frozenset(
    {"help", "dir", "type", "callable", "hasattr", "signature", "get_type_hints", "getdoc"}
)
_PASSING_ON = frozenset({"print", "sorted", "list", "len", "str", "repr"})
_TEXT_METHODS = frozenset({"lower", "upper", "startswith", "endswith"})
_DESCRIPTIONS = frozenset({"__version__", "__file__", "__name__", "__doc__", "__annotations__", "__mro__"})
_HELPERS = {"inspect": {"signature", "getdoc"}, "typing": {"get_type_hints"}}
_OPERATORS = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.List, ast.Tuple, ast.JoinedStr, ast.FormattedValue)
# `help` prints a module's constants, and importing a script runs it.
_UNFIT = re.compile(r"secret|passw|credential|token|settings|conf|env|script|main|coding[:=]", re.IGNORECASE)


def only_looks_up(text: str) -> bool:
    if len(text) > MAX_LENGTH or _UNFIT.search(text):
        return False
    effort.spend(effort.COMMAND, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
        described: set[str] = set()
        return all(_allows(statement, described) for statement in statements)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _allows(statement: ast.stmt, described: set[str]) -> bool:
    """`described` holds the variables whose values are descriptions."""
    match statement:
        case ast.Import(names) | ast.ImportFrom(names=names):
            module = getattr(statement, "module", None) or ""
            taken = {"*", *_DESCRIBING, *_PASSING_ON, *_HELPERS, *described}
            own = _HELPERS.get(module, ()) if module else _HELPERS
            return not vocabulary().names_an_action(module) and all(
                (name.name in own and not name.asname)
                or not ((name.asname or name.name) in taken or vocabulary().names_an_action(name.name))
                for name in names
            )
        case ast.Assign([ast.Name(name)], value) if _describes(value, described):
            described.add(name)
            return name not in {*_DESCRIBING, *_PASSING_ON, *_HELPERS}
        case ast.Expr(value):
            return _describes(value, described)
    return False


def _describes(node: ast.AST, described: set[str]) -> bool:
    match node:
        case ast.Constant():
            return True
        case ast.Name(name):
            return name in described
        case ast.Attribute(value, name):
            return name in _DESCRIPTIONS and _is_reference(value, described)
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("inspect" | "typing"), name), given, []):
            if name in _DESCRIBING:
                return all(_is_reference(each, described) for each in given)
            return name in _PASSING_ON and all(_describes(each, described) for each in given)
        case ast.Call(ast.Attribute(value, name), given, []):
            return name in _TEXT_METHODS and all(_describes(each, described) for each in [value, *given])
        case ast.ListComp(element, [ast.comprehension(ast.Name(name), source, conditions)]):
            parts = (_describes(each, {*described, name}) for each in [element, *conditions])
            return name not in _DESCRIBING | _PASSING_ON and _describes(source, described) and all(parts)
    operands = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, _OPERATORS) and all(_describes(each, described) for each in operands)


def _is_reference(node: ast.expr, described: set[str]) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) or _describes(node, described)
